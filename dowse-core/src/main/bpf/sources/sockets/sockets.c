// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The syscalls that move a socket's bytes. They are taken on exit, when it is known how many have moved.
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"
#include "sources/sockets/calls.h"
#include "sources/sockets/transfers.h"
#include "stack/stacks.h"

enum {
    MOST_MESSAGES = 1024,
    // These leave a stream's bytes where they are: MSG_OOB, MSG_PEEK and MSG_ERRQUEUE.
    NOT_CONSUMING = 0x2003,
    SHUT_RD = 0,
};

struct open_socket {
    struct socket *socket;
    __u64 sock;
    __u64 inode;
};

static __always_inline bool is_socket(struct file *file, struct open_socket *found)
{
    struct inode *inode = file ? READ(file, f_inode) : NULL;
    if (!inode || (READ(inode, i_mode) & S_IFMT) != S_IFSOCK)
        return false;
    found->socket = READ(file, private_data);
    found->sock = (__u64)READ(found->socket, sk);
    found->inode = READ(inode, i_ino);
    return found->sock;
}

// Finds or adds a socket's connection. Null if no protocol that is read goes over such a socket.
static __always_inline struct connection *connection_of(const struct open_socket *found)
{
    struct connection *connection = find_connection(found->sock, found->inode);
    if (connection)
        return connection;
    struct sock *sock = (struct sock *)found->sock;
    __u16 family = READ(sock, __sk_common.skc_family), type = READ(sock, sk_type), protocol = READ(sock, sk_protocol);
    bool is_internet = family == AF_INET || family == AF_INET6;
    if (type == SOCK_STREAM ? !is_internet && family != AF_UNIX : !is_internet || protocol != IPPROTO_UDP)
        return NULL;
    add_connection(found->sock, found->inode, type == SOCK_STREAM ? CONNECTION_STREAM : CONNECTION_DATAGRAMS,
                   is_internet && protocol == IPPROTO_TCP);
    return find_connection(found->sock, found->inode);
}

static __always_inline bool is_last_reference(struct file *file)
{
    struct file___before_6_13 *old = (void *)file;
    // The newer count is one less than the number of references.
    return bpf_core_field_exists(old->f_count) ? READ(old, f_count.counter) == 1 : !READ(file, f_ref.refcnt.counter);
}

PREEMPTIBLE_HOOK("sys_enter", socket_entry)
{
    struct task_struct *task = current;
    const struct pt_regs *regs = syscall_registers(context, is_raw);
    bool compat = in_compat_syscall(task);
    __u32 call = socket_call_of(regs, compat);
    if ((call != SOCKET_CLOSE && call != SOCKET_MULTIPLEXED && !(call & SOCKET_WRITES)) || !in_scope(task))
        return;
    __u64 args[ARGUMENTS];
    call = take_arguments(regs, compat, call, args);
    struct file *file = call == SOCKET_CLOSE || call & SOCKET_WRITES ? file_of(task, args[0]) : NULL;
    struct open_socket found;
    if (!is_socket(file, &found))
        return;
    if (call == SOCKET_CLOSE) {
        if (is_last_reference(file))
            close_connection(found.sock, found.inode);
        return;
    }
    struct connection *connection = connection_of(&found);
    if (connection)
        begin_write(connection, bpf_ktime_get_ns());
}

// One syscall on a socket, which is several transfers if it has several messages.
struct socket_use {
    struct open_socket found;
    struct ids ids;
    __u64 args[ARGUMENTS];
    __u64 size;
    __u64 stack_key;
    __u32 call;
    __u16 flags;
    bool is_compat;
};

__noinline int send_use(const struct socket_use *use, __u64 index)
{
    struct connection *connection = use ? find_connection(use->found.sock, use->found.inode) : NULL;
    if (!connection)
        return 0;
    struct scratch *scratch = begin_transfer(use->found.sock, use->found.inode, use->ids, use->flags);
    if (!scratch) {
        lose_transfer(connection, use->flags & TRANSFER_WRITTEN, use->size);
        return 0;
    }
    transfer_in(scratch)->stack_key = use->stack_key;
    scratch->copying.socket = (__u64)use->found.socket;
    scratch->copying.total = use->size;
    scratch->copying.is_compat = use->is_compat;
    locate_bytes(&scratch->copying, use->call, use->args, index);
    send_transfer(scratch, connection);
    return 0;
}

static long send_next_message(__u32 index, struct socket_use *use)
{
    send_use(use, index);
    return false;
}

