// Processes, threads, programs and libraries that come and go. Each calls turn() once, which calls getppid.
// usage: churn MODE COUNT [ARGUMENT]. It prints "ready" and reads a line before it begins, except to stand in for a
// pid.
#define _GNU_SOURCE
#define _SDT_HAS_SEMAPHORES 1
#include "truth.h"
#include <dlfcn.h>
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/sdt.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

volatile unsigned short churn_turned_semaphore __attribute__((section(".probes")));
static char **arguments;
static pthread_barrier_t barrier;

WHOLE long turn(long n)
{
    if (churn_turned_semaphore)
        STAP_PROBE1(churn, turned, n);
    getppid();
    return opaque(n) + 1;
}

static void check(int holds)
{
    if (!holds)
        abort();
}

static void become(long left)
{
    char count[24];
    snprintf(count, sizeof count, "%ld", left);
    execl(arguments[0], arguments[0], "execs", count, "again", NULL);
    abort();
}

// With a pid, the child gets that very one, which has to be free.
static void in_child(long n, pid_t pid, int executes)
{
    struct clone_args wanted = {.exit_signal = SIGCHLD, .set_tid = (long)&pid, .set_tid_size = 1};
    pid_t child = pid ? syscall(SYS_clone3, &wanted, sizeof wanted) : fork();
    if (!child && executes)
        become(1);
    if (!child)
        _exit(turn(n) != n + 1);
    int status;
    check(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static void *in_thread(void *n)
{
    pthread_barrier_wait(&barrier);
    check(turn((long)n) == (long)n + 1);
    return NULL;
}

// All are alive at once.
static void in_threads(long count)
{
    pthread_t threads[count];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&barrier, NULL, count);
    for (long n = 0; n < count; n++)
        check(!pthread_create(&threads[n], &small, in_thread, (void *)n));
    for (long n = 0; n < count; n++)
        pthread_join(threads[n], NULL);
}

static void in_library(long n)
{
    void *library = dlopen(arguments[3], RTLD_NOW);
    check(library != NULL);
    long (*twice)(long) = dlsym(library, "twice");
    check(twice(n) == 2 * n && !dlclose(library));
}

static void everything(long n)
{
    check(turn(n) == n + 1);
    in_child(n, 0, n % 2);
    in_threads(2);
    in_library(n);
}

// Until the end of its input. It answers each line with its semaphore.
static void steadily(void)
{
    struct pollfd input = {.fd = 0, .events = POLLIN};
    for (long n = 0;; n++) {
        everything(n);
        char key;
        if (poll(&input, 1, 2) > 0) {
            if (read(0, &key, 1) != 1 || key == 'q')
                return;
            printf("semaphore %d\nready\n", churn_turned_semaphore);
            fflush(stdout);
        }
    }
}

int main(int argc, char **argv)
{
    arguments = argv;
    const char *mode = argv[1];
    long count = atol(argv[2]);
    if (!strcmp(mode, "stand-in")) {
        in_child(0, count, 0);
        return 0;
    }
    if (!strcmp(mode, "execs")) {
        if (argc == 3)
            WAIT_FOR_TEST();
        check(turn(count) == count + 1);
        if (count > 1)
            become(count - 1);
        return 0;
    }
    WAIT_FOR_TEST();
    if (!strcmp(mode, "threads"))
        in_threads(count);
    if (!strcmp(mode, "steady"))
        steadily();
    for (long n = 0; n < count; n++) {
        if (!strcmp(mode, "processes"))
            in_child(n, 0, n % 10 == 0);
        if (!strcmp(mode, "libraries"))
            in_library(n);
        if (!strcmp(mode, "everything"))
            everything(n);
    }
    puts("done");
    return 0;
}
