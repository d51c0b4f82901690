// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Keeps the descriptors that a process has got, each with what it referred to. A closed one keeps its entry, by which
// the tracer tells it from one that no syscall gave.
#pragma once
#include "common/files.h"
#include "common/memory.h"

enum {
    MOST_GIVEN_STEPS = 1 << 16
};

struct user_control_header {
    __u64 length;
    int level;
    int type;
};

MAP(held_descriptors, HASH, struct holding_key, struct held_descriptor, 1, BPF_F_NO_PREALLOC);

struct held_descriptor no_descriptor;

// Keeps a descriptor, as taken by what `given` of the scratch buffer says.
__noinline int hold_descriptor(struct scratch *scratch, struct thread *thread, __u32 fd)
{
    if (!scratch || !thread)
        return 0;
    struct holding_key key = {fd, thread->ids.pid, 0};
    struct held_descriptor *held = bpf_map_lookup_elem(&held_descriptors, &key);
    if (!held) {
        bpf_map_update_elem(&held_descriptors, &key, &no_descriptor, BPF_NOEXIST);
        held = bpf_map_lookup_elem(&held_descriptors, &key);
    }
    if (!held) {
        count_loss(LOSS_HOLDINGS_FULL);
        return 0;
    }
    scratch->size = 0;
    scratch->kind = CHUNK_NEW_DESCRIPTOR;
    describe_descriptor(scratch, thread, fd);
    struct chunk *chunk = (struct chunk *)scratch->data;
    if (scratch->size > HELD_DESCRIPTION) {
        chunk->size = HELD_DESCRIPTION - sizeof(*chunk);
        ((struct description *)(chunk + 1))->cut = true;
    }
    bpf_probe_read_kernel(held->data, at_most(scratch->size, HELD_DESCRIPTION), scratch->data);
    held->peer_size = 0;
    held->taking = scratch->given.taking;
    return 0;
}

struct receiver {
    struct scratch *scratch;
    struct thread *thread;
};

// Keeps the next descriptor that a syscall has left in the target's memory, or moves on towards it. It stops ahead of
// one while there is no stack, since most messages bring none.
static long next_given(__u32 index, struct receiver *receiver)
{
    struct scratch *scratch = receiver->scratch;
    struct given *given = &scratch->given;
    union {
        __u32 fd;
        struct user_control_header header;
        struct user_message message;
    } read;
    if (given->count) {
        if (!given->taking.stack)
            return true;
        if (!bpf_probe_read_user(&read.fd, sizeof(read.fd), (void *)given->next))
            hold_descriptor(scratch, receiver->thread, read.fd);
        given->next += sizeof(read.fd);
        given->count--;
    } else if (given->control + sizeof(read.header) <= given->control_end) {
        bpf_probe_read_user(&read.header, sizeof(read.header), (void *)given->control);
        if (read.header.length < sizeof(read.header) || read.header.length > given->control_end - given->control) {
            given->control_end = 0;
            return false;
        }
        if (read.header.level == SOL_SOCKET && (read.header.type == SCM_RIGHTS || read.header.type == SCM_PIDFD))
            given->count = (read.header.length - sizeof(read.header)) / sizeof(read.fd);
        given->next = given->control + sizeof(read.header);
        given->control += (read.header.length + sizeof(__u64) - 1) & -sizeof(__u64);
    } else if (given->messages) {
        bpf_probe_read_user(&read.message, sizeof(read.message), (void *)given->message);
        given->control = read.message.control;
        given->control_end = read.message.control + read.message.control_length;
        given->message += sizeof(struct user_counted_message);
        given->messages--;
    } else {
        return true;
    }
    return false;
}

// Goes through `given` of the scratch buffer. True if it has stopped for want of a stack.
__noinline int hold_given(struct scratch *scratch, struct thread *thread)
{
    if (!scratch || !thread)
        return false;
    struct receiver receiver = {scratch, thread};
    bpf_loop(MOST_GIVEN_STEPS, next_given, &receiver, 0);
    return scratch->given.count != 0;
}

// The address is kept apart from the description, since a socket that has failed to connect no longer has it.
static __always_inline void note_peer(__u32 pid, __u32 fd, __u64 address, __u64 size)
{
    struct holding_key key = {fd, pid, 0};
    struct held_descriptor *held = bpf_map_lookup_elem(&held_descriptors, &key);
    size = at_most((__u32)size, HELD_DESCRIPTION - HELD_PEER_OFFSET);
    if (held && ((struct description *)(held->data + sizeof(struct chunk)))->kind == DESCRIBES_SOCKET)
        held->peer_size = bpf_probe_read_user(held->data + HELD_PEER_OFFSET, size, (void *)address) ? 0 : size;
}

static long next_closed(__u32 index, struct holding_key *first)
{
    struct holding_key key = {first->number + index, first->pid, 0};
    struct held_descriptor *held = bpf_map_lookup_elem(&held_descriptors, &key);
    if (held)
        held->taking.time = 0;
    return false;
}

// This is done as the syscall begins, before another thread can get one of the numbers.
__noinline int close_descriptors(__u32 pid, __u32 first, __u32 last)
{
    struct holding_key key = {first, pid, 0};
    __u64 end = at_most(last + 1ul, current->files->fdt->max_fds);
    if (first < end && bpf_loop(end - first, next_closed, &key, 0) < 0)
        count_loss(LOSS_NO_RELEASE);
    return 0;
}
