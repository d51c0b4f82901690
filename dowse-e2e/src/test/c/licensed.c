// usage: licensed SCENE [LIBRARY]
// Calls `busy` until a tracer catches its returns by the trampoline alone, or for as many seconds as $PATIENCE says.
// Then it does, from inside `busy`, something that a replaced return address would spoil, and prints the outcome. Its
// own account of the calls, and whether the trampoline came, go to standard error.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

typedef long work(void);

// busy(inner) calls inner, or with no inner goes on to dlsym(RTLD_NEXT, "puts"). Its twin also reads its return
// address. enter(inner) calls one of them, and notes where the return address is.
long busy(work *), enter(work *);
extern const volatile unsigned char busy_return, peeking_return, entered;
void *volatile *volatile slot;
long (*volatile chosen)(work *) = busy;
#define BUSY(name, first)                                                                                             \
    __asm__(                                                                                                          \
        ".text; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;"                             \
        "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset %rbp, -16; mov %rsp, %rbp; .cfi_def_cfa_register %rbp;" first \
        "test %rdi, %rdi; jz 1f; call *%rdi; .cfi_remember_state; pop %rbp; .cfi_def_cfa %rsp, 8;" #name              \
        "_return: ret; .cfi_restore_state; 1: pop %rbp; .cfi_def_cfa %rsp, 8;"                                        \
        "mov $-1, %rdi; lea wanted(%rip), %rsi; jmp dlsym@PLT; .cfi_endproc; .size " #name ", . - " #name)
BUSY(busy, "");
BUSY(peeking, "mov 8(%rbp), %rax;");
long peeking(work *);
const char wanted[] = "puts";
__asm__(".text; .type enter, @function; enter: .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; lea -8(%rsp), %rax;"
        "mov %rax, slot(%rip); call *chosen(%rip); entered: pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc;"
        ".size enter, . - enter");

// Two functions that end at busy's return: one through its entry, and one past it.
#define JUMPS(name, target)                                                                   \
    __asm__(".text; .type " #name ", @function; " #name ": .cfi_startproc; nop; jmp " #target \
            "; .cfi_endproc; .size " #name ", . - " #name)
JUMPS(entrant, busy);
JUMPS(intruder, busy_return);

#ifdef SWITCHES
__asm__(".text; switch_stacks: mov %rsp, (%rdi); mov %rsi, %rsp; ret");
#endif
#ifdef WALKS
void *callers_caller(void)
{
    return ((void ***)__builtin_frame_address(0))[0][1];
}
#endif

static _Atomic long begun, returned;
static const char *library;

static long call(work *inner)
{
    begun++;
    long result = enter(inner);
    returned++;
    return result;
}

static long is_replaced(void)
{
    return *slot != &entered;
}

static bool await_trampoline(void)
{
    const volatile unsigned char *exit = chosen == busy ? &busy_return : &peeking_return;
    for (time_t end = time(NULL) + atoi(getenv("PATIENCE") ?: "0"); time(NULL) < end; usleep(100))
        if (call(is_replaced) && *exit != 0xcc)
            return true;
    return false;
}

static long count_frames(void)
{
    void *frames[64];
    return backtrace(frames, 64);
}

static long recurse(void)
{
    static int depth;
    return ++depth < 200 ? call(recurse) + 1 : 0;
}

static long in_child(void)
{
    int status;
    if (!fork())
        _exit(count_frames());
    wait(&status);
    return WEXITSTATUS(status);
}

static ucontext_t fiber, resumer;

static long suspend(void)
{
    swapcontext(&fiber, &resumer);
    return 5;
}

static void *resume(void *unused)
{
    swapcontext(&resumer, &fiber);
    return NULL;
}

static long fiber_result;

static void run_fiber(void)
{
    fiber_result = call(suspend);
}

static void prepare_fiber(void)
{
    static char stack[1 << 17];
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    fiber.uc_link = &resumer;
    makecontext(&fiber, run_fiber, 0);
}

// The call is begun on one thread, and returns on another.
static long move_fiber(void)
{
    pthread_t other;
    resume(NULL);
    pthread_create(&other, NULL, resume, NULL);
    pthread_join(other, NULL);
    return fiber_result;
}

// The call returns twice, as under call/cc: its part of the stack is copied, and put back later.
static jmp_buf continuation;
static char kept[1024], *kept_from;

static long capture(void)
{
    if (_setjmp(continuation))
        return 2;
    kept_from = (char *)slot + sizeof(void *) * 4 - sizeof(kept);
    memcpy(kept, kept_from, sizeof(kept));
    return 1;
}

static __attribute__((noinline)) void reinstate(void)
{
    volatile char below[8192];
    below[0] = 0;
    memcpy(kept_from, kept, sizeof(kept));
    _longjmp(continuation, 1 + below[0]);
}

static __attribute__((noinline)) long return_twice(void)
{
    begun++;
    returned++;
    long result = enter(capture);
    if (result == 1) {
        // The copy covers this frame too, so the function that writes it has to be far below.
        volatile char *room = alloca(4096 + result);
        room[0] = 0;
        reinstate();
    }
    return result;
}

static void on_signal(int number)
{
    call(is_replaced);
}

static char *high_stack;

// The handler's call is on a stack above the interrupted one's, which the kernel takes for the end of that.
static long signal_on_high_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = high_stack, .ss_size = 1 << 16}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    return raise(SIGUSR1);
}

