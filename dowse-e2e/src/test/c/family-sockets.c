#include "expect.h"
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>

static void tcp(void)
{
    int server = must(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP));
    expect("socket(family: AF_INET, type: SOCK_STREAM|SOCK_CLOEXEC, protocol: IPPROTO_TCP) = %d<TCP:[%lu]>", server,
           inode_of(server));
    must(setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    expect("setsockopt(fd: %d<*>, level: SOL_TCP, optname: TCP_NODELAY, optval: 1, optlen: 4) = 0", server);
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}}, peer;
    must(bind(server, (void *)&address, sizeof(address)));
    expect("bind(fd: %d<*>, umyaddr: {family: AF_INET, addr: 127.0.0.1, port: 0}, addrlen: 16) = 0", server);
    must(getsockname(server, (void *)&address, &(socklen_t){sizeof(address)}));
    int port = ntohs(address.sin_port);
    expect("getsockname(fd: %d<TCP:[127.0.0.1:%d]>, usockaddr: {family: AF_INET, addr: 127.0.0.1, port: %d}, "
           "usockaddr_len: 16) = 0",
           server, port, port);
    must(listen(server, 1));
    int client = must(socket(AF_INET, SOCK_STREAM, 0));
    must(connect(client, (void *)&address, sizeof(address)));
    expect("connect(fd: %d<*>, uservaddr: {family: AF_INET, addr: 127.0.0.1, port: %d}, addrlen: 16) = 0", client,
           port);
    int accepted = must(accept4(server, (void *)&peer, &(socklen_t){sizeof(peer)}, SOCK_NONBLOCK));
    int from = ntohs(peer.sin_port);
    expect("accept4(fd: %d<*>, upeer_sockaddr: {family: AF_INET, addr: 127.0.0.1, port: %d}, upeer_addrlen: 16, "
           "flags: SOCK_NONBLOCK) = %d<TCP:[127.0.0.1:%d->127.0.0.1:%d]>",
           server, from, accepted, port, from);
    must(send(client, "ping", 4, MSG_NOSIGNAL));
    expect("sendto(fd: %d<TCP:[127.0.0.1:%d->127.0.0.1:%d]>, buff: \"ping\", len: 4, flags: MSG_NOSIGNAL, addr: NULL, "
           "addr_len: 0) = 4",
           client, from, port);
    must(getsockopt(client, SOL_SOCKET, SO_TYPE, &(int){0}, &(socklen_t){sizeof(int)}));
    expect("getsockopt(fd: %d<*>, level: SOL_SOCKET, optname: SO_TYPE, optval: 1, optlen: 4) = 0", client);
    must(shutdown(client, SHUT_WR));
    expect("shutdown(fd: %d<*>, how: SHUT_WR) = 0", client);
}

static void local(void)
{
    int fd = must(socket(AF_UNIX, SOCK_DGRAM, 0));
    must(bind(fd, (void *)&(struct sockaddr_un){AF_UNIX, "box.sock"}, sizeof(struct sockaddr_un)));
    expect("bind(fd: %d<*>, umyaddr: {family: AF_UNIX, path: \"box.sock\"}, addrlen: 110) = 0", fd);
    must(fcntl(fd, F_SETFD, FD_CLOEXEC));
    expect("fcntl(fd: %d<UNIX-DGRAM:[%lu,\"box.sock\"]>, cmd: F_SETFD, arg: FD_CLOEXEC) = 0", fd, inode_of(fd));

    // The calls fail before anything is sent: the descriptor is not open.
    connect(999, (void *)&(struct sockaddr_un){AF_UNIX, "\0hidden"}, offsetof(struct sockaddr_un, sun_path) + 7);
    expect("connect(fd: 999, uservaddr: {family: AF_UNIX, abstract: \"hidden\"}, addrlen: 9) = -1 EBADF *");
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(443), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    connect(999, (void *)&six, sizeof(six));
    expect("connect(fd: 999, uservaddr: {family: AF_INET6, addr: ::1, port: 443}, addrlen: 28) = -1 EBADF *");
}

