// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Sends what a syscall or a TLS library has just read or written.
#pragma once
#include "common/contexts.h"
#include "common/goroutine_ids.h"
#include "common/memory.h"
#include "sources/sockets/bodies.h"
#include "sources/sockets/connections.h"
#include "sources/uprobes/inside.h"

enum {
    SMALL_TRANSFER = 2048, // no more than this is copied whole, which is safe from any mistake about a body
    MOST_COPIED = 4 << 20, // of one transfer; a hook runs with preemption off
    MOST_RECORDS = MOST_COPIED / RECORD_DATA + 2,
    MOST_RUNS = 8192,
    LONGEST_QUESTION = 272, // DNS's header, a name, its type and its class
    EARLY_BYTES = 65536,    // a connection that goes over to TLS does so before this
};

static __always_inline struct transfer *transfer_in(struct scratch *scratch)
{
    return RECORD_IN(scratch, struct transfer);
}

// Takes a scratch buffer, and starts a transfer in it. The caller then gives it its buffers.
static __always_inline struct scratch *begin_transfer(__u64 address, __u64 owner, struct ids ids, __u32 flags)
{
    struct scratch *scratch = take_scratch();
    if (!scratch)
        return NULL;
    struct copying *copying = &scratch->copying;
    struct transfer *record = transfer_in(scratch);
    copying->of = (struct connection_key){address, owner};
    copying->socket = copying->peer = copying->address = copying->left = copying->vectors = copying->total = 0;
    fill_header(&record->header, RECORD_TRANSFER, current, ids);
    record->header.time = bpf_ktime_get_ns();
    record->stack_key = record->stack_thread = 0;
    record->flags = flags;
    return scratch;
}

// Goes on to the next of a vector's buffers. False if there is none.
static __always_inline bool next_buffer(struct copying *copying)
{
    struct user_iovec iovec = {};
    bool compat = copying->is_compat;
    // A 32-bit program's address and length together take the room of the first field.
    __u32 size = compat ? sizeof(iovec.base) : sizeof(iovec);
    if (!copying->vectors || bpf_probe_read_user(&iovec, size, (void *)copying->vector))
        return false;
    copying->vector += size;
    copying->vectors--;
    copying->address = compat ? (__u32)iovec.base : iovec.base;
    copying->left = at_most(compat ? iovec.base >> 32 : iovec.length, copying->total);
    return true;
}

static long copy_next_run(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct copying *copying = &scratch->copying;
    if (!copying->total || scratch->size > RECORD_DATA)
        return true;
    if (!copying->left)
        return !next_buffer(copying);
    long run = next_run_of(scratch);
    __u64 size = run < 0 ? -run : run;
    struct chunk *chunk = run > 0 && copying->budget >= size ? begin_chunk(scratch, copying->flow.offset) : NULL;
    if (chunk) {
        __u64 copied = at_most(size, CHUNK_DATA);
        end_chunk(scratch, chunk, bpf_probe_read_user(chunk + 1, copied, (void *)copying->address) ?: (long)copied);
        copying->budget -= size;
    }
    copying->address += size;
    copying->left -= size;
    copying->total -= size;
    copying->flow.offset += size;
    return false;
}

// Counts bytes that are not looked at.
static __always_inline void pass_bytes(struct flow *flow, __u64 size)
{
    flow->offset += size;
    if (size <= flow->unwanted && !flow->wanted)
        flow->unwanted -= size;
    else if (size)
        flow->unwanted = flow->wanted = flow->framing = 0;
}

// The header of a record of TLS, with a handshake or with data.
static __always_inline bool is_tls(__u64 start)
{
    return (start & 0xf8fffe) == 0x000316;
}

// The header of a standard query of DNS, or of its answer, with one question.
static __always_inline bool is_dns(__u64 start)
{
    return (start & 0xffff00780000) == 0x010000000000;
}

// Decides by a transfer's first bytes how it is copied. False if it is not to be sent.
__noinline int look_at_start(struct scratch *scratch, struct connection *connection)
{
    if (!scratch || !connection)
        return false;
    struct copying *copying = &scratch->copying;
    struct flow *flow = &copying->flow;
    __u64 start = 0;
    if (!copying->left)
        next_buffer(copying);
    bpf_probe_read_user(&start, at_most(copying->left, sizeof(start)), (void *)copying->address);
    if (connection->kind == CONNECTION_DATAGRAMS) {
        copying->left = at_most(copying->left, LONGEST_QUESTION);
        copying->vectors = 0;
        return is_dns(start);
    }
    bool writes = transfer_in(scratch)->flags & TRANSFER_WRITTEN;
    // Whether a response has a body depends on its request, so a new request puts that in doubt.
    if (flow->is_response && connection->has_written != writes)
        flow->unwanted = flow->wanted = flow->framing = flow->is_response = 0;
    if (copying->socket && flow->offset < EARLY_BYTES && !flow->unwanted && !flow->framing && is_tls(start)) {
        connection->kind = CONNECTION_CIPHER;
    } else if (start == TEXT8('P', 'R', 'I', ' ', '*', ' ', 'H', 'T') && !flow->unwanted) {
        struct flow *other = writes ? &connection->flows[0] : &connection->flows[1];
        flow->wanted = HTTP2_PREFACE;
        flow->framing = FRAMING_FRAMES;
        // A server's frames so far were written whole, but a client may have read half of one.
        if (!writes || !other->offset)
            other->framing = FRAMING_FRAMES, other->is_response = false;
    } else {
        look_at_head(scratch, start);
        look_at_values(scratch, start);
    }
    return true;
}

