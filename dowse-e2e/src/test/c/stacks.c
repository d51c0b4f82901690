// Reaches getppid, which nothing else here calls, by the ways that its arguments name.
// usage: stacks SCENE...
#define _GNU_SOURCE
#include "truth.h"
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define INLINED static inline __attribute__((always_inline))

enum {
    PAGE = 4096,
    SIDE_STACK = 65536,
    PATHS = 5000,
    TURNS = 13,
};

static char **operands;

WHOLE long leaf(long n)
{
    return opaque(getppid() > 0 ? n : 0);
}

INLINED long inner_inline(long n)
{
    long result = leaf(n); // line inlined:
    return opaque(result + 1);
}

INLINED long outer_inline(long n)
{
    long result = inner_inline(opaque(n + 1));
    return opaque(result + 2);
}

WHOLE long inlining(long n)
{
    long result = outer_inline(opaque(n + 2));
    return opaque(result + 3);
}

// It saves registers and has locals, so that its prologue and epilogue take several instructions.
WHOLE long stepped(long n)
{
    volatile long locals[4];
    locals[0] = n;
    long first = inlining(n);
    long second = inlining(first); // line stepped:
    return first * second + n + locals[0];
}

static int compare(const void *left, const void *right)
{
    return stepped(*(const char *)left) > *(const char *)right;
}

// Its frame is realigned and of no fixed size, so its caller is found only through a saved register.
WHOLE long sorting(long n)
{
    volatile char aligned[64] __attribute__((aligned(64)));
    char items[n];
    memset(items, 1, n);
    aligned[0] = 1;
    qsort(items, n, 1, compare);
    return opaque(items[0] + aligned[0]);
}

WHOLE long chain(void)
{
    static volatile long count = 2;
    return sorting(count) + 1;
}

WHOLE void handler(int number)
{
    opaque(number == SIGUSR2 ? raise(SIGUSR1) : leaf(number));
}

// The second handler is itself interrupted.
WHOLE long signals(int flags)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGUSR2, &action, NULL);
    raise(SIGUSR1);
    return opaque(raise(SIGUSR2));
}

WHOLE long same_stack(void)
{
    return opaque(signals(0));
}

WHOLE long alternate_stack(void)
{
    sigaltstack(&(stack_t){.ss_sp = malloc(SIDE_STACK), .ss_size = SIDE_STACK}, NULL);
    return opaque(signals(SA_ONSTACK));
}

WHOLE void *in_thread(void *unused)
{
    return (void *)opaque(leaf(1));
}

WHOLE long thread(void)
{
    pthread_t id;
    return pthread_create(&id, NULL, in_thread, NULL) || pthread_join(id, NULL);
}

WHOLE void in_fiber(void)
{
    opaque(leaf(1));
}

WHOLE long fiber(void)
{
    static ucontext_t home, away;
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = calloc(1, SIDE_STACK), .ss_size = SIDE_STACK};
    away.uc_link = &home;
    makecontext(&away, in_fiber, 0);
    return swapcontext(&home, &away);
}

// The vDSO makes a real syscall for this clock.
WHOLE long vdso(void)
{
    struct timespec now;
    return opaque(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now));
}

// When optimised, its first instruction is the one that faults.
WHOLE void touch(volatile char *place)
{
    *place = 1;
}

