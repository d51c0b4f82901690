// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Memory that a program has to itself until it gives it back. Each CPU tries an entry of its own first, which is free
// unless its last user sleeps, is preempted or has been interrupted.
#pragma once
#include "common/state.h"

// Declares the map `pool` with as many entries as the setting of that name says, and take_from_POOL(), which gives null
// if all are taken. `entry_type` has the fields `taken` and `index`.
#define POOL(pool, entry_type)                                           \
    struct {                                                             \
        __uint(type, BPF_MAP_TYPE_ARRAY);                                \
        __uint(key_size, sizeof(__u32));                                 \
        __uint(value_size, sizeof(entry_type));                          \
        __uint(max_entries, 1);                                          \
    } pool SEC(".maps");                                                 \
                                                                         \
    static __always_inline entry_type *claim_in_##pool(__u32 index)      \
    {                                                                    \
        entry_type *entry = bpf_map_lookup_elem(&pool, &index);          \
        if (!entry || __sync_lock_test_and_set(&entry->taken, 1))        \
            return NULL;                                                 \
        entry->index = index;                                            \
        return entry;                                                    \
    }                                                                    \
                                                                         \
    /* From the end, where the entries are that are no CPU's own. */     \
    static long try_in_##pool(__u32 attempt, __u32 *found)               \
    {                                                                    \
        __u32 index = settings.pool - 1 - attempt;                       \
        if (!claim_in_##pool(index))                                     \
            return false;                                                \
        *found = index;                                                  \
        return true;                                                     \
    }                                                                    \
                                                                         \
    static __always_inline entry_type *take_from_##pool(void)            \
    {                                                                    \
        entry_type *entry = claim_in_##pool(bpf_get_smp_processor_id()); \
        if (entry)                                                       \
            return entry;                                                \
        __u32 index = -1;                                                \
        bpf_loop(settings.pool, try_in_##pool, &index, 0);               \
        return bpf_map_lookup_elem(&pool, &index);                       \
    }

#define GIVE_BACK(entry)          \
    do {                          \
        barrier();                \
        ONCE((entry)->taken) = 0; \
    } while (0)
