// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The steps that go through a whole map. print() and zero() take it as it is at that moment, since it has changed by
// the time that the tracer learns of them.
#pragma once
#include "common/rings.h"
#include "expr/key_lists.h"

static __always_inline bool send_memory(struct workspace *work, __u64 size, __u32 action)
{
    struct span *span = &work->span;
    span->header = work->header;
    span->header.type = RECORD_ACTION;
    span->id = action;
    return send_event(&span->header, sizeof(*span) + at_most(size, SCRIPT_RECORD));
}

static __always_inline bool is_present(const struct workspace *work, const __u64 *key)
{
    return *key == ONCE(script.generations[at_most(work->visit.map, SCRIPT_MAPS - 1)]);
}

// A record takes as many entries as fit, each a key and a value.
static long send_entry(void *table, const __u64 *key, const void *value, struct workspace **context)
{
    struct workspace *work = *context;
    if (!is_present(work, key))
        return 0;
    bpf_probe_read_kernel(memory_at(work, work->filled), at_most(work->visit.key_size, SCRIPT_KEY), key);
    work->filled += work->visit.key_size;
    bpf_probe_read_kernel(memory_at(work, work->filled), at_most(work->visit.value_size, sizeof(zeros)), value);
    work->filled += work->visit.value_size;
    if (work->filled + work->visit.key_size + work->visit.value_size <= SCRIPT_RECORD)
        return 0;
    work->is_all_sent &= send_memory(work, work->filled, work->visit.action);
    work->filled = 0;
    return 0;
}

static long zero_entry(void *table, const __u64 *key, const void *value, struct workspace **context)
{
    struct workspace *work = *context;
    if (is_present(work, key))
        count_refusal(bpf_map_update_elem(table, key, zeros, BPF_EXIST), work->visit.map);
    return 0;
}

static long list_entry(void *table, const __u64 *key, const void *value, struct workspace **context)
{
    struct workspace *work = *context;
    if (is_present(work, key))
        work->listed += list_key(work, key);
    return 0;
}

// The assembly keeps the compiler from merging the calls, each of which the verifier takes for one table only.
#define VISIT_TABLE(n)                                                        \
    if (settings.visited_tables >> n & 1 && table == n) {                     \
        if (code == STEP_MAP_SEND)                                            \
            bpf_for_each_map_elem(&script_table##n, send_entry, &context, 0); \
        else if (code == STEP_MAP_ZERO)                                       \
            bpf_for_each_map_elem(&script_table##n, zero_entry, &context, 0); \
        else                                                                  \
            bpf_for_each_map_elem(&script_table##n, list_entry, &context, 0); \
        asm volatile("r1 = " #n ::: "r1");                                    \
    }

__noinline int visit_map(struct workspace *work, __u32 code, __u32 table, __u64 packed)
{
    if (!(work = as_map_value(work)))
        return ITEM_WHOLE;
    __builtin_memcpy(&work->visit, &packed, sizeof(packed));
    work->filled = code == STEP_MAP_LIST ? pop(work) : 0;
    work->listed = 0;
    work->is_all_sent = true;
    struct workspace *context = work;
    if (code != STEP_MAP_LIST || !work->visit.key_size || take_key_list(work)) {
        EACH_SCRIPT_TABLE(VISIT_TABLE)
    }
    if (code == STEP_MAP_SEND && work->filled)
        work->is_all_sent &= send_memory(work, work->filled, work->visit.action);
    if (code != STEP_MAP_ZERO)
        push(work, code == STEP_MAP_SEND ? work->is_all_sent : work->listed);
    return ITEM_WHOLE;
}
