// usage: waits mixed MS | deadlock | gates | paths
//
// mixed: once told to, each thread waits in one way for MS. It then prints its name, and its nanoseconds in all,
// running and runnable, by its own clocks.
// deadlock: two threads each want the other's lock. Each prints its id and the address of that lock.
// gates: duplicates descriptor 1 inside the functions gate_*, and 2 outside them.
// paths: waits at one place, by two ways through the kernel, and prints how often it blocked in each.
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static long length;
static int pipe_ends[2], sockets[2];
static cpu_set_t allowed;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both;

static void need(int holds)
{
    if (!holds)
        abort();
}

static long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void run_on(int nth)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    nth %= CPU_COUNT(&allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && !nth--)
            CPU_SET(cpu, &one);
    need(!sched_setaffinity(0, sizeof(one), &one));
}

APART static void sleeper(long end)
{
    while (now() < end)
        usleep(50000);
}

APART static void migrant(long end)
{
    for (int turn = 0; now() < end; turn++) {
        run_on(turn);
        usleep(500);
    }
}

APART static void holder(long end)
{
    pthread_mutex_lock(&locks[0]);
    pthread_barrier_wait(&both);
    sleeper(end);
    need(!pthread_mutex_unlock(&locks[0]));
}

APART static void contender(long end)
{
    pthread_barrier_wait(&both);
    need(!pthread_mutex_lock(&locks[0]));
}

APART static void writer(long end)
{
    while (now() < end) {
        usleep(200);
        need(write(pipe_ends[1], "x", 1) == 1 && write(sockets[1], "x", 1) == 1);
    }
    need(!close(pipe_ends[1]) && !close(sockets[1]));
}

APART static void pipe_reader(long end)
{
    char byte;
    while (read(pipe_ends[0], &byte, 1) == 1) {
    }
}

APART static void tcp_reader(long end)
{
    char byte;
    while (read(sockets[0], &byte, 1) == 1) {
    }
}

APART static void syncer(long end)
{
    int file = open("synced", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    while (now() < end)
        need(write(file, "x", 1) == 1 && !fsync(file));
}

APART static void spinner(long end)
{
    run_on(0);
    while (now() < end) {
    }
}

static struct scene {
    const char *name;
    void (*play)(long end);
    pthread_t thread;
} scenes[] = {
#define SCENE(function)                     \
    {                                       \
        .name = #function, .play = function \
    }
    SCENE(sleeper), SCENE(migrant),     SCENE(holder),     SCENE(contender), SCENE(writer),
    SCENE(syncer),  SCENE(pipe_reader), SCENE(tcp_reader), SCENE(spinner),   SCENE(spinner),
};

// The task clock, unlike the thread's CPU clock, goes on while a hypervisor has the CPU, as wall time does.
static void read_clocks(int clock, int statistics, long times[3])
{
    char text[128] = {};
    need(pread(statistics, text, sizeof(text) - 1, 0) > 0 && sscanf(text, "%*d %ld", &times[2]) == 1);
    need(read(clock, &times[1], sizeof(long)) == sizeof(long));
    times[0] = now();
}

static void *play(void *argument)
{
    struct scene *scene = argument;
    pthread_setname_np(pthread_self(), scene->name);
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .size = sizeof(event), .config = PERF_COUNT_SW_TASK_CLOCK};
    int clock = syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
    int statistics = open("/proc/thread-self/schedstat", O_RDONLY);
    long before[3], after[3];
    read_clocks(clock, statistics, before);
    scene->play(before[0] + length);
    read_clocks(clock, statistics, after);
    printf("%s %d %ld %ld %ld\n", scene->name, gettid(), after[0] - before[0], after[1] - before[1],
           after[2] - before[2]);
    return NULL;
}

static void connect_sockets(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t size = sizeof(address);
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    sockets[1] = socket(AF_INET, SOCK_STREAM, 0);
    need(!bind(listener, any, size) && !listen(listener, 1) && !getsockname(listener, any, &size));
    need(!connect(sockets[1], any, size) && (sockets[0] = accept(listener, NULL, NULL)) >= 0);
}

static void mixed(void)
{
    need(!pipe(pipe_ends) && !sched_getaffinity(0, sizeof(allowed), &allowed));
    connect_sockets();
    puts("ready");
    getchar();
    for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
        need(!pthread_create(&scenes[i].thread, NULL, play, &scenes[i]));
    for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++)
        pthread_join(scenes[i].thread, NULL);
}

APART static void *take_both(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both);
    printf("%d %p\n", gettid(), (void *)(first == locks ? locks + 1 : locks));
    need(!pthread_mutex_lock(first == locks ? locks + 1 : locks));
    return NULL;
}

static void deadlock(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        need(!pthread_create(&threads[i], NULL, take_both, &locks[i]));
    pthread_join(threads[0], NULL);
}

static jmp_buf back;

APART void gate_inner(void)
{
    need(!usleep(20000));
}

APART void gate_outer(int turn)
{
    need(!close(dup(1)));
    gate_inner();
    need(!usleep(10000));
}

APART void gate_left(void)
{
    need(!close(dup(1)));
    longjmp(back, 1);
}

// The call of the C library is a jump.
APART int gate_tail(void)
{
    return dup(1);
}

static void gates(void)
{
    for (volatile int turn = 0; turn < 3; turn++) {
        need(!close(dup(2)) && !usleep(10000));
        gate_outer(turn);
        need(!close(dup(2)));
        if (!setjmp(back))
            gate_left();
        need(!close(dup(2)) && !close(gate_tail()));
    }
}

static void paths(void)
{
    static int words[2];
    long blocked[2] = {};
    for (int turn = 0; turn < 600; turn++) {
        int way = turn / 7 % 2;
        long end = now() + 1000000;
        struct timespec until = {end / 1000000000, end % 1000000000};
        struct rusage before, after;
        getrusage(RUSAGE_THREAD, &before);
        syscall(SYS_futex, words, way ? FUTEX_WAIT_REQUEUE_PI : FUTEX_WAIT_BITSET, 0, &until, words + 1, -1);
        getrusage(RUSAGE_THREAD, &after);
        blocked[way] += after.ru_nvcsw - before.ru_nvcsw;
    }
    printf("%ld %ld\n", blocked[0], blocked[1]);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_barrier_init(&both, NULL, 2);
    length = argc == 3 ? atol(argv[2]) * 1000000 : 0;
    if (argc == 3 && !strcmp(argv[1], "mixed"))
        mixed();
    else if (argc == 2 && !strcmp(argv[1], "deadlock"))
        deadlock();
    else if (argc == 2 && !strcmp(argv[1], "gates"))
        gates();
    else if (argc == 2 && !strcmp(argv[1], "paths"))
        paths();
    else
        return 2;
}