// The second fault is the kernel's, as it writes a result.
WHOLE long fault(void)
{
    touch(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    return opaque(pipe(mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
}

WHOLE long waiting(void)
{
    WAIT_FOR_TEST();
    return opaque(0);
}

WHOLE long finish(long n)
{
    return opaque(leaf(n));
}

WHOLE long relay(long n)
{
    return finish(n + 1);
}

WHOLE long recurse(long n)
{
    return opaque(n ? recurse(n - 1) : relay(n));
}

static jmp_buf landing;

WHOLE long leap(long n)
{
    if (opaque(n) == 0)
        longjmp(landing, 1);
    return opaque(n > 0 ? leap(n - 1) : n);
}

// The calls after the longjmp keep their return addresses where the abandoned calls did.
WHOLE long nest(void)
{
    recurse(2);
    if (!setjmp(landing))
        leap(4);
    leaf(0);
    return opaque(recurse(1));
}

WHOLE long deep(void)
{
    return opaque(recurse(299));
}

// Takes a depth.
WHOLE long dive(void)
{
    return opaque(recurse(atoi(*operands++)));
}

WHOLE long huge(void)
{
    volatile char space[200 << 10];
    for (size_t i = 0; i < sizeof(space); i++)
        space[i] = 0;
    return leaf(1) + space[0];
}

// It has no table and no frame pointer, and its code does not show where its return address is.
long unknowable(void);
__asm__(".pushsection .text\n"
        ".type unknowable, @function\n"
        "unknowable:\n"
        "push %rbp; push %rbx; xor %ebp, %ebp\n"
        "mov %rsp, %rbx; not %rbx; sub $40, %rsp\n"
        "call leaf\n"
        "not %rbx; xchg %rbx, %rsp\n"
        "pop %rbx; pop %rbp; ret\n"
        ".size unknowable, . - unknowable\n"
        ".popsection");

WHOLE long left(long path, int turns);
WHOLE long right(long path, int turns);

INLINED long turn(long path, int turns)
{
    return opaque(turns == 0 ? leaf(0) : (path & 1 ? right : left)(path >> 1, turns - 1));
}

WHOLE long left(long path, int turns)
{
    return turn(path, turns) + 1;
}

WHOLE long right(long path, int turns)
{
    return turn(path, turns) + 2;
}

// The bits of a number, lowest first, choose its turns.
WHOLE long paths(void)
{
    for (int round = 0; round < 3; round++)
        for (long path = 0; path < PATHS; path++)
            if (round <= path % 3)
                turn(path, TURNS);
    return 0;
}

WHOLE long allocate(void)
{
    for (long size = 1; size <= 8 << 20; size *= 2)
        free((void *)opaque((long)malloc(size)));
    return 0;
}

// Takes a library, and prints where it was loaded.
WHOLE long plugin(void)
{
#ifndef STATIC
    void *library = dlopen(*operands++, RTLD_NOW);
    long (*enter)(void) = dlsym(library, "enter");
    printf("loaded %p\n", (void *)enter);
    enter();
    dlclose(library);
#endif
    return 0;
}

// Takes a command.
WHOLE long exec(void)
{
    execv(*operands, operands);
    exit(1);
}

static void write_caller(char *place, long callee)
{
    // push %rbp; mov %rsp, %rbp; movabs $CALLEE, %rax; call *%rax; pop %rbp; ret
    static const char code[] = "\x55\x48\x89\xe5\x48\xb8_CALLEE_\xff\xd0\x5d\xc3";
    memcpy(place, code, sizeof(code));
    memcpy(place + 6, &callee, sizeof(callee));
}

// Makes three functions that call one another, and names the outer two in a perf map, in both notations.
WHOLE long jit(void)
{
    char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 3; i++)
        write_caller(page + 32 * i, i < 2 ? (long)(page + 32 * (i + 1)) : (long)leaf);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 20 JS:*outer app.js:1:2\n", (long)page);
    fprintf(map, "0x%016lx 0x%016x int Middle.run(int, long)\n", (long)page + 32, 32);
    fclose(map);
    printf("map %s\n", path);
    return opaque(((long (*)(void))page)());
}

// Calls through code that has come to a new address in each way: mapped anywhere, mapped at a fixed place, made
// executable, and moved out of the middle of an area.
WHOLE long wander(void)
{
    const int all = PROT_READ | PROT_WRITE | PROT_EXEC, private = MAP_PRIVATE | MAP_ANONYMOUS;
    char *room = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, private, -1, 0);
    char *places[] = {
        mmap(NULL, 3 * PAGE, all, private, -1, 0) + PAGE,
        mmap(room + PAGE, PAGE, all, private | MAP_FIXED, -1, 0),
        mprotect(room + 3 * PAGE, PAGE, all) ? NULL : room + 3 * PAGE,
    };
    for (int i = 0; i < 3; i++) {
        write_caller(places[i], (long)leaf);
        ((long (*)(void))places[i])();
    }
    return opaque(((long (*)(void))mremap(places[0], PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, room + 5 * PAGE))());
}

// clang-format off
#define SCENE(function) {#function, function}
// clang-format on

static const struct {
    const char *name;
    long (*play)(void);
} scenes[] = {
    SCENE(chain),  SCENE(same_stack), SCENE(alternate_stack),
    SCENE(thread), SCENE(fiber),      SCENE(vdso),
    SCENE(fault),  SCENE(waiting),    SCENE(nest),
    SCENE(deep),   SCENE(huge),       SCENE(unknowable),
    SCENE(paths),  SCENE(allocate),   SCENE(plugin),
    SCENE(exec),   SCENE(jit),        SCENE(dive),
    SCENE(wander),
};

int main(int argc, char **argv)
{
    for (operands = argv + 1; *operands;) {
        const char *name = *operands++;
        size_t i = 0;
        while (strcmp(scenes[i].name, name))
            if (++i == sizeof(scenes) / sizeof(*scenes))
                return 2;
        scenes[i].play();
    }
    return 0;
}
