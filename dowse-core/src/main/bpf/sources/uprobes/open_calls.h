// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Where the calls that are open are kept. Adding to a hash and removing again costs as much as half a breakpoint, so
// each key has a home slot in an array, and a call goes to the hash only if another call is in that slot.
#pragma once
#include "expr/workspace.h"

enum {
    SLOT_FREE,
    SLOT_FILLING = 2, // a call's tag is odd
};

// In both maps, settings.kept_data bytes for its items follow a span.
struct call_slot {
    __u64 tag;
    __u64 guests_elsewhere; // the calls whose home this is, and that are in the hash
    struct call_key key;
    struct span span;
};

_Static_assert(sizeof(struct call_slot) == CALL_SLOT_HEAD + sizeof(struct span), "the tracer sizes the slots");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct call_slot));
    __uint(max_entries, 1);
} call_slots SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(struct call_key));
    __uint(value_size, sizeof(struct span));
    __uint(max_entries, 1);
} calls SEC(".maps");

// A 63-bit hash that stands for a call's key.
static __always_inline __u64 tag_of(const struct call_key *key)
{
    return mix(mix(mix(0, key->frame), key->goroutine), (__u64)key->tgid << 32 | key->ordinal) | 1;
}

static __always_inline struct call_slot *call_slot(__u64 tag)
{
    __u32 index = (tag >> 32) * settings.call_slots >> 32;
    return bpf_map_lookup_elem(&call_slots, &index);
}

// False only if the call is not open. This test calls no helper.
static __always_inline bool may_be_open(const struct call_key *key)
{
    __u64 tag = tag_of(key);
    struct call_slot *slot = call_slot(tag);
    return slot && (ONCE(slot->tag) == tag || slot->guests_elsewhere);
}

static __always_inline struct span *find_call(const struct call_key *key)
{
    __u64 tag = tag_of(key);
    struct call_slot *slot = call_slot(tag);
    if (slot && ONCE(slot->tag) == tag)
        return &slot->span;
    return slot && slot->guests_elsewhere ? bpf_map_lookup_elem(&calls, key) : NULL;
}

static __always_inline void copy_call(struct span *to, const struct span *from)
{
    *to = *from;
    if (settings.kept_data && from->data_size)
        bpf_probe_read_kernel(to + 1, at_most(from->data_size, settings.kept_data), from + 1);
}

// Stores an open call. False if there is no room.
static __always_inline bool add_call(const struct call_key *key, const struct span *span)
{
    __u64 tag = tag_of(key);
    struct call_slot *slot = call_slot(tag);
    if (!slot)
        return false;
    if (__sync_val_compare_and_swap(&slot->tag, SLOT_FREE, SLOT_FILLING) == SLOT_FREE) {
        slot->key = *key;
        copy_call(&slot->span, span);
        barrier();
        ONCE(slot->tag) = tag;
        return true;
    }
    __sync_fetch_and_add(&slot->guests_elsewhere, 1);
    bool is_added = !bpf_map_update_elem(&calls, key, span, BPF_ANY);
    if (!is_added)
        __sync_fetch_and_add(&slot->guests_elsewhere, -1);
    return is_added;
}

// Removes an open call. False if it was not there.
static __always_inline bool remove_call(const struct call_key *key)
{
    __u64 tag = tag_of(key);
    struct call_slot *slot = call_slot(tag);
    if (!slot || __sync_val_compare_and_swap(&slot->tag, tag, SLOT_FREE) == tag)
        return slot;
    if (bpf_map_delete_elem(&calls, key))
        return false;
    __sync_fetch_and_add(&slot->guests_elsewhere, -1);
    return true;
}

// Makes the callbacks for FOR_EACH_CALL from `visit(key, span, context)`, which gives true to stop.
#define CALL_VISITOR(visit)                                                                        \
    static long visit##_in_slot(void *map, __u32 *index, struct call_slot *slot, void *context)    \
    {                                                                                              \
        return ONCE(slot->tag) & 1 && visit(slot->key, &slot->span, context);                      \
    }                                                                                              \
    static long visit##_in_hash(void *map, struct call_key *key, struct span *span, void *context) \
    {                                                                                              \
        return visit(*key, span, context);                                                         \
    }

#define FOR_EACH_CALL(visit, context)                                    \
    do {                                                                 \
        bpf_for_each_map_elem(&call_slots, visit##_in_slot, context, 0); \
        bpf_for_each_map_elem(&calls, visit##_in_hash, context, 0);      \
    } while (false)
