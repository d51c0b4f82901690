// Calls that a replaced return address would break, or that are hard to pair with their returns.
// usage: returns longjmp|fibers|recursion|tail|seccomp|delicate
#define _GNU_SOURCE
#include "truth.h"
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static jmp_buf escape;

WHOLE long leap(long n)
{
    if (n % 3 == 0) {
        ABANDONED("leap", n);
        ABANDONED("approach", n);
        longjmp(escape, 1);
    }
    return n * 2;
}

WHOLE long approach(long n)
{
    long result = leap(n);
    RETURNED("leap", n, result);
    return result + 1;
}

WHOLE long attempt(long n)
{
    if (setjmp(escape))
        return -n;
    RETURNED("approach", n, approach(n));
    return n;
}

static void run_longjmp(void)
{
    for (long n = 1; n <= 12; n++)
        RETURNED("attempt", n, attempt(n));
}

enum {
    FIBERS = 3,
    TURNS = 4
};

static ucontext_t scheduler, fibers[FIBERS];

// Every fiber is inside this function while the others enter and leave it.
WHOLE long suspend(long n)
{
    swapcontext(&fibers[n / 100], &scheduler);
    return n * 5;
}

static void fiber(int id)
{
    for (long n = id * 100; n < id * 100 + TURNS; n++)
        RETURNED("suspend", n, suspend(n));
}

static void *resume_all(void *unused)
{
    for (int id = 0; id < FIBERS; id++)
        swapcontext(&scheduler, &fibers[id]);
    return unused;
}

static pthread_barrier_t handover;

// This thread outlives the fibers, so that no call is open in a thread that has ended.
static void *resume_elsewhere(void *unused)
{
    resume_all(NULL);
    pthread_barrier_wait(&handover);
    pthread_barrier_wait(&handover);
    return unused;
}

static void run_fibers(void)
{
    static char stacks[FIBERS][1 << 16];
    for (int id = 0; id < FIBERS; id++) {
        getcontext(&fibers[id]);
        fibers[id].uc_stack = (stack_t){.ss_sp = stacks[id], .ss_size = sizeof stacks[id]};
        fibers[id].uc_link = &scheduler;
        makecontext(&fibers[id], (void (*)(void))fiber, 1, id);
    }
    pthread_t thread;
    pthread_barrier_init(&handover, NULL, 2);
    resume_all(NULL);
    resume_all(NULL);
    if (pthread_create(&thread, NULL, resume_elsewhere, NULL))
        abort();
    pthread_barrier_wait(&handover);
    resume_all(NULL);
    resume_all(NULL);
    pthread_barrier_wait(&handover);
    pthread_join(thread, NULL);
}

// The kernel keeps at most 64 uretprobes pending in a thread.
WHOLE long descend(long n)
{
    long result = n > 1 ? descend(n - 1) + n : 1;
    RETURNED("descend", n, result);
    return result;
}

WHOLE long finish(long n)
{
    return n * 7;
}

WHOLE long relay(long n)
{
    return finish(n + 1);
}

WHOLE long relay_twice(long n)
{
    return n % 2 ? relay(n + 100) : -n;
}

static long (*volatile chosen)(long) = finish;

WHOLE long through_pointer(long n)
{
    return chosen(n + 200);
}

WHOLE long through_plt(long n)
{
    return sysconf(n);
}

static void run_tail(void)
{
    for (long n = 0; n < 4; n++) {
        long result = relay_twice(n);
        RETURNED("relay_twice", n, result);
        if (n % 2) {
            RETURNED("relay", n + 100, result);
            RETURNED("finish", n + 101, result);
        }
        result = through_pointer(n);
        RETURNED("through_pointer", n, result);
        RETURNED("finish", n + 200, result);
        RETURNED("through_plt", _SC_PAGESIZE, through_plt(_SC_PAGESIZE));
    }
}

WHOLE long confined(long n)
{
    return n * n;
}

#define ALLOW(number) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

// Since Linux 6.11 the uretprobe trampoline makes a syscall of its own, which this list does not have.
static void run_seccomp(void)
{
    static char buffer[BUFSIZ];
    struct sock_filter list[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                 ALLOW(SYS_write), ALLOW(SYS_exit_group),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    struct sock_fprog program = {sizeof list / sizeof *list, list};
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
        abort();
    for (long n = 0; n < 20; n++)
        RETURNED("confined", n, confined(n));
}

__attribute__((cold)) WHOLE long complain(long n)
{
    return -n;
}

// gcc moves the unlikely branch, with an exit of its own, to checked.cold.
WHOLE long checked(long n)
{
    if (n % 4 == 3)
        return complain(n) * 2;
    return n + 1;
}

// RTLD_NEXT goes by dlsym's return address, setjmp saves its own, and vfork returns twice on one stack.
static void run_delicate(void)
{
    printf("next %s\n", dlsym(RTLD_NEXT, "puts") ? "found" : dlerror());
    run_longjmp();
    pid_t child = vfork();
    if (child == 0)
        _exit(5);
    int status;
    waitpid(child, &status, 0);
    printf("child %d\n", WEXITSTATUS(status));
    for (long n = 0; n < 8; n++)
        RETURNED("checked", n, checked(n));
}

int main(int argc, char **argv)
{
    for (char **mode = argv + 1; *mode; mode++) {
        if (!strcmp(*mode, "longjmp"))
            run_longjmp();
        else if (!strcmp(*mode, "fibers"))
            run_fibers();
        else if (!strcmp(*mode, "recursion"))
            descend(200);
        else if (!strcmp(*mode, "tail"))
            run_tail();
        else if (!strcmp(*mode, "seccomp"))
            run_seccomp();
        else if (!strcmp(*mode, "delicate"))
            run_delicate();
        else
            return 2;
    }
    return 0;
}
