// The cases that tracers get wrong.
#include "expect.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/time.h>

enum {
    PAGE = 4096,
    ARGUMENTS = 200
};

static int wake_up[2];

static void write_a_byte(int number)
{
    must(write(wake_up[1], "!", 1));
}

static void ignore(int number)
{
}

// A page that holds this text and that this process has never touched.
static char *untouched(const char *text, size_t size)
{
    int fd = must(memfd_create("page", 0));
    must(write(fd, text, size));
    return (char *)must(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0));
}

static void strings(void)
{
    syscall(SYS_access, untouched("/not/touched", 13), F_OK);
    expect("access(filename: \"/not/touched\", mode: F_OK) = -1 ENOENT *");

    char *pages = (char *)must(mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    must(munmap(pages + PAGE, PAGE));
    syscall(SYS_access, strcpy(pages + PAGE - 5, "/end"), F_OK);
    expect("access(filename: \"/end\", mode: F_OK) = -1 ENOENT *");
    syscall(SYS_access, 1, F_OK);
    expect("access(filename: <bad address: 0x1>, mode: F_OK) = -1 EFAULT (Bad address)");

    char path[4001] = {0};
    for (int i = 0; i < 4000; i++)
        path[i] = i % 100 ? 'a' + i % 26 : '/';
    syscall(SYS_rename, path, path + 100);
    expect("rename(oldname: \"%s\", newname: \"%s\") = -1 ENOENT *", path, path + 100);

    int null = must(open("/dev/null", O_WRONLY));
    must(write(null, path, 33));
    expect("write(fd: %d</dev/null>, buf: \"%.32s\"..., count: 33) = 33", null, path);
    must(write(null, path, 32));
    expect("write(fd: %d</dev/null>, buf: \"%.32s\", count: 32) = 32", null, path);
    must(write(null, strcpy(path, "\xc3\xa9\xff\xc2\x9b\a"), 6));
    expect("write(fd: %d</dev/null>, buf: \"\xc3\xa9\\xff\\xc2\\x9b\\x07\", count: 6) = 6", null);
}

static void restart(void)
{
    char byte;
    must(pipe(wake_up));
    must(sigaction(SIGALRM, &(struct sigaction){.sa_handler = write_a_byte, .sa_flags = SA_RESTART}, NULL));
    must(setitimer(ITIMER_REAL, &(struct itimerval){{}, {0, 300000}}, NULL));
    must(read(wake_up[0], &byte, 1));
    expect("read(fd: %d<pipe:*>, buf: %p, count: 1) = -1 ERESTARTSYS *", wake_up[0], (void *)&byte);
    expect("--- SIGALRM * ---");
    expect("rt_sigreturn() = %d", SYS_read);
    expect("read(fd: %d<pipe:*>, buf: \"!\", count: 1) = 1", wake_up[0]);
}

static void numbers(void)
{
    syscall(999, 1, 2, 3, 4, 5, 0xdeadbeefcafe);
    expect("syscall_999(arg0: 1, arg1: 2, arg2: 3, arg3: 4, arg4: 5, arg5: 0xdeadbeefcafe) = -1 ENOSYS *");
    syscall(123456, 0, 0, 0, 0, 0, 0);
    expect("syscall_123456(*) = -1 ENOSYS *");

    // In the 32-bit table, 5 is open and 20 is getpid; in the 64-bit one they are fstat and writev.
    char *low = (char *)must(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0));
    long result;
    strcpy(low, "/no/32");
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(5), "b"(low), "c"(O_WRONLY) : "memory");
    expect("open(filename: \"/no/32\", flags: O_WRONLY) = -1 ENOENT *");
    __asm__ volatile("int $0x80" : "=a"(result) : "a"(20));
    expect("getpid() = %ld", result);
}

static void execute(void)
{
    static char words[ARGUMENTS][16], line[ARGUMENTS * 20];
    char *argv[ARGUMENTS + 2] = {untouched("far", 4)}, *end = line + sprintf(line, "\"far\"");
    for (int i = 0; i < ARGUMENTS; i++) {
        sprintf(argv[i + 1] = words[i], "argument-%d", i);
        end += sprintf(end, ", \"%s\"", words[i]);
    }
    char *program = untouched("/bin/true", 10);
    int kept = must(open("/dev/zero", O_RDONLY));
    pid_t child = must(fork());
    if (!child) {
        lseek(kept, 0, SEEK_CUR);
        execv(program, argv);
        _exit(1);
    }
    must(waitpid(child, NULL, 0));
    expect("/%d lseek(fd: %d</dev/zero>, offset: 0, whence: SEEK_CUR) = 0", child, kept);
    expect("/%d execve(filename: \"/bin/true\", argv: [%s], envp: *) = 0", child, line);
    expect("!family-hard/%d clone(*", child);
}

static void deny(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mkdir, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EXDEV),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rmdir, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    signal(SIGSYS, ignore);
    must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    must(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof(filter) / sizeof(*filter), filter}));
    syscall(SYS_mkdir, "denied", 0700);
    expect("mkdir(pathname: \"denied\", mode: 0700) = -1 EXDEV *");
    syscall(SYS_rmdir, "trapped");
    expect("rmdir(pathname: \"trapped\") = ? <denied by seccomp with SIGSYS>");
    expect("--- SIGSYS {si_code: SYS_SECCOMP} ---");
}

int main(void)
{
    strings();
    restart();
    numbers();
    execute();
    deny();
    return 0;
}
