// usage: loops writes|stacks|pipes|blocks|locks|FUNCTION COUNT FILE, or loops runs COUNT FILE COMMAND...
// Does a thing COUNT times, and writes to FILE how long that took. It first waits $DELAY seconds for a tracer.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// At a breakpoint the kernel emulates a push, and single-steps most other instructions.
long emulated(long), guarded(long), stepped(long), calling(long);
#define FUNCTION(name, code)                                                                                         \
    __asm__(".text; .globl " #name "; .type " #name ", @function; " #name ": .cfi_startproc;" code "; .globl " #name \
            "_exit; " #name "_exit: ret; .cfi_endproc; .size " #name ", . - " #name)
#define IN_FRAME(code) "push %rbx; .cfi_adjust_cfa_offset 8;" code "; pop %rbx; .cfi_adjust_cfa_offset -8"
FUNCTION(emulated, IN_FRAME("lea 1(%rdi), %rax"));
FUNCTION(guarded, "endbr64;" IN_FRAME("lea 1(%rdi), %rax"));
FUNCTION(stepped, "lea 1(%rdi), %rax");
FUNCTION(calling, IN_FRAME("call stepped"));

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Writes 100,000 times a second from under 20 frames, and gives the time that the writes took.
static __attribute__((noinline, noclone)) long descend(int levels, int file, long count)
{
    volatile long elapsed = 0;
    if (levels > 1)
        elapsed = descend(levels - 1, file, count);
    for (long i = 0, due = now(), start; levels == 1 && i < count; i++, due += 10000) {
        while ((start = now()) < due) {
        }
        if (write(file, "hello", 5) != 5)
            exit(1);
        elapsed += now() - start;
    }
    return elapsed;
}

static int there[2], back[2];

static void *echo(void *unused)
{
    char byte;
    while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1) {
    }
    return unused;
}

// Two threads on one CPU pass a byte to and fro.
static long round_trips(long count)
{
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    pthread_t other;
    if (sched_setaffinity(0, sizeof(one), &one) || pipe(there) || pipe(back) ||
        pthread_create(&other, NULL, echo, NULL))
        exit(1);
    char byte = 0;
    long start = now();
    for (long i = 0; i < count; i++)
        if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
            exit(1);
    return now() - start;
}

// Waits for each run.
static long runs(long count, char **command)
{
    long start = now();
    int status = 0;
    pid_t child;
    for (long i = 0; i < count; i++)
        if (posix_spawnp(&child, command[0], NULL, NULL, command, environ) || waitpid(child, &status, 0) < 0 || status)
            exit(1);
    return now() - start;
}

static long writes(int file, long count)
{
    long start = now();
    for (long i = 0; i < count; i++)
        if (write(file, "hello", 5) != 5)
            exit(1);
    return now() - start;
}

static long calls(const char *name, long count)
{
    long (*volatile function)(long) = !strcmp(name, "emulated")  ? emulated
                                      : !strcmp(name, "guarded") ? guarded
                                      : !strcmp(name, "calling") ? calling
                                                                 : stepped;
    long start = now();
    for (long i = 0; i < count; i++)
        if (function(i) != i + 1)
            exit(1);
    return now() - start;
}

// Takes and frees blocks from under 20 frames. It keeps one in a hundred, until it has kept 10,000 newer ones.
static __attribute__((noinline, noclone)) long allocations(int levels, long count)
{
    static void *volatile taken, *kept[10000];
    volatile long start = now();
    if (levels > 1)
        allocations(levels - 1, count);
    for (long i = 0; levels == 1 && i < count; i++) {
        void *given = taken = malloc(64 + i % 512);
        if (i % 100 == 0) {
            given = kept[i / 100 % 10000];
            kept[i / 100 % 10000] = taken;
        }
        if (given)
            free(given);
    }
    return now() - start;
}

// Opens a file and maps it, and gives both back.
static long mapped_files(long count)
{
    long start = now();
    for (long i = 0; i < count; i++) {
        int file = open("/etc/passwd", O_RDONLY | O_CLOEXEC);
        munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0), 1);
        close(file);
    }
    return now() - start;
}

static pthread_mutex_t shared_lock = PTHREAD_MUTEX_INITIALIZER;

static void *contend(void *count)
{
    for (long i = 0; i < (long)count; i++) {
        pthread_mutex_lock(&shared_lock);
        for (long end = now() + 20000; now() < end;) {
        }
        pthread_mutex_unlock(&shared_lock);
        for (long end = now() + 20000; now() < end;) {
        }
    }
    return NULL;
}

// Eight threads spend half of their work under one mutex.
static long contention(long count)
{
    pthread_t threads[8];
    long start = now();
    for (int i = 0; i < 8; i++)
        if (pthread_create(&threads[i], NULL, contend, (void *)(count / 8)))
            exit(1);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
    return now() - start;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    sleep(atoi(getenv("DELAY") ?: "0"));
    long count = atol(argv[2]);
    int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    long elapsed = !strcmp(argv[1], "writes")   ? writes(null, count)
                   : !strcmp(argv[1], "stacks") ? descend(15, null, count)
                   : !strcmp(argv[1], "pipes")  ? round_trips(count)
                   : !strcmp(argv[1], "blocks") ? allocations(15, count)
                   : !strcmp(argv[1], "mapped") ? mapped_files(count)
                   : !strcmp(argv[1], "locks")  ? contention(count)
                   : !strcmp(argv[1], "runs")   ? runs(count, argv + 4)
                                                : calls(argv[1], count);
    // By pwrite, so that it is not counted among the writes.
    char text[32];
    int length = snprintf(text, sizeof(text), "%ld", elapsed);
    return pwrite(open(argv[3], O_WRONLY | O_CREAT | O_TRUNC, 0600), text, length, 0) != length;
}
