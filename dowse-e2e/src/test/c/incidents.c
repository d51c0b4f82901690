// Plants the causes that stacks, locks and stalls have to find, each beside innocent look-alikes. The first argument
// names a scene. A scene prints "ready" once it can be looked at; most then wait for a line, and play.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL asm volatile("")

enum {
    ROUNDS = 5,
    WAITERS = 3,
    HOLD_US = 40000,
};

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, accounts_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t quiet_lock = PTHREAD_MUTEX_INITIALIZER, queue_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t queue_filled = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static sem_t turn, done;
static volatile pid_t blocked[4096];
static volatile int blocked_count;

static void await_line(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

static pthread_t spawn(void *(*work)(void *), long argument)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 17);
    pthread_t thread;
    if (pthread_create(&thread, &small, work, (void *)argument))
        abort();
    return thread;
}

static void about_to_block(const char *role)
{
    pid_t tid = syscall(SYS_gettid);
    blocked[__sync_fetch_and_add(&blocked_count, 1)] = tid;
    if (role)
        printf("%s %d\n", role, tid);
}

static void await_syscall(pid_t tid, int number)
{
    char path[64];
    sprintf(path, "/proc/%d/syscall", tid);
    for (int found = -1; found != number; usleep(found == number ? 0 : 1000)) {
        FILE *file = fopen(path, "r");
        if (fscanf(file, "%d", &found) != 1)
            found = -1;
        fclose(file);
    }
}

// Returns once this many threads have said that they will block, and have.
static void await_blocked(int count)
{
    for (int i = 0; i < count; i++) {
        while (!blocked[i])
            usleep(1000);
        await_syscall(blocked[i], SYS_futex);
    }
    memset((void *)blocked, 0, sizeof(blocked));
    blocked_count = 0;
}

static void take_both(pthread_mutex_t *first, const char *role)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both);
    about_to_block(role);
}

FRAME void *transfer(void *unused)
{
    take_both(&accounts_lock, "transfer");
    pthread_mutex_lock(&ledger_lock);
    return NULL;
}

FRAME void *audit(void *unused)
{
    take_both(&ledger_lock, "audit");
    pthread_mutex_lock(&accounts_lock);
    return NULL;
}

FRAME void *bystander(void *unused)
{
    about_to_block("bystander");
    pthread_mutex_lock(&ledger_lock);
    return NULL;
}

FRAME void *consumer(void *unused)
{
    pthread_mutex_lock(&queue_lock);
    about_to_block(NULL);
    pthread_cond_wait(&queue_filled, &queue_lock);
    return NULL;
}

FRAME void *spinner(void *unused)
{
    for (;;)
        NO_TAIL_CALL;
}

static void deadlock(void)
{
    pthread_barrier_init(&both, NULL, 2);
    spawn(transfer, 0);
    spawn(audit, 0);
    await_blocked(2);
    spawn(bystander, 0);
    for (int i = 0; i < WAITERS; i++)
        spawn(consumer, 0);
    await_blocked(1 + WAITERS);
    spawn(spinner, 0);
    await_line();
}

FRAME void *reader(void *unused)
{
    about_to_block("reader");
    pthread_rwlock_rdlock(&table_lock);
    return NULL;
}

FRAME void *joiner(void *unused)
{
    pthread_rwlock_wrlock(&table_lock);
    pthread_t other = spawn(reader, 0);
    about_to_block("joiner");
    pthread_join(other, NULL);
    return NULL;
}

static void joins(void)
{
    spawn(joiner, 0);
    await_blocked(2);
    await_line();
}

// The main thread holds a lock for ever, but waits for no other thread.
FRAME void hoards(void)
{
    pthread_mutex_lock(&ledger_lock);
    spawn(bystander, 0);
    await_blocked(1);
    await_line();
    NO_TAIL_CALL;
}

static void crowd(int threads)
{
    for (int i = 0; i < threads; i++)
        spawn(consumer, 0);
    await_blocked(threads);
    await_line();
}

FRAME void slow_work(void)
{
    usleep(HOLD_US);
    NO_TAIL_CALL;
}

FRAME void quick_customer(int is_shared)
{
    if (is_shared) {
        pthread_rwlock_rdlock(&table_lock);
        pthread_rwlock_unlock(&table_lock);
    } else {
        pthread_mutex_lock(&ledger_lock);
        pthread_mutex_unlock(&ledger_lock);
    }
    NO_TAIL_CALL;
}