static pthread_once_t once = PTHREAD_ONCE_INIT;

static long end_thread(void)
{
    pthread_exit(NULL);
}

static void end_inside(void)
{
    call(end_thread);
}

static void *enter_once(void *unused)
{
    pthread_once(&once, end_inside);
    return NULL;
}

static void nothing(void)
{
}

// Unless the unwinder gets past `busy` to pthread_once's cleanup, the second pthread_once waits for ever.
static long cleanup(void)
{
    pthread_t other;
    pthread_create(&other, NULL, enter_once, NULL);
    pthread_join(other, NULL);
    alarm(20);
    return pthread_once(&once, nothing);
}

static long throw_from_library(void)
{
    long (*catch_beyond)(long (*)(work *)) = dlsym(dlopen(library, RTLD_NOW), "catch_beyond");
    return catch_beyond(call);
}

static long throw_while_tracer_is_stopped(void)
{
    pid_t tracer = getppid(), self = getpid();
    bool is_traced = getenv("PATIENCE");
    if (is_traced && !vfork()) {
        char script[200];
        snprintf(script, sizeof(script),
                 "(until grep -q '^State:.T' /proc/%d/status; do sleep 0.1; done; kill -CONT %d) & kill -STOP %d", self,
                 tracer, tracer);
        execl("/bin/sh", "sh", "-c", script, NULL);
        _exit(1);
    }
    wait(NULL);
    return throw_from_library();
}

static long kill_tracer(void)
{
    pid_t tracer = getppid();
    for (bool is_traced = getenv("PATIENCE"); is_traced && getppid() == tracer; usleep(1000))
        kill(tracer, SIGKILL);
    return 9;
}

// Forbids the trampoline's syscall, among all that are as new.
static long confine(void)
{
    struct sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JGE, 335, 0, 1),
                                  BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
}

static void *finish(void *main_thread)
{
    if (main_thread)
        pthread_join((pthread_t)main_thread, NULL);
    for (int i = 0; i < 100; i++)
        call(is_replaced);
    fprintf(stderr, "begun %ld\nreturned %ld\n", begun, returned);
    exit(0);
}

static long play(const char *scene)
{
#define SCENE(name, outcome)  \
    if (!strcmp(scene, name)) \
    return outcome
    SCENE("backtrace", call(count_frames));
    SCENE("recursion", call(recurse));
    SCENE("fork", call(in_child));
    SCENE("fiber", move_fiber());
    SCENE("continuation", return_twice());
    SCENE("altstack", call(signal_on_high_stack));
    SCENE("cleanup", cleanup());
    SCENE("departure", call(NULL) == (long)puts);
    SCENE("library", throw_from_library());
    SCENE("stopped", throw_while_tracer_is_stopped());
    SCENE("killed", call(kill_tracer));
    SCENE("seccomp", call(confine));
    return 0;
}

int main(int argc, char **argv)
{
    char stack[1 << 16];
    high_stack = stack;
    library = argv[2];
    chosen = strcmp(argv[1], "peeking") ? busy : peeking;
    // This loads the unwinder, which would otherwise end the licence as a new library.
    count_frames();
    prepare_fiber();
    signal(SIGUSR2, on_signal);
    fprintf(stderr, "trampoline %s\n", await_trampoline() ? "came" : "never came");
    printf("outcome %ld\n", play(argv[1]));
    if (strcmp(argv[1], "leader"))
        finish(NULL);
    pthread_t other;
    pthread_create(&other, NULL, finish, (void *)pthread_self());
    pthread_exit(NULL);
}
