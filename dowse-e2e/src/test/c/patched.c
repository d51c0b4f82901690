// Code that is hard to patch, in a process that checks that it has come to no harm.
// usage: patched MODE..., as main lists them
#define _GNU_SOURCE
#include "truth.h"
#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), _exit(1)))
#define FUNCTION(name, body)                                                                        \
    __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc; " body \
            "; .cfi_endproc; .size " #name ", . - " #name);                                         \
    long name(long n)

// A return of one byte that jumps lead to, with code right behind it.
FUNCTION(cramped, "mov %rdi, %rax; test $1, %dil; jz 1f; cmp $5, %rdi; jg 2f; add $1000, %rax; "
                  "1: ret; 2: imul $1000, %rax; ret");

// A call among the first five bytes, and an exit with two bytes between a return address and more code.
FUNCTION(calls_at_once, "push %rbx; .cfi_def_cfa_offset 16; call caller_of; pop %rbx; .cfi_def_cfa_offset 8; ret");
FUNCTION(caller_of, "mov (%rsp), %rax; lea calls_at_once(%rip), %rdx; sub %rdx, %rax; add %rdi, %rax; ret; "
                    ".fill 12, 1, 0x90");

// The flags, the red zone and a vector register are live across the instruction at live+0x11.
FUNCTION(live, "mov %rdi, -8(%rsp); movq %rdi, %xmm3; cmp $3, %rdi; xchg %rdx, %rcx; mov $0, %eax; setl %al; "
               "add -8(%rsp), %rax; movq %xmm3, %rdx; add %rdx, %rax; ret");

// Short instructions, so that a stopped thread is often in the middle of the bytes that a jump replaces.
FUNCTION(winding, "push %rbx; pause; push %rbp; pause; lea 1(%rdi), %rax; pop %rbp; pause; pop %rbx; pause; ret");

// A loop into the first five bytes, from a jump that is beyond the first five of its own detour.
FUNCTION(spins, "xor %eax, %eax; 1: inc %eax; pause; cmp $200, %rdi; cmp $3, %eax; jne 1b; add %rdi, %rax; ret");

// A switch's table leads to the return, and nothing can be moved out of its way.
FUNCTION(tabled, "mov %rdi, %rax; and $1, %edi; lea 3f(%rip), %rdx; movslq (%rdx,%rdi,4), %rcx; add %rdx, %rcx; "
                 "jmp *%rcx; 1: inc %rax; 2: ret; .section .rodata; .p2align 2; 3: .long 1b - 3b, 2b - 3b; .text");
FUNCTION(looping, "dec %rdi; jg looping; lea 70(%rdi), %rax; ret");

WHOLE long leaf(long n)
{
    return n * 3;
}

WHOLE long outer(long n)
{
    return opaque(leaf(n)) + 1;
}

WHOLE long handled(long n)
{
    return opaque(leaf(n)) + 2;
}

WHOLE long named(const char *name)
{
    return strlen(name) + 1;
}

static void run_shapes(void)
{
    for (long n = 1; n <= 8; n++) {
        RETURNED("cramped", n, cramped(n));
        RETURNED("calls_at_once", n, calls_at_once(n));
        RETURNED("live", n, live(n));
        RETURNED("winding", n, winding(n));
        RETURNED("tabled", n, tabled(n));
        RETURNED("looping", n, looping(n));
        RETURNED("spins", n, spins(n));
        RETURNED("outer", n, outer(n));
        named("text");
    }
}

static atomic_long outers, handleds;
static atomic_int is_over;

static void handle(int signal)
{
    REQUIRE(handled(signal) == signal * 3 + 2);
    handleds++;
}

static void *work(void *rounds)
{
    long n = 0;
    for (; n != (long)rounds && !is_over; n++) {
        errno = (int)n;
        REQUIRE(outer(n) == n * 3 + 1 && winding(n) == n + 1 && calls_at_once(n) == n + 6 && cramped(n & 6) == (n & 6));
        REQUIRE(spins(n) == n + 3 && errno == (int)n);
    }
    outers += n;
    return NULL;
}

static void mask_alarms(int how)
{
    sigset_t alarms;
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    pthread_sigmask(how, &alarms, NULL);
}

