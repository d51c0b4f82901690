#include "expect.h"
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <time.h>

static void ignore(int number)
{
}

static void memory(void)
{
    void *area = (void *)must(mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    expect("mmap(addr: NULL, len: 8192, prot: PROT_READ|PROT_WRITE, flags: MAP_PRIVATE|MAP_ANONYMOUS, fd: -1, off: 0) "
           "= %p",
           area);
    must(mprotect(area, 4096, PROT_NONE));
    expect("mprotect(start: %p, len: 4096, prot: PROT_NONE) = 0", area);
    must(madvise(area, 8192, MADV_DONTNEED));
    expect("madvise(start: %p, len_in: 8192, behavior: MADV_DONTNEED) = 0", area);
    mprotect(area, 4096, PROT_READ | 0x4000);
    expect("mprotect(start: %p, len: 4096, prot: PROT_READ|0x4000) = -1 EINVAL *", area);
}

static void signals(void)
{
    struct sigaction action = {.sa_handler = ignore};
    sigaddset(&action.sa_mask, SIGINT);
    sigaddset(&action.sa_mask, SIGTERM);
    must(sigaction(SIGUSR1, &action, &(struct sigaction){}));
    expect("rt_sigaction(sig: SIGUSR1, act: {sa_handler: %p, sa_flags: SA_RESTORER, sa_mask: SIGINT|SIGTERM}, oact: "
           "{sa_handler: SIG_DFL, sa_flags: 0, sa_mask: 0}, sigsetsize: 8) = 0",
           (void *)ignore);
    must(kill(getpid(), SIGUSR1));
    expect("kill(pid: %d, sig: SIGUSR1) = 0", getpid());
    expect("--- SIGUSR1 {si_code: SI_USER, si_pid: %d, si_uid: %d} ---", getpid(), getuid());
    expect("rt_sigreturn() = 0");
    unsigned long most = ~(1ul << (SIGHUP - 1)), before;
    must(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &most, &before, 8));
    must(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, 8));
    expect("rt_sigprocmask(how: SIG_BLOCK, nset: ~(SIGHUP), oset: *, sigsetsize: 8) = 0");

    must(sigaction(SIGALRM, &action, NULL));
    must(setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL));
    struct timespec left;
    syscall(SYS_nanosleep, &(struct timespec){100, 0}, &left);
    must(setitimer(ITIMER_REAL, &(struct itimerval){}, NULL));
    expect("nanosleep(rqtp: {tv_sec: 100, tv_nsec: 0}, rmtp: {tv_sec: %ld, tv_nsec: %ld}) = -1 ERESTART_RESTARTBLOCK *",
           left.tv_sec, left.tv_nsec);
    expect("--- SIGALRM {si_code: SI_KERNEL} ---");
    expect("rt_sigreturn() = %d", -EINTR);
}

static void children(void)
{
    int status;
    pid_t child = must(fork());
    if (!child)
        _exit(7);
    must(wait4(child, &status, 0, NULL));
    expect("+++ forked %d +++", child);
    expect("/%d exit_group(error_code: 7) = ? <does not return>", child);
    expect("/%d +++ exited with 7 +++", child);
    expect("wait4(upid: %d, stat_addr: {exited: 7}, options: 0, ru: NULL) = %d", child, child);

    if (!(child = must(fork())))
        for (;;)
            pause();
    must(wait4(child, &status, WNOHANG, NULL));
    expect("wait4(upid: %d, stat_addr: %p, options: WNOHANG, ru: NULL) = 0", child, (void *)&status);
    must(kill(child, SIGTERM));
    siginfo_t info;
    must(waitid(P_PID, child, &info, WEXITED));
    expect("/%d --- SIGTERM {si_code: SI_USER, si_pid: %d, si_uid: %d} ---", child, getpid(), getuid());
    expect("/%d +++ killed by SIGTERM +++", child);
    expect("waitid(which: P_PID, upid: %d, infop: {si_signo: SIGCHLD, si_code: CLD_KILLED, si_pid: %d, si_uid: %d, "
           "si_status: SIGTERM}, options: WEXITED, ru: NULL) = 0",
           child, child, getuid());
}

static void control(void)
{
    must(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    expect("prlimit64(pid: 0, resource: RLIMIT_CORE, new_rlim: {rlim_cur: 0, rlim_max: 0}, old_rlim: NULL) = 0");
    struct utsname names;
    must(uname(&names));
    expect("uname(name: {sysname: \"Linux\", nodename: *, release: \"%s\", version: *, machine: \"x86_64\"}) = 0",
           names.release);
    cpu_set_t cpus;
    int cpu = sched_getcpu();
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    must(sched_setaffinity(0, sizeof(cpus), &cpus));
    expect("sched_setaffinity(pid: 0, len: 128, user_mask_ptr: [%d]) = 0", cpu);

    int terminal = must(open("/dev/ptmx", O_RDWR | O_NOCTTY));
    must(ioctl(terminal, TIOCSWINSZ, &(struct winsize){24, 80, 0, 0}));
    expect("ioctl(fd: %d<*ptmx>, cmd: TIOCSWINSZ, arg: {ws_row: 24, ws_col: 80, ws_xpixel: 0, ws_ypixel: 0}) = 0",
           terminal);
    must(ioctl(terminal, TCGETS, (char[64]){}));
    expect("ioctl(fd: %d<*>, cmd: TCGETS, arg: {c_iflag: ICRNL|IXON, c_oflag: OPOST|ONLCR, c_cflag: B38400|CS8|CREAD, "
           "c_lflag: ISIG|ICANON|ECHO|*}) = 0",
           terminal);
    must(ioctl(terminal, FIONREAD, &(int){5}));
    expect("ioctl(fd: %d<*>, cmd: FIONREAD, arg: 0) = 0", terminal);
    must(prctl(PR_SET_NAME, "a\033[2J\n\xff"));
    expect("prctl(option: PR_SET_NAME, arg2: \"a\\x1b[2J\\n\\xff\") = 0");
    expect(" a\\x1b[2J\\n\\xff/%d getuid() = %d", getpid(), getuid());
    getuid();
}

int main(void)
{
    memory();
    signals();
    children();
    control();
    return 0;
}