static void messages(void)
{
    int pair[2];
    must(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    unsigned long first = inode_of(pair[0]), second = inode_of(pair[1]);
    expect("socketpair(family: AF_UNIX, type: SOCK_DGRAM, protocol: 0, usockvec: [%d<UNIX-DGRAM:[%lu->%lu]>, "
           "%d<UNIX-DGRAM:[%lu->%lu]>]) = 0",
           pair[0], first, second, pair[1], second, first);
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    *(int *)CMSG_DATA(&control.header) = 2;
    struct iovec data = {"datagram", 8};
    struct msghdr message = {NULL, 0, &data, 1, &control, sizeof(control), 0};
    must(sendmsg(pair[0], &message, 0));
    expect("sendmsg(fd: %d<*>, msg: {msg_name: NULL, msg_iov: [{iov_base: \"datagram\", iov_len: 8}], msg_control: "
           "[{cmsg_level: SOL_SOCKET, cmsg_type: SCM_RIGHTS, cmsg_data: [2]}]}, flags: 0) = 8",
           pair[0]);
    char buffer[16];
    data = (struct iovec){buffer, 4};
    must(recvmsg(pair[1], &message, 0));
    expect("recvmsg(fd: %d<*>, msg: {msg_name: NULL, msg_iov: [{iov_base: \"data\", iov_len: 4}], msg_control: "
           "[{cmsg_level: SOL_SOCKET, cmsg_type: SCM_RIGHTS, cmsg_data: [%d]}], msg_flags: MSG_TRUNC}, flags: 0) = 4",
           pair[1], *(int *)CMSG_DATA(&control.header));

    struct iovec parts[] = {{"one", 3}, {"three", 5}};
    struct mmsghdr many[] = {{{.msg_iov = parts, .msg_iovlen = 1}, 0}, {{.msg_iov = parts + 1, .msg_iovlen = 1}, 0}};
    must(sendmmsg(pair[0], many, 2, 0));
    expect("sendmmsg(fd: %d<*>, mmsg: [{msg_hdr: {msg_name: NULL, msg_iov: [{iov_base: \"one\", iov_len: 3}], *}}, "
           "{msg_hdr: {msg_name: NULL, msg_iov: [{iov_base: \"three\", iov_len: 5}], *}}], vlen: 2, flags: 0) = 2",
           pair[0]);
    must(recv(pair[1], buffer, 2, MSG_TRUNC));
    expect("recvfrom(fd: %d<*>, ubuf: \"on\"..., size: 2, flags: MSG_TRUNC, addr: NULL, addr_len: NULL) = 3", pair[1]);
    parts[0] = (struct iovec){buffer, sizeof(buffer)};
    must(recvmmsg(pair[1], many, 1, MSG_DONTWAIT, NULL));
    expect("recvmmsg(fd: %d<*>, mmsg: [{msg_hdr: {*[{iov_base: \"three\", iov_len: 16}], *}, msg_len: 5}], vlen: 1, "
           "flags: MSG_DONTWAIT, timeout: NULL) = 1",
           pair[1]);
}

// What a buffer held before must not pass for what the call has put there.
static void untransferred(void)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(place);
    int server = must(socket(AF_INET, SOCK_STREAM, 0)), client = must(socket(AF_INET, SOCK_STREAM, 0));
    must(bind(server, (void *)&place, size));
    must(listen(server, 1));
    must(getsockname(server, (void *)&place, &size));
    must(connect(client, (void *)&place, size));
    int accepted = must(accept(server, NULL, NULL));
    must(send(client, "discarded", 9, 0));
    char buffer[16] = "stale";
    must(recv(accepted, buffer, 4, MSG_TRUNC));
    expect("recvfrom(fd: %d<TCP:*>, ubuf: %p, size: 4, flags: MSG_TRUNC, addr: NULL, addr_len: NULL) = 4", accepted,
           buffer);
    struct iovec part = {buffer, 5};
    must(recvmsg(accepted, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, MSG_TRUNC));
    expect("recvmsg(fd: %d<TCP:*>, msg: {*[{iov_base: \"\", iov_len: 5}], *}, flags: MSG_TRUNC) = 5", accepted);

    struct sockaddr_un name = {AF_UNIX, ""}, sender = {AF_UNIX, "stale stale stale"};
    size = offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(name.sun_path + 1, "one%ctwo%d", 0, getpid());
    int own = must(socket(AF_UNIX, SOCK_DGRAM, 0));
    must(bind(own, (void *)&name, size));
    must(sendto(own, "x", 1, 0, (void *)&name, size));
    must(recvmsg(own, &(struct msghdr){.msg_name = &sender, .msg_namelen = 5, .msg_iov = &part, .msg_iovlen = 1}, 0));
    expect("recvmsg(fd: %d<UNIX-DGRAM:[*,@\"one\\x00two%d\"]>, msg: {msg_name: {family: AF_UNIX, abstract: \"on\"...}, "
           "*) = 1",
           own, getpid());
}

int main(void)
{
    tcp();
    local();
    messages();
    untransferred();
    return 0;
}
