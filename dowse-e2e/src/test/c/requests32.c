// A 32-bit program that serves its own HTTP requests, each through another way of reading and writing a socket.
enum {
    EXIT = 1,
    READ = 3,
    WRITE = 4,
    SOCKETCALL = 102,
    READV = 145,
    WRITEV = 146,
    RECVMMSG = 337,
    SENDMMSG = 345
};
enum {
    SYS_SOCKETPAIR = 8,
    SYS_SEND = 9,
    SYS_RECV = 10,
    SYS_SENDMSG = 16,
    SYS_RECVMSG = 17
};
enum way {
    PLAIN,
    VECTOR,
    SEND,
    MESSAGE,
    MESSAGES
};
enum {
    FIRST_PART = 5
};

struct iovec {
    const char *base;
    long length;
};

struct message {
    long name[2];
    struct iovec *iovecs;
    long count;
    long control[2];
    long flags;
    long length;
};

static long call(long number, long first, const void *second, long third)
{
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third), "S"(0), "D"(0) : "memory");
    return number;
}

static void move(enum way way, int writes, long socket, const char *bytes, long size)
{
    struct iovec parts[] = {{bytes, FIRST_PART}, {bytes + FIRST_PART, size - FIRST_PART}};
    struct message whole = {.iovecs = parts, .count = 2};
    struct message each[] = {{.iovecs = parts, .count = 1}, {.iovecs = parts + 1, .count = 1}};
    long moved;
    if (way == PLAIN)
        moved = call(writes ? WRITE : READ, socket, bytes, size);
    else if (way == VECTOR)
        moved = call(writes ? WRITEV : READV, socket, parts, 2);
    else if (way == SEND)
        moved = call(SOCKETCALL, writes ? SYS_SEND : SYS_RECV, (long[]){socket, (long)bytes, size, 0}, 0);
    else if (way == MESSAGE)
        moved = call(SOCKETCALL, writes ? SYS_SENDMSG : SYS_RECVMSG, (long[]){socket, (long)&whole, 0}, 0);
    else
        moved = call(writes ? SENDMMSG : RECVMMSG, socket, each, 2) == 2 ? each[0].length + each[1].length : 0;
    if (moved != size)
        call(EXIT, 1, 0, 0);
}

static void exchange(enum way way, const long *pair, const char *request, long size)
{
    static const char response[] = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
    static char received[100];
    move(way, 1, pair[0], request, size);
    move(way, 0, pair[1], received, size);
    move(way, 1, pair[1], response, sizeof(response) - 1);
    move(way, 0, pair[0], received, sizeof(response) - 1);
}

#define REQUEST(way) "GET /" #way " HTTP/1.1\r\n\r\n"
#define EXCHANGE(way) exchange(way, pair, REQUEST(way), sizeof(REQUEST(way)) - 1)

void _start(void)
{
    static long pair[2];
    call(SOCKETCALL, SYS_SOCKETPAIR, (long[]){1, 1, 0, (long)pair}, 0);
    EXCHANGE(PLAIN);
    EXCHANGE(VECTOR);
    EXCHANGE(SEND);
    EXCHANGE(MESSAGE);
    EXCHANGE(MESSAGES);
    call(EXIT, 0, 0, 0);
}
