// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The plaintext of TLS sessions, from the functions that read and write it. A session is a connection of its own, and
// the tracer finds its socket.
#pragma once
#include "sources/sockets/transfers.h"
#include "sources/uprobes/blocks.h"

#define READS_TLS (!IS_SCRIPT && settings.reads_tls)

static __always_inline bool writes_plaintext(enum tls_role role)
{
    return role == TLS_WRITE || role == TLS_GO_WRITE;
}

static __always_inline struct connection *need_session(__u64 session, __u32 tgid)
{
    if (!find_connection(session, tgid))
        add_connection(session, tgid, CONNECTION_STREAM, false);
    return find_connection(session, tgid);
}

// Takes the return of a function that reads or writes plaintext. A buffer at 0 stands for a file.
__noinline int end_tls_call(struct workspace *work, __u32 role)
{
    if (!work)
        return 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
    bool is_go = role == TLS_GO_READ || role == TLS_GO_WRITE, writes = writes_plaintext(role);
    __u64 session = last_number(work, is_go ? 1 : 2), buffer = last_number(work, is_go ? 0 : 1);
    __s64 of_go = go_result(regs);
    // Older verifiers refuse one load that can be from the registers or from the workspace.
    barrier_var(of_go);
    __s64 size = !work->has_result ? 0 : is_go ? of_go : last_number(work, 0);
    // A goroutine that was waiting in Read before the trace began has no entry, so its arguments are read where the
    // function has saved them.
    if (role == TLS_GO_READ) {
        session = user_word(go_saved_argument(regs, 0));
        buffer = user_word(go_saved_argument(regs, 1));
    }
    size = size < 0 ? 0 : size;
    struct connection *connection = size || writes ? need_session(session, work->tgid) : NULL;
    if (!connection)
        return 0;
    struct scratch *scratch = begin_transfer(session, work->tgid, (struct ids){work->header.pid, work->header.tid},
                                             TRANSFER_PLAINTEXT | (writes ? TRANSFER_WRITTEN : 0));
    if (!scratch) {
        lose_transfer(connection, writes, size);
        return 0;
    }
    if (writes && work->span.flags & SPAN_STACKED) {
        transfer_in(scratch)->stack_key = work->span.result;
        transfer_in(scratch)->stack_thread = call_of(&work->span)->group;
    }
    scratch->copying.address = buffer;
    scratch->copying.left = buffer ? size : 0;
    scratch->copying.total = size;
    send_transfer(scratch, connection);
    if (writes && __sync_lock_test_and_set(&connection->is_freed, false))
        close_connection(session, work->tgid);
    return 0;
}

// In Go a session can be closed between the last bytes of a write and its return. That write then ends the session.
static __always_inline void free_session(__u64 session, __u32 tgid)
{
    struct connection *connection = find_connection(session, tgid);
    if (!connection)
        return;
    __sync_lock_test_and_set(&connection->is_freed, true);
    if (!ONCE(connection->is_writing))
        close_connection(session, tgid);
}

// Takes a hit on one of the functions, and says whether its call is to be kept.
__noinline int begin_tls_call(struct workspace *work, __u32 role)
{
    if (!work)
        return false;
    if (role == TLS_FREE)
        free_session(last_number(work, 0), work->tgid);
    struct connection *connection = writes_plaintext(role) ? need_session(last_number(work, 1), work->tgid) : NULL;
    if (connection)
        begin_write(connection, work->header.time);
    // A goroutine can return on another thread than the one that its stack was sent for.
    call_of(&work->span)->group = work->header.tid;
    return role != TLS_FREE;
}
