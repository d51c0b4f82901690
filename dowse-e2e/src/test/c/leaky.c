// Leaks memory and descriptors in each way that there is, beside functions that give all of theirs back. Each function
// that leaks does so ROUNDS times. With an argument, it leaks only many small blocks, among that many more that it
// frees. With a second, it does so for each line of its input, and also by a realloc that is a tail call to malloc.
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
#define NO_TAIL_CALL asm volatile("")
#define PIPE2 293
#define CLOSE_RANGE 436
#define WITH_PIDFD 0x1000

enum {
    ROUNDS = 20,
    PAGE = 4096,
};

static void *volatile kept;
static int channel[2];
static struct sockaddr_in server = {.sin_family = AF_INET};

#define LEAKS(name, work) \
    FRAME void name(void) \
    {                     \
        work;             \
        NO_TAIL_CALL;     \
    }

static void *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

LEAKS(by_malloc, kept = malloc(100))
LEAKS(by_large_malloc, kept = malloc(1 << 20))
LEAKS(by_calloc, kept = calloc(7, 30))
LEAKS(by_realloc, kept = malloc(10); kept = realloc(kept, 3000))
LEAKS(by_first_realloc, kept = NULL; kept = realloc(kept, 70))
LEAKS(by_failed_realloc, kept = malloc(11); kept = realloc(kept, -1ul / 2))
LEAKS(by_aligned_alloc, kept = aligned_alloc(64, 128))
LEAKS(by_posix_memalign, void *block; kept = posix_memalign(&block, 256, 300) ? NULL : block)
LEAKS(by_strdup, kept = strdup("twelve bytes"))
LEAKS(by_mmap, kept = map(5 * PAGE); munmap(kept, 2 * PAGE))
LEAKS(by_mremap, kept = mremap(map(PAGE), PAGE, 2 * PAGE, MREMAP_MAYMOVE))
LEAKS(by_open, open("/etc/passwd", O_RDONLY | O_CLOEXEC))
LEAKS(by_dup, kept = (void *)(long)dup(channel[0]))
LEAKS(by_fcntl, fcntl(channel[0], F_DUPFD, 10))
LEAKS(by_eventfd, eventfd(0, 0))
LEAKS(by_pipe, int ends[2]; syscall(PIPE2, ends, 0); close(ends[0]))
LEAKS(by_socket, kept = (void *)(long)connect(socket(AF_INET, SOCK_STREAM, 0), (void *)&server, sizeof(server)))

struct parcel {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(2 * sizeof(int))];
    struct iovec byte;
};

// Sends a descriptor twice. The receiver gets the sender's credentials ahead of them.
static struct msghdr send_two(struct parcel *parcel)
{
    static char byte;
    *parcel = (struct parcel){.byte = {&byte, 1}};
    struct msghdr message = {.msg_iov = &parcel->byte, .msg_iovlen = 1, .msg_control = parcel->control};
    struct cmsghdr *header = message.msg_control;
    *header =
        (struct cmsghdr){.cmsg_len = CMSG_LEN(2 * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), channel, sizeof(channel));
    message.msg_controllen = header->cmsg_len;
    sendmsg(channel[0], &message, 0);
    message.msg_controllen = sizeof(parcel->control);
    return message;
}

static void close_received(struct msghdr *message, int index)
{
    close(((int *)CMSG_DATA(CMSG_NXTHDR(message, CMSG_FIRSTHDR(message))))[index]);
}

FRAME void by_message(void)
{
    struct parcel parcel;
    struct msghdr message = send_two(&parcel);
    recvmsg(channel[1], &message, 0);
    close_received(&message, 0);
}

FRAME void by_messages(void)
{
    struct parcel parcels[2];
    struct mmsghdr messages[] = {{.msg_hdr = send_two(&parcels[0])}, {.msg_hdr = send_two(&parcels[1])}};
    recvmmsg(channel[1], messages, 2, 0, NULL);
    for (int i = 0; i < 3; i++)
        close_received(&messages[i / 2].msg_hdr, i % 2);
}

FRAME void by_clone(void)
{
    int pidfd;
    if (!syscall(SYS_clone, WITH_PIDFD | SIGCHLD, NULL, &pidfd, NULL, 0))
        _exit(0);
    wait(NULL);
}

FRAME void by_clone3(void)
{
    int pidfd;
    unsigned long arguments[8] = {WITH_PIDFD, (unsigned long)&pidfd, 0, 0, SIGCHLD};
    if (!syscall(SYS_clone3, arguments, sizeof(arguments)))
        _exit(0);
    wait(NULL);
}

static void *frees(void *block)
{
    free(block);
    return NULL;
}

// It takes more than any other function, and gives it back in each way that there is.
FRAME void innocent(void)
{
    for (int i = 0; i < 10; i++)
        free(kept = malloc(4 << 20));
    kept = malloc(5000);
    free(kept = realloc(kept, 50000));
    pthread_t other;
    pthread_create(&other, NULL, frees, malloc(9000));
    pthread_join(other, NULL);
    munmap(map(64 * PAGE), 64 * PAGE);
    close(open("/etc/passwd", O_RDONLY));
    int first = open("/etc/passwd", O_RDONLY), high = fcntl(first, F_DUPFD, 900);
    dup2(first, high + 1);
    syscall(CLOSE_RANGE, high, high + 1, 0);
    dup2(channel[0], first);
    close(first);
    NO_TAIL_CALL;
}

static int await_line(void)
{
    puts("ready");
    fflush(stdout);
    return getchar() != EOF;
}

int main(int argc, char **argv)
{
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (bind(listener, (void *)&server, sizeof(server)) || listen(listener, ROUNDS) ||
        getsockname(listener, (void *)&server, &(socklen_t){sizeof(server)}) ||
        socketpair(AF_UNIX, SOCK_STREAM, 0, channel) ||
        setsockopt(channel[1], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)))
        abort();
    printf("port %d\n", ntohs(server.sin_port));
    innocent();
    await_line();
    void (*all[])(void) = {
        by_malloc,         by_large_malloc, by_calloc, by_realloc, by_failed_realloc, by_aligned_alloc,
        by_posix_memalign, by_strdup,       by_mmap,   by_mremap,  by_open,           by_dup,
        by_fcntl,          by_eventfd,      by_pipe,   by_socket,  by_message,        by_messages,
        by_clone,          by_clone3,       innocent};
    for (int round = 0; argc == 1 && round < ROUNDS; round++)
        for (size_t i = 0; i < sizeof(all) / sizeof(*all); i++)
            all[i]();
    do {
        for (int i = argc > 1 ? atoi(argv[1]) : 0; i > 0; i--) {
            by_malloc();
            free(kept = malloc(1000));
            if (argc > 2)
                by_first_realloc();
        }
    } while (await_line() && argc > 2);
}
