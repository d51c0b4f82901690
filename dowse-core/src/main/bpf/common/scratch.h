// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Room to build a record that is followed by chunks.
#pragma once
#include "common/flows.h"
#include "common/pools.h"

// A range that is being taken out of the held mappings.
struct cut {
    struct holding_key cell; // the one that is looked at next
    __u64 region_end;        // the cell at which to ask again whether any are in use
    __u64 from;
    __u64 to;
    __u64 taken_before;
    struct held_mapping rest;
    __u32 regions;
    bool has_lock;
    bool is_done;
};

// The descriptors that a syscall has left in memory: in a row, then in control data, then in that of more messages.
struct given {
    struct taking taking;
    __u64 next;
    __u64 count;
    __u64 control;
    __u64 control_end;
    __u64 message;
    __u64 messages;
};

// Loops keep their state here and not on the stack, where the verifier would try to follow every value it takes.
struct scratch {
    __u32 taken;
    __u32 index;
    __u32 size; // the size of the chunks so far
    __u8 kind;  // the kind of the chunks being added
    bool faulted;
    __u64 now;
    struct {
        __u64 next;
        __u64 left;
        __u32 limit;
    } list;
    struct {
        struct dentry *dentry;
        struct vfsmount *mount;
        struct dentry *root;
        struct vfsmount *root_mount;
        __u32 start;
        __u32 end;
        bool done;
    } walk;
    union {
        struct cut cut;
        struct given given;
        struct copying copying;
    };
    struct span span; // the other records are smaller, and end where this one does
    __u8 data[RECORD_DATA + sizeof(struct chunk) + CHUNK_DATA + 1];
};

POOL(scratches, struct scratch)

// Takes an empty scratch buffer; null if all are taken.
static __always_inline struct scratch *take_scratch(void)
{
    struct scratch *scratch = take_from_scratches();
    if (scratch) {
        scratch->size = 0;
        scratch->kind = CHUNK_ENTRY;
        scratch->faulted = false;
    }
    return scratch;
}

#define RECORD_IN(scratch, type) ((type *)((scratch)->data - sizeof(type)))

// The barriers keep the compiler from testing one copy of a number and using another, which the verifier cannot follow.
static __always_inline __u64 at_most(__u64 value, __u64 limit)
{
    barrier_var(value);
    if (value > limit)
        value = limit;
    barrier_var(value);
    return value;
}

static __always_inline __u64 used(const struct scratch *scratch)
{
    return at_most(scratch->size, sizeof(scratch->data));
}

// Starts a chunk; null when the record is full. The chunk counts once end_chunk has been called.
static __always_inline struct chunk *begin_chunk(struct scratch *scratch, __u64 address)
{
    __u64 at = scratch->size;
    barrier_var(at);
    if (at > RECORD_DATA)
        return NULL;
    struct chunk *chunk = (struct chunk *)(scratch->data + at);
    chunk->address = address;
    chunk->kind = scratch->kind;
    return chunk;
}

// A negative size says that the memory could not be read.
static __always_inline void end_chunk(struct scratch *scratch, struct chunk *chunk, long size)
{
    chunk->unreadable = size < 0;
    if (size < 0) {
        scratch->faulted = true;
        size = 0;
    }
    chunk->size = size;
    scratch->size += sizeof(*chunk) + size;
}
