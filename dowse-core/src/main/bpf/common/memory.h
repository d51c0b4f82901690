// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Copies the target's memory into chunks. The functions are global so that the verifier checks each only once.
#pragma once
#include "common/scratch.h"

struct user_iovec {
    __u64 base;
    __u64 length;
};

struct user_message {
    __u64 name;
    __u32 name_length;
    __u64 iovecs;
    __u64 iovec_count;
    __u64 control;
    __u64 control_length;
    __u32 flags;
};

struct user_counted_message {
    struct user_message message;
    __u32 length;
};

enum {
    MAX_SOCKET_ADDRESS = 128
};

static __always_inline void add_bytes(struct scratch *scratch, __u64 address, __u64 size)
{
    struct chunk *chunk = address && size ? begin_chunk(scratch, address) : NULL;
    if (!chunk)
        return;
    size = at_most(size, CHUNK_DATA);
    end_chunk(scratch, chunk, bpf_probe_read_user(chunk + 1, size, (void *)address) ?: (long)size);
}

__noinline int copy_bytes(struct scratch *scratch, __u64 address, __u64 size)
{
    if (scratch)
        add_bytes(scratch, address, size);
    return 0;
}

// The chunk ends in NUL if the string was whole, and is one byte over the limit if it was not.
__noinline int copy_string(struct scratch *scratch, __u64 address, __u64 limit)
{
    if (!scratch || !address)
        return 0;
    struct chunk *chunk = begin_chunk(scratch, address);
    if (!chunk)
        return 0;
    __u64 room = at_most(limit + 2, CHUNK_DATA);
    long size = bpf_probe_read_user_str(chunk + 1, room, (void *)address);
    end_chunk(scratch, chunk, size == (long)room ? size - 1 : size);
    return 0;
}

static long next_string(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    __u64 slot = scratch->list.next, string = 0;
    copy_bytes(scratch, slot, sizeof(string));
    bpf_probe_read_user(&string, sizeof(string), (void *)slot);
    copy_string(scratch, string, scratch->list.limit);
    scratch->list.next = slot + sizeof(string);
    return !string || scratch->size > RECORD_DATA;
}

__noinline int copy_strings(struct scratch *scratch, __u64 address, __u32 limit)
{
    if (!scratch)
        return 0;
    scratch->list.next = address;
    scratch->list.limit = limit;
    bpf_loop(MAX_STRINGS, next_string, &scratch, 0);
    return 0;
}

static long next_iovec(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct user_iovec iovec;
    if (bpf_probe_read_user(&iovec, sizeof(iovec), (void *)scratch->list.next))
        return true;
    __u64 length = at_most(iovec.length, scratch->list.left);
    // Inlined, since this callback is the deepest function of the syscall hooks, and the verifier allows only eight.
    add_bytes(scratch, iovec.base, at_most(length, scratch->list.limit));
    scratch->list.left -= length;
    scratch->list.next += sizeof(iovec);
    return false;
}

// `total` is how many bytes the buffers hold together.
__noinline int copy_iovecs(struct scratch *scratch, __u64 address, __u64 count, __u64 total, __u32 limit)
{
    if (!scratch)
        return 0;
    count = at_most(count, MAX_IOVECS);
    copy_bytes(scratch, address, count * sizeof(struct user_iovec));
    scratch->list.next = address;
    scratch->list.left = total;
    scratch->list.limit = limit;
    bpf_loop(count, next_iovec, &scratch, 0);
    return 0;
}

// Copies what `count` message headers point to; the headers themselves are copied by the caller.
__noinline int copy_message_parts(struct scratch *scratch, __u64 address, __u64 count, __u64 total, __u32 limit)
{
    for (__u64 i = 0; i < MAX_MESSAGES && i < count; i++) {
        struct user_message message;
        if (bpf_probe_read_user(&message, sizeof(message), (void *)address + i * sizeof(struct user_counted_message)))
            continue;
        copy_bytes(scratch, message.name, at_most(message.name_length, MAX_SOCKET_ADDRESS));
        copy_iovecs(scratch, message.iovecs, message.iovec_count, total, limit);
        copy_bytes(scratch, message.control, at_most(message.control_length, MAX_CONTROL));
    }
    return 0;
}