static void *customer(void *is_shared)
{
    for (;;) {
        sem_wait(&turn);
        about_to_block(NULL);
        quick_customer(is_shared != NULL);
        sem_post(&done);
    }
    return NULL;
}

static long microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// Its work takes most of the time, also on a machine so slow that the waiters take long to queue.
FRAME void slow_holder(int is_shared)
{
    long began = microseconds(CLOCK_MONOTONIC);
    is_shared ? pthread_rwlock_wrlock(&table_lock) : pthread_mutex_lock(&ledger_lock);
    for (int i = 0; i < WAITERS; i++)
        sem_post(&turn);
    await_blocked(WAITERS);
    for (long queued = microseconds(CLOCK_MONOTONIC), now = queued; now - queued <= 2 * (queued - began);
         now = microseconds(CLOCK_MONOTONIC))
        slow_work();
    is_shared ? pthread_rwlock_unlock(&table_lock) : pthread_mutex_unlock(&ledger_lock);
    NO_TAIL_CALL;
}

// In each round the waiters queue behind one holder, and then wake each other. A lock that is only ever held for long,
// and a condition that is waited for throughout, are no contention.
static void convoy(int is_shared)
{
    spawn(consumer, 0);
    await_blocked(1);
    for (int i = 0; i < WAITERS; i++)
        spawn(customer, is_shared);
    await_line();
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&quiet_lock);
        slow_holder(is_shared);
        for (int i = 0; i < WAITERS; i++)
            sem_wait(&done);
        pthread_mutex_unlock(&quiet_lock);
    }
}

static void lock_byte(int file, int byte, short type)
{
    struct flock range = {.l_type = type, .l_start = byte, .l_len = 1};
    if (byte < 0 ? flock(file, type == F_UNLCK ? LOCK_UN : LOCK_EX) : fcntl(file, F_SETLKW, &range))
        abort();
}

FRAME void wants_file(int byte)
{
    lock_byte(open("data.lock", O_RDWR), byte, F_WRLCK);
    _exit(0);
}

// A negative byte stands for the whole file.
FRAME void holds_file(int byte, int stays)
{
    int file = open("data.lock", O_RDWR | O_CREAT, 0600);
    lock_byte(file, byte, F_WRLCK);
    for (int i = 0; i < WAITERS; i++) {
        fflush(stdout);
        pid_t child = fork();
        if (!child) {
            close(file);
            wants_file(byte);
        }
        await_syscall(child, byte < 0 ? SYS_flock : SYS_fcntl);
        printf("child %d\n", child);
    }
    stays ? await_line() : slow_work();
    lock_byte(file, byte, F_UNLCK);
    while (wait(NULL) > 0)
        continue;
    NO_TAIL_CALL;
}

FRAME void slow_handler(void)
{
    for (long end = microseconds(CLOCK_THREAD_CPUTIME_ID) + 10 * HOLD_US; microseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

FRAME void blocking_handler(void)
{
    usleep(12 * HOLD_US);
    NO_TAIL_CALL;
}

static void *slow_worker(void *unused)
{
    for (;;)
        slow_work();
    return NULL;
}

// The loop stalls twice. Its long wait in the poll is no stall, and neither is the work of a thread that has no loop.
static void event_loop(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    spawn(slow_worker, 0);
    await_line();
    for (int round = 0; round < 50; round++) {
        epoll_wait(poller, &event, 1, round == 30 ? 10 * HOLD_US / 1000 : round % 2);
        if (round == 10)
            slow_handler();
        if (round == 20)
            blocking_handler();
    }
}

int main(int argc, char **argv)
{
    const char *scene = argv[1];
    if (!strcmp(scene, "deadlock"))
        deadlock();
    else if (!strcmp(scene, "joins"))
        joins();
    else if (!strcmp(scene, "hoards"))
        hoards();
    else if (!strcmp(scene, "crowd"))
        crowd(atoi(argv[2]));
    else if (!strcmp(scene, "mutex") || !strcmp(scene, "rwlock"))
        convoy(scene[0] == 'r');
    else if (!strcmp(scene, "flock") || !strcmp(scene, "fcntl"))
        holds_file(scene[1] == 'l' ? -1 : 7, argc > 2);
    else
        event_loop();
    return 0;
}
