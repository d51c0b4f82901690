// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// A loop over a map copies its keys first. The kernel goes through a table only by calling a function for each entry,
// from which the evaluator cannot be run again.
#pragma once
#include "expr/script_maps.h"

// The tracer makes `keys` long enough for all of a script's loops that can be open at once, and for one more key.
struct key_list {
    __u32 taken;
    __u32 unused;
    __u8 keys[8];
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct key_list));
    __uint(max_entries, 1);
} key_lists SEC(".maps");

static __always_inline struct key_list *key_list_of(struct workspace *work)
{
    __u32 index = work->key_list - 1;
    return bpf_map_lookup_elem(&key_lists, &index);
}

static long try_key_list(__u32 index, struct workspace **context)
{
    struct workspace *work = *context;
    work->key_list = index + 1;
    struct key_list *list = key_list_of(work);
    if (!list || __sync_lock_test_and_set(&list->taken, 1))
        work->key_list = 0;
    return !!work->key_list;
}

// Sees that the hit has a list. If all are taken, that counts as one lost event.
static __always_inline bool take_key_list(struct workspace *work)
{
    struct workspace *context = work;
    if (!work->key_list)
        bpf_loop(settings.key_lists, try_key_list, &context, 0);
    if (!work->key_list)
        count_loss(LOSS_BUSY);
    return work->key_list;
}

static __always_inline void give_back_key_list(struct workspace *work)
{
    struct key_list *list = settings.key_lists ? key_list_of(work) : NULL;
    if (list)
        GIVE_BACK(list);
    work->key_list = 0;
}

// Null past the end of the hit's list.
static __always_inline void *listed_key(struct workspace *work, __u64 offset)
{
    struct key_list *list = settings.key_lists ? key_list_of(work) : NULL;
    barrier_var(offset);
    return list && offset < settings.key_list_size ? list->keys + offset : NULL;
}

// Adds a key to the list, unless keys are only counted. False if there is no room, as when the kernel's walk has come
// to entries twice.
static __always_inline bool list_key(struct workspace *work, const void *key)
{
    if (!work->visit.key_size)
        return true;
    void *to = listed_key(work, work->filled);
    if (to)
        bpf_probe_read_kernel(to, at_most(work->visit.key_size, SCRIPT_KEY), key);
    work->filled += work->visit.key_size;
    return to;
}

__noinline int fetch_listed_key(struct workspace *work, __u64 place, __u64 size)
{
    if (work)
        bpf_probe_read_kernel(memory_at(work, place), at_most(size, SCRIPT_KEY), listed_key(work, pop(work)));
    return ITEM_WHOLE;
}
