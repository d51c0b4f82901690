// A long-lived program for sessions. It prints "ready", and again after it has acted on each character of its input.
#include <pthread.h>
#include <stdio.h>
#include <sys/sdt.h>
#include <unistd.h>

enum {
    FEW = 100,
    MANY = 500000,
    SLOW_MICROSECONDS = 250000
};

static long handled;

__attribute__((noinline)) long handle(long n, long microseconds)
{
    DTRACE_PROBE1(service, request, n);
    if (microseconds)
        usleep(microseconds);
    return n + 1;
}

__attribute__((noinline)) void beat(long n)
{
    __asm__ volatile("" : : "r"(n));
    usleep(200);
}

static void *beat_for_ever(void *unused)
{
    for (long n = 0;; n++)
        beat(n);
    return unused;
}

// A syscall that carries a number of the caller's choice. No descriptor is open there.
static void mark(long n)
{
    lseek(-1, n, SEEK_SET);
}

int main(void)
{
    pthread_t thread;
    for (char key; puts("ready") >= 0 && !fflush(stdout) && read(0, &key, 1) == 1 && key != 'q';) {
        if (key == 'f')
            for (int i = 0; i < FEW; i++)
                mark(handled), handled = handle(handled, 0);
        if (key == 'm')
            for (int i = 0; i < MANY; i++)
                mark(handled++);
        if (key == 's')
            handled = handle(handled, SLOW_MICROSECONDS);
        if (key == 'b')
            pthread_create(&thread, NULL, beat_for_ever, NULL);
        if (key == 'c')
            __builtin_trap();
    }
    return 0;
}