// Works out what a syscall has done to its socket. False if that is nothing.
static __always_inline bool interpret_call(struct socket_use *use, long result)
{
    bool writes = use->flags & TRANSFER_WRITTEN;
    use->size = result > 0 ? result : 0;
    if (use->call == SOCKET_SHUTDOWN) {
        use->flags = TRANSFER_WRITTEN | TRANSFER_ENDED;
        return !result && (__u32)use->args[1] != SHUT_RD;
    }
    // Even a write that has failed is sent, since a read may be waiting for it.
    if (writes)
        return true;
    bool has_flags = use->call >= SOCKET_ADDRESSED && use->call <= SOCKET_MESSAGES && use->call != SOCKET_VECTOR;
    __u64 options = !has_flags ? 0 : use->call == SOCKET_MESSAGE ? use->args[2] : use->args[3];
    if (options & NOT_CONSUMING)
        return false;
    bool asks_for_nothing = use->call <= SOCKET_ADDRESSED && !use->args[2];
    if ((!result && !asks_for_nothing) || result == -ECONNRESET)
        use->flags |= TRANSFER_ENDED;
    return use->size || use->flags & TRANSFER_ENDED;
}

// Whether a write can begin a request, so that its stack is worth taking.
static __always_inline bool may_be_request(const struct connection *connection, const struct socket_use *use)
{
    const struct flow *flow = &connection->flows[1];
    return use->flags & TRANSFER_WRITTEN && use->size && connection->kind <= CONNECTION_DATAGRAMS &&
           !flow->is_response && !flow->unwanted;
}

PREEMPTIBLE_HOOK("sys_exit", socket_exit)
{
    struct task_struct *task = current;
    const struct pt_regs *regs = syscall_registers(context, is_raw);
    bool compat = in_compat_syscall(task);
    __u32 call = socket_call_of(regs, compat);
    if (call == SOCKET_NONE || call == SOCKET_CLOSE || !in_scope(task))
        return;
    struct socket_use use = {.is_compat = compat};
    call = take_arguments(regs, compat, call, use.args);
    if (call == SOCKET_NONE)
        return;
    use.call = call & ~SOCKET_WRITES;
    use.flags = call & SOCKET_WRITES ? TRANSFER_WRITTEN : 0;
    if (!is_socket(file_of(task, use.args[0]), &use.found)) {
        // One end of a splice is a pipe, and its third argument is where the bytes go.
        if (call != SOCKET_SPLICE || !is_socket(file_of(task, use.args[2]), &use.found))
            return;
        use.flags = TRANSFER_WRITTEN;
    }
    struct connection *connection = interpret_call(&use, syscall_result(regs)) ? connection_of(&use.found) : NULL;
    struct thread *thread = connection ? need_thread(task) : NULL;
    if (!thread)
        return;
    use.ids = thread->ids;
    if (events_have_stacks() && may_be_request(connection, &use)) {
        use.stack_key = bpf_ktime_get_ns();
        take_stack(context, use.ids, use.stack_key);
    }
    if (settings.inside_requests && may_run_go(task))
        follow_parks(running_goroutine(task, false));
    if (use.call == SOCKET_MESSAGES && use.size)
        bpf_loop(at_most(use.size, MOST_MESSAGES), send_next_message, &use, 0);
    else
        send_use(&use, 0);
}

// The operations of io_uring that move bytes: READV, WRITEV, READ_FIXED, WRITE_FIXED, SENDMSG, RECVMSG, READ, WRITE,
// SEND, RECV, SEND_ZC and SENDMSG_ZC.
static const __u64 MOVING_OPERATIONS = 0x36ul | 3ul << 9 | 3ul << 22 | 3ul << 26 | 3ul << 47;

// io_uring's bytes are not followed. This only tells the tracer of each connection that has some.
PROGRAM("tp_btf/io_uring_complete", ring_completion, __u64)
{
    struct io_kiocb *request = (struct io_kiocb *)context[1];
    struct task_struct *task = current;
    struct open_socket found;
    if (!request || !in_scope(task) || !(MOVING_OPERATIONS >> at_most(READ(request, opcode), 63) & 1) ||
        !is_socket(READ(request, file), &found))
        return 0;
    struct connection *connection = connection_of(&found);
    if (!connection || connection->kind != CONNECTION_STREAM)
        return 0;
    struct scratch *scratch = begin_transfer(found.sock, found.inode, visible_ids(task), TRANSFER_IO_URING);
    if (scratch) {
        scratch->copying.socket = (__u64)found.socket;
        send_transfer(scratch, connection);
        connection->kind = CONNECTION_DISMISSED;
    }
    return 0;
}
