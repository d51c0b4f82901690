// Sends a request through io_uring, and another in the usual way on a second socket. That one is answered.
#include <assert.h>
#include <linux/io_uring.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char request[] = "GET /plain HTTP/1.1\r\n\r\n", response[] = "HTTP/1.1 204 No Content\r\n\r\n";

static void send_by_ring(int socket)
{
    struct io_uring_params ring = {};
    int fd = syscall(SYS_io_uring_setup, 1, &ring);
    assert(fd >= 0);
    char *queue =
        mmap(NULL, ring.sq_off.array + sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED, fd, IORING_OFF_SQES);
    *entry =
        (struct io_uring_sqe){.opcode = IORING_OP_SEND, .fd = socket, .addr = (long)request, .len = strlen(request)};
    __atomic_store_n((unsigned *)(queue + ring.sq_off.tail), 1, __ATOMIC_RELEASE);
    assert(syscall(SYS_io_uring_enter, fd, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
}

int main(void)
{
    int ringed[2], plain[2];
    char buffer[100];
    assert(!socketpair(AF_UNIX, SOCK_STREAM, 0, ringed) && !socketpair(AF_UNIX, SOCK_STREAM, 0, plain));
    send_by_ring(ringed[0]);
    assert(write(plain[0], request, strlen(request)) > 0 && read(plain[1], buffer, sizeof(buffer)) > 0);
    assert(write(plain[1], response, strlen(response)) > 0 && read(plain[0], buffer, sizeof(buffer)) > 0);
}