// Finds the bytes that have passed unseen, as by io_uring or a thread that is not traced. A FIN counts as a byte too.
static __always_inline void follow_sequence(struct copying *copying, bool writes)
{
    struct tcp_sock *sock = (struct tcp_sock *)copying->of.address;
    __u32 sequence = writes ? READ(sock, write_seq) : READ(sock, copied_seq);
    __s32 unseen = sequence - copying->flow.sequence - copying->total;
    if (copying->flow.offset && unseen > 1)
        pass_bytes(&copying->flow, unseen);
    copying->flow.sequence = sequence;
}

// Adds the chunks that name a transfer's peer.
static __always_inline void name_peer(struct scratch *scratch, struct connection *connection)
{
    struct copying *copying = &scratch->copying;
    scratch->kind = CHUNK_DESCRIPTOR;
    if (copying->socket && !connection->is_described)
        describe_socket(scratch, NULL, 0, copying->socket, copying->of.owner);
    scratch->kind = CHUNK_EXIT;
    if (connection->kind == CONNECTION_DATAGRAMS)
        copy_bytes(scratch, copying->peer, 32);
    scratch->kind = CHUNK_ENTRY;
}

// Fills in what a transfer's records share. False if it has none.
__noinline int prepare_transfer(struct scratch *scratch, struct connection *connection)
{
    if (!scratch || !connection)
        return false;
    struct copying *copying = &scratch->copying;
    struct transfer *record = transfer_in(scratch);
    bool writes = record->flags & TRANSFER_WRITTEN, is_under_way = ONCE(connection->is_writing);
    copying->is_small = copying->total <= SMALL_TRANSFER;
    copying->budget = MOST_COPIED;
    if (copying->total && connection->is_tcp)
        follow_sequence(copying, writes);
    record->turn = turn_of(connection, writes);
    if (is_dismissed(connection, record->turn) ||
        (copying->total && connection->kind != CONNECTION_CIPHER && !look_at_start(scratch, connection)))
        return false;
    if (connection->kind == CONNECTION_CIPHER)
        copying->left = copying->vectors = 0;
    record->flags |= (connection->kind == CONNECTION_CIPHER ? TRANSFER_CIPHER : 0) |
                     (connection->kind == CONNECTION_DATAGRAMS ? TRANSFER_DATAGRAM : 0);
    record->connection = connection->id;
    record->other_offset = writes ? connection->flows[0].offset : connection->flows[1].offset;
    record->write = writes || is_under_way ? connection->writes : 0;
    record->began = writes && is_under_way ? connection->write_began : record->header.time;
    record->ended = writes && is_under_way ? end_of_write(connection, record->header.time) : record->header.time;
    record->goroutine_id = own_goroutine_id(current);
    if (is_not_inside())
        record->flags |= TRANSFER_OUTSIDE;
    name_peer(scratch, connection);
    return true;
}

// Sends the next record of a transfer. False if it did not fit.
__noinline int send_next_part(struct scratch *scratch)
{
    if (!scratch)
        return false;
    struct copying *copying = &scratch->copying;
    struct transfer *record = transfer_in(scratch);
    record->offset = copying->flow.offset;
    struct scratch *context = scratch;
    bpf_loop(MOST_RUNS, copy_next_run, &context, 0);
    if (scratch->size <= RECORD_DATA) {
        pass_bytes(&copying->flow, copying->total);
        copying->total = 0;
    }
    record->size = copying->flow.offset - record->offset;
    record->flags = (record->flags & ~TRANSFER_CONTINUES) | (copying->total ? TRANSFER_CONTINUES : 0);
    bool sent = send_event_of(own_task(), &record->header, sizeof(*record) + used(scratch));
    scratch->size = 0;
    return sent;
}

// Sends the transfer in a scratch buffer, and gives the buffer back.
static __always_inline void send_transfer(struct scratch *scratch, struct connection *connection)
{
    struct copying *copying = &scratch->copying;
    bool writes = transfer_in(scratch)->flags & TRANSFER_WRITTEN, has_bytes = copying->total;
    struct flow *flow = writes ? &connection->flows[1] : &connection->flows[0];
    copying->flow = *flow;
    if (prepare_transfer(scratch, connection) && send_next_part(scratch)) {
        connection->is_described = true;
        for (int i = 0; i < MOST_RECORDS && copying->total && send_next_part(scratch); i++)
            continue;
    }
    pass_bytes(&copying->flow, copying->total);
    if (has_bytes) {
        *flow = copying->flow;
        connection->turn = turn_of(connection, writes);
        connection->has_written = writes;
    }
    if (writes)
        ONCE(connection->is_writing) = false;
    GIVE_BACK(scratch);
}

// Counts a transfer for which there is no scratch buffer.
static __always_inline void lose_transfer(struct connection *connection, bool writes, __u64 size)
{
    count_loss(LOSS_BUSY);
    if (!connection->is_tcp)
        pass_bytes(writes ? &connection->flows[1] : &connection->flows[0], size);
    if (writes)
        ONCE(connection->is_writing) = false;
}

// Tells the tracer that a connection has ended, and forgets it. The record is built in a scratch buffer because the
// return of a TLS write gets here five calls deep, with too little stack left on older kernels.
__noinline int close_connection(__u64 address, __u64 owner)
{
    struct connection *connection = find_connection(address, owner);
    if (!connection)
        return 0;
    __u64 id = connection->id;
    bool is_known = connection->is_described;
    remove_connection(address, owner);
    if (!is_known)
        return 0;
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return 0;
    }
    struct transfer *record = transfer_in(scratch);
    __builtin_memset(record, 0, sizeof(*record));
    fill_header(&record->header, RECORD_TRANSFER, current, visible_ids(current));
    record->header.time = record->began = record->ended = bpf_ktime_get_ns();
    record->connection = id;
    record->flags = TRANSFER_CLOSED;
    send_event(&record->header, sizeof(*record));
    GIVE_BACK(scratch);
    return 0;
}
