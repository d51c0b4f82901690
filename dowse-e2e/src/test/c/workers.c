// Calls work(i) a known number of times, from threads and processes that come and go in awkward ways.
// usage: workers MODE CALLS [wait]. With "wait" it prints "ready" and reads a line before each phase of work.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    CHILDREN = 100
};

static long calls;
static char **arguments;
static pthread_barrier_t barrier;

__attribute__((noinline)) long work(long i)
{
    __asm__ volatile("");
    return 2 * i + 1;
}

__attribute__((noinline)) long descend(long depth)
{
    long below = depth ? descend(depth - 1) : 0;
    __asm__ volatile("" : "+r"(below));
    return below + 1;
}

static void *run(void *unused)
{
    for (long i = 0; i < calls; i++)
        if (work(i) != 2 * i + 1)
            abort();
    return unused;
}

static void pause_for_test(void)
{
    char line;
    if (arguments[3] && (puts("ready") < 0 || fflush(stdout) || read(0, &line, 1) != 1))
        exit(9);
}

static pthread_t start(void *(*function)(void *))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, function, NULL))
        abort();
    return thread;
}

static void *run_twice(void *unused)
{
    for (int phase = 0; phase < 2; phase++) {
        pthread_barrier_wait(&barrier);
        run(NULL);
        pthread_barrier_wait(&barrier);
    }
    return unused;
}

static void *run_when_told(void *unused)
{
    pause_for_test();
    return run(unused);
}

static void *run_when_alone(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    return run_when_told(NULL);
}

// The other threads are working when the main one ends, and this one starts when it has.
static void *run_with_others(void *main_thread)
{
    pthread_t others[THREADS - 1];
    for (int i = 0; i < THREADS - 1; i++)
        others[i] = start(run);
    pthread_barrier_wait(&barrier);
    run_when_alone(main_thread);
    for (int i = 0; i < THREADS - 1; i++)
        pthread_join(others[i], NULL);
    return NULL;
}

static void *run_and_exec(void *unused)
{
    run_when_told(NULL);
    execl(arguments[0], arguments[0], "once", arguments[2], NULL);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    const char *mode = argv[1];
    calls = atol(argv[2]);
    arguments = argv;
    pthread_t threads[THREADS];

    if (!strcmp(mode, "once")) {
        run_when_told(NULL);
    } else if (!strcmp(mode, "threads")) {
        // Two threads exist before the first pause and two come after it. Each works in both phases.
        pthread_barrier_init(&barrier, NULL, THREADS + 1);
        for (int i = 0; i < THREADS; i++) {
            if (i == THREADS / 2)
                pause_for_test();
            threads[i] = start(run_twice);
        }
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        pause_for_test();
        pthread_barrier_wait(&barrier);
        pthread_barrier_wait(&barrier);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    } else if (!strcmp(mode, "main-ends-first")) {
        pthread_create(&threads[0], NULL, run_when_alone, (void *)pthread_self());
        pthread_exit(NULL);
    } else if (!strcmp(mode, "main-ends-midway")) {
        pause_for_test();
        argv[3] = NULL;
        pthread_barrier_init(&barrier, NULL, 2);
        pthread_create(&threads[0], NULL, run_with_others, (void *)pthread_self());
        pthread_barrier_wait(&barrier);
        pthread_exit(NULL);
    } else if (!strcmp(mode, "thread-execs")) {
        pthread_join(start(run_and_exec), NULL);
        return 1;
    } else if (!strcmp(mode, "children")) {
        pause_for_test();
        for (int i = 0; i < CHILDREN; i++) {
            if (fork())
                continue;
            if (i % 2)
                execl(argv[0], argv[0], "once", argv[2], NULL);
            run(NULL);
            _exit(0);
        }
        while (wait(NULL) > 0) {
        }
        run(NULL);
    } else if (!strcmp(mode, "recursion")) {
        descend(calls - 1);
    } else {
        return 2;
    }
    puts("done");
    return 0;
}