// Threads call functions while signals' handlers interrupt them and call more. Without `rounds` they go on until the
// test says so.
static void run_threads(long rounds)
{
    pthread_t threads[2];
    signal(SIGALRM, handle);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int i = 0; i < 2; i++)
        REQUIRE(!pthread_create(&threads[i], NULL, work, (void *)(rounds ?: -1)));
    mask_alarms(SIG_BLOCK);
    if (!rounds) {
        WAIT_FOR_TEST();
        is_over = 1;
    }
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("calls %ld %ld\n", outers, handleds);
}

static void *block(void *way)
{
    struct epoll_event event;
    sigset_t none;
    int ends[2];
    mask_alarms(SIG_BLOCK);
    sigemptyset(&none);
    long result = way == (void *)0   ? epoll_wait(epoll_create1(0), &event, 1, -1)
                  : way == (void *)1 ? nanosleep(&(struct timespec){100000, 0}, NULL)
                  : way == (void *)2 ? sigwaitinfo(&none, NULL)
                                     : pipe(ends) ?: read(ends[0], &event, 1);
    fprintf(stderr, "way %ld of blocking gave %ld: %m\n", (long)way, result);
    _exit(1);
}

static void run_blocked(void)
{
    pthread_t thread;
    for (long way = 0; way < 4; way++)
        REQUIRE(!pthread_create(&thread, NULL, block, (void *)way));
}

static void run_fork(void)
{
    int status;
    fflush(stdout);
    if (!fork())
        _exit(outer(100) != 301);
    REQUIRE(wait(&status) > 0 && !status);
    RETURNED("outer", 9, outer(9));
}

WHOLE long ends_thread(long n)
{
    if (n)
        pthread_exit(NULL);
    return n;
}

WHOLE long ends_process(long n)
{
    if (n)
        exit(usleep(n));
    return n;
}

static void *end_thread(void *unused)
{
    return (void *)opaque(ends_thread(1));
}

static void run_unfinished(void)
{
    pthread_t thread;
    REQUIRE(!pthread_create(&thread, NULL, end_thread, NULL) && !pthread_join(thread, NULL));
    opaque(ends_process(300000));
}

// Kills the process at an mprotect with these rights.
static void forbid(int rights)
{
    struct sock_filter list[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
                                 BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
                                 BPF_STMT(BPF_ALU | BPF_AND | BPF_K, 7),
                                 BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, rights, 0, 1),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                 BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof list / sizeof *list, list};
    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
}

// Loads the library that the environment names, after unloading it if it has done so before.
static void run_reload(void)
{
    static void *library;
    REQUIRE((!library || !dlclose(library)) && (library = dlopen(getenv("LIBRARY"), RTLD_NOW)));
    ((long (*)(long))dlsym(library, "twice"))(4);
}

// Writes noise over all the memory that the process shares with a tracer.
static void run_scribble(void)
{
    char line[256];
    unsigned long *start, *end;
    for (FILE *maps = fopen("/proc/self/maps", "r"); fgets(line, sizeof line, maps);)
        if (strstr(line, "/dev/zero") && sscanf(line, "%p-%p", (void **)&start, (void **)&end) == 2)
            for (unsigned long *word = start; word < end; word++)
                *word = random() % 2 ? (unsigned long)random() % 4 : (unsigned long)random() << random() % 40;
}

int main(int argc, char **argv)
{
    for (char **mode = argv + 1; *mode; mode++) {
        if (!strcmp(*mode, "wait"))
            WAIT_FOR_TEST();
        else if (!strcmp(*mode, "shapes"))
            run_shapes();
        else if (!strcmp(*mode, "threads"))
            run_threads(atol(*++mode));
        else if (!strcmp(*mode, "blocked"))
            run_blocked();
        else if (!strcmp(*mode, "fork"))
            run_fork();
        else if (!strcmp(*mode, "exec"))
            return fflush(stdout) || execv(*mode = argv[0], mode);
        else if (!strcmp(*mode, "unfinished"))
            run_unfinished();
        else if (!strcmp(*mode, "forbid"))
            forbid(atoi(*++mode));
        else if (!strcmp(*mode, "reload"))
            run_reload();
        else if (!strcmp(*mode, "scribble"))
            run_scribble();
        else if (!strcmp(*mode, "loop"))
            for (long n = atol(*++mode); n > 0; n--)
                outer(n);
        else
            return 2;
    }
    return 0;
}
