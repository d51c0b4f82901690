// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What is kept for each socket and each TLS session. A socket is known by the kernel's own object, so no dup, fork or
// reuse of a descriptor has to be seen.
#pragma once
#include "common/files.h"
#include "common/flows.h"

enum connection_kind {
    CONNECTION_STREAM,
    CONNECTION_DATAGRAMS,
    CONNECTION_CIPHER,
    CONNECTION_DISMISSED,
};

struct connection {
    __u64 id;
    __u64 write_began;
    __u32 writes;
    __u32 sleeps;      // how often the writing thread had blocked as its write began
    __u32 preemptions; // how often it had been preempted by then
    __u32 is_freed;    // a session has been freed while a write was under way
    __u16 turn;
    __u8 kind;
    bool is_tcp;
    bool is_described;
    bool is_writing;
    bool has_written; // the last bytes were written, and not read
    struct flow flows[2];
};

MAP(connections, LRU_HASH, struct connection_key, struct connection, 1, 0);
static const struct connection new_connection;

static __always_inline struct connection *find_connection(__u64 address, __u64 owner)
{
    struct connection_key key = {address, owner};
    return bpf_map_lookup_elem(&connections, &key);
}

__noinline int add_connection(__u64 address, __u64 owner, __u32 kind, __u32 is_tcp)
{
    struct connection_key key = {address, owner};
    bpf_map_update_elem(&connections, &key, &new_connection, BPF_NOEXIST);
    struct connection *connection = bpf_map_lookup_elem(&connections, &key);
    // Two threads can add one connection at once, and each has to find its id afterwards.
    if (connection &&
        !__sync_val_compare_and_swap(&connection->id, 0, __sync_fetch_and_add(&shared.connections, 1) + 1)) {
        connection->kind = kind;
        connection->is_tcp = is_tcp;
    }
    return 0;
}

static __always_inline void remove_connection(__u64 address, __u64 owner)
{
    struct connection_key key = {address, owner};
    bpf_map_delete_elem(&connections, &key);
}

static __always_inline __u16 turn_of(const struct connection *connection, bool writes)
{
    return (connection->turn + (connection->has_written != writes)) % EVERY_TURN;
}

// Whether the tracer has no use for the bytes of a connection's turn.
static __always_inline bool is_dismissed(struct connection *connection, __u16 turn)
{
    __u64 dismissal = ONCE(shared.dismissed[connection->id % DISMISSALS]);
    if (dismissal == (connection->id << TURN_BITS | EVERY_TURN))
        connection->kind = CONNECTION_DISMISSED;
    return connection->kind == CONNECTION_DISMISSED || dismissal == (connection->id << TURN_BITS | turn);
}

// The answer to a write can be read by another thread before the write has returned. So a read says which write is
// under way, and the tracer waits for that.
static __always_inline void begin_write(struct connection *connection, __u64 now)
{
    struct task_struct *task = current;
    connection->write_began = now;
    connection->sleeps = task->nvcsw;
    connection->preemptions = task->nivcsw;
    connection->writes++;
    barrier();
    ONCE(connection->is_writing) = true;
}

// A write wakes its reader, which often takes the writer's CPU. The bytes had gone by then, so unless the write has
// blocked, the time until it got the CPU back is not counted.
static __always_inline __u64 end_of_write(const struct connection *connection, __u64 now)
{
    struct task_struct *task = current;
    bool was_only_preempted =
        connection->sleeps == (__u32)task->nvcsw && connection->preemptions != (__u32)task->nivcsw;
    return was_only_preempted ? connection->write_began : now;
}
