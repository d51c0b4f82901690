// Threads that share one CPU, and a real-time one that keeps taking it from them at whatever point they have reached.
// Traced, this has corrupted kernels, so the tests run it only in a guest.
//
// crowd calls|syscalls|exits|zombies|mappings ROUNDS: the intruder comes ROUNDS times. The last line is "made" and a
// count.
#include "expect.h"
#include "truth.h"
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    REGULARS = 3,
    MOST_COPIES = 256
};

static atomic_long made;
static atomic_bool is_over;
static void (*regular_step)(void);

// Both arguments and the result name the calling thread.
WHOLE long carry(long id, const long *again)
{
    return opaque(id);
}

static void call(void)
{
    static __thread long tid;
    tid = tid ?: gettid();
    carry(tid, &tid);
    made++;
}

// The second always fails, so its result cannot pass for that of the first.
static void ask(void)
{
    getppid();
    sched_getscheduler(-1);
    made++;
}

static void *nothing(void *unused)
{
    return NULL;
}

static void end_a_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, nothing, NULL);
    pthread_join(thread, NULL);
}

static void end_a_process(void)
{
    pid_t child = vfork();
    if (!child)
        _exit(0);
    must(waitpid(child, NULL, 0));
    made++;
}

static void ask_and_end_a_thread(void)
{
    for (int i = 0; i < 10; i++)
        ask();
    end_a_thread();
}

// Nobody waits for the child, so its task is not given to another.
static void leave_a_zombie(void)
{
    if (!vfork())
        _exit(!getppid());
    made++;
}

// It refers to nothing else, so it runs wherever the file is mapped.
WHOLE long in_a_copy(void)
{
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"(SYS_getpgrp) : "rcx", "r11");
    return result;
}

extern char __executable_start[];
static char *copies[MOST_COPIES];
static int copy_count;

static void map_a_copy(void)
{
    int file = must(open("/proc/self/exe", O_RDONLY));
    if (copy_count < MOST_COPIES)
        copies[copy_count++] = (char *)must(mmap(NULL, 1 << 16, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0));
    close(file);
}

static void *be_regular(void *unused)
{
    while (!is_over)
        regular_step();
    return NULL;
}

static void crowd(void (*step)(void), void (*intrude)(void), long rounds)
{
    cpu_set_t all, one;
    must(sched_getaffinity(0, sizeof(all), &all));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    must(sched_setaffinity(0, sizeof(one), &one));

    pthread_t regulars[REGULARS];
    regular_step = step;
    for (int i = 0; i < REGULARS; i++)
        pthread_create(&regulars[i], NULL, be_regular, NULL);
    must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}));
    for (long i = 0; i < rounds; i++) {
        usleep(500 + i * 37 % 500);
        intrude();
    }
    is_over = true;
    for (int i = 0; i < REGULARS; i++)
        pthread_join(regulars[i], NULL);
}

int main(int count, char **words)
{
    long rounds = atol(words[2]);
    if (!strcmp(words[1], "calls"))
        crowd(call, call, rounds);
    if (!strcmp(words[1], "syscalls"))
        crowd(ask, ask, rounds);
    if (!strcmp(words[1], "exits"))
        crowd(end_a_thread, end_a_process, rounds);
    if (!strcmp(words[1], "zombies"))
        crowd(ask_and_end_a_thread, leave_a_zombie, rounds);
    if (!strcmp(words[1], "mappings")) {
        crowd(ask, map_a_copy, rounds);
        sleep(3);
        for (made = 0; made < copy_count; made++)
            ((long (*)(void))(copies[made] + ((char *)in_a_copy - __executable_start)))();
        WAIT_FOR_TEST();
    }
    printf("made %ld\n", made);
}
