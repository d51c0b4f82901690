#include "expect.h"
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/timerfd.h>
#include <time.h>

int main(void)
{
    int ready = must(eventfd(1, EFD_NONBLOCK)), idle = must(eventfd(0, 0));
    expect("eventfd2(count: 1, flags: EFD_NONBLOCK) = %d<anon_inode:[eventfd]>", ready);
    must(poll((struct pollfd[]){{ready, POLLIN | POLLPRI, 0}, {idle, POLLIN, 0}}, 2, -1));
    expect("poll(ufds: [{fd: %d, events: POLLIN|POLLPRI, revents: POLLIN}, {fd: %d, events: POLLIN, revents: 0}], "
           "nfds: 2, timeout_msecs: -1) = 1",
           ready, idle);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(ready, &readable);
    FD_SET(idle, &readable);
    must(syscall(SYS_select, idle + 1, &readable, NULL, NULL, &(struct timeval){5, 6}));
    expect("select(n: %d, inp: {in: [%d, %d], out: [%d]}, outp: NULL, exp: NULL, tvp: {tv_sec: 5, tv_usec: 6}) = 1",
           idle + 1, ready, idle, ready);

    int epoll = must(epoll_create1(EPOLL_CLOEXEC));
    expect("epoll_create1(flags: EPOLL_CLOEXEC) = %d<anon_inode:[eventpoll]>", epoll);
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, ready, &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = 77}}));
    expect("epoll_ctl(epfd: %d<*>, op: EPOLL_CTL_ADD, fd: %d<*>, event: {events: EPOLLIN|EPOLLET, data: 77}) = 0",
           epoll, ready);
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, idle, &(struct epoll_event){EPOLLOUT, {.u64 = 0x1122334455667788}}));
    struct epoll_event events[8];
    must(epoll_wait(epoll, events, 8, 0));
    expect(
        "epoll_wait(epfd: %d<*>, events: [{events: EPOLLIN, data: 77}, {events: EPOLLOUT, data: 0x1122334455667788}], "
        "maxevents: 8, timeout: 0) = 2",
        epoll);

    int word = 0;
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &(struct timespec){0, 1000}, NULL, 0);
    expect("futex(uaddr: %p, op: FUTEX_WAIT_PRIVATE, val: 0, utime: {tv_sec: 0, tv_nsec: 1000}) = -1 ETIMEDOUT *",
           (void *)&word);
    syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, 1, NULL, NULL, FUTEX_BITSET_MATCH_ANY);
    expect("futex(uaddr: *, op: FUTEX_WAIT_BITSET|FUTEX_PRIVATE_FLAG|FUTEX_CLOCK_REALTIME, val: 1, utime: NULL, "
           "val3: FUTEX_BITSET_MATCH_ANY) = -1 EAGAIN *");
    must(syscall(SYS_futex, &word, FUTEX_WAKE, 3, 0, 0, 0));
    expect("futex(uaddr: *, op: FUTEX_WAKE, val: 3) = 0");

    struct io_uring_params parameters = {.flags = IORING_SETUP_CLAMP};
    int ring = syscall(SYS_io_uring_setup, 3, &parameters);
    if (ring >= 0)
        expect("io_uring_setup(entries: 3, params: {sq_entries: 4, cq_entries: 8, flags: IORING_SETUP_CLAMP, *"
               "features: IORING_FEAT_SINGLE_MMAP|*}) = %d<anon_inode:[io_uring]>",
               ring);
    else
        expect(
            "io_uring_setup(entries: 3, params: {sq_entries: 0, cq_entries: 0, flags: IORING_SETUP_CLAMP, *}) = -1 *");

    struct timespec now;
    must(syscall(SYS_clock_gettime, CLOCK_BOOTTIME, &now));
    expect("clock_gettime(which_clock: CLOCK_BOOTTIME, tp: {tv_sec: %ld, tv_nsec: %ld}) = 0", now.tv_sec, now.tv_nsec);
    int timer = must(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    must(timerfd_settime(timer, 0, &(struct itimerspec){{1, 2}, {3, 4}}, NULL));
    expect("timerfd_settime(ufd: %d<anon_inode:[timerfd]>, flags: 0, utmr: {it_interval: {tv_sec: 1, tv_nsec: 2}, "
           "it_value: {tv_sec: 3, tv_nsec: 4}}, otmr: NULL) = 0",
           timer);

    must(clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, 900000000}, NULL));
    expect("clock_nanosleep(which_clock: CLOCK_MONOTONIC, flags: 0, rqtp: {tv_sec: 0, tv_nsec: 900000000}, rmtp: NULL) "
           "...");
    expect("... [continued]: clock_nanosleep(*) = 0");
    return 0;
}
