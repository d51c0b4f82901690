// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Keeps the mappings that a process has made, less what it has unmapped of them. Any range can be unmapped, and BPF has
// no ordered map, so they are hashed by size and place. A mapping of at least 2^n bytes, and less than twice that, is
// at level n, in the cell of 2^n bytes where it starts. Mappings do not overlap, so no two have one cell.
#pragma once
#include "common/scratch.h"

enum {
    REGION_SHIFT = 12,      // a search leaps over this many bits of cells where no mapping has been
    MOST_REGIONS = 1 << 20, // enough for a range of 8 TB
    MOST_CUT_STEPS = 1 << 23,
    CUT_LOCKS = 256,
};

MAP(held_mappings, HASH, struct holding_key, struct held_mapping, 1, BPF_F_NO_PREALLOC);

// A bit for each level that has had a mapping.
__u64 mapping_levels;

// One thread of a process cuts its mappings at a time. A lock in each entry would not do, since the kernel reuses the
// memory of a removed entry at once, while another thread may still be reading it.
__u64 cut_locks[CUT_LOCKS];

static __always_inline struct holding_key key_of_mapping(const struct held_mapping *mapping, __u32 pid)
{
    __u32 level = (bit_length(mapping->end - mapping->start) - 1) % LEVEL_OF_REGIONS;
    return (struct holding_key){mapping->start >> level, pid, level};
}

static __always_inline struct holding_key region_of(const struct holding_key *cell)
{
    return (struct holding_key){cell->number >> REGION_SHIFT, cell->pid, cell->level + LEVEL_OF_REGIONS};
}

// Keeps a mapping, unless it is empty.
__noinline int hold_mapping(const struct held_mapping *given, __u32 pid)
{
    if (!given || given->start >= given->end)
        return 0;
    struct held_mapping mapping = *given;
    struct holding_key key = key_of_mapping(&mapping, pid), region = region_of(&key);
    if (!(mapping_levels >> key.level & 1))
        __sync_fetch_and_or(&mapping_levels, 1ul << key.level);
    if ((!bpf_map_lookup_elem(&held_mappings, &region) &&
         bpf_map_update_elem(&held_mappings, &region, &mapping, BPF_ANY)) ||
        bpf_map_update_elem(&held_mappings, &key, &mapping, BPF_ANY))
        count_loss(LOSS_HOLDINGS_FULL);
    return 0;
}

// Goes on to the next lower level that is in use. True if there is none.
static __always_inline bool descend(struct cut *cut)
{
    __u64 lower = ONCE(mapping_levels) & ((1ul << cut->cell.level % LEVEL_OF_REGIONS) - 1);
    cut->cell.level = (bit_length(lower) - 1) % LEVEL_OF_REGIONS;
    // A mapping reaches into the second cell after its own.
    __u64 first = cut->from >> cut->cell.level;
    cut->cell.number = first > 2 ? first - 2 : 0;
    cut->region_end = 0;
    return cut->is_done = !lower;
}

// Takes the range out of the mapping in one cell. The first steps spin for the lock.
static long next_cell(__u32 index, struct scratch **context)
{
    struct cut *cut = &(*context)->cut;
    if (!cut->has_lock) {
        cut->has_lock = !__sync_val_compare_and_swap(&cut_locks[cut->cell.pid % CUT_LOCKS], 0, 1);
        return cut->has_lock && descend(cut);
    }
    if (cut->cell.number > (cut->to - 1) >> cut->cell.level % LEVEL_OF_REGIONS)
        return descend(cut);
    if (cut->cell.number >= cut->region_end) {
        struct holding_key region = region_of(&cut->cell);
        cut->region_end = (region.number + 1) << REGION_SHIFT;
        if (!bpf_map_lookup_elem(&held_mappings, &region))
            cut->cell.number = cut->region_end;
        return ++cut->regions > MOST_REGIONS;
    }
    struct holding_key cell = cut->cell;
    struct held_mapping *held = bpf_map_lookup_elem(&held_mappings, &cell);
    cut->cell.number++;
    if (!held || held->start >= cut->to || held->end <= cut->from || held->taking.time > cut->taken_before)
        return false;
    __u64 start = held->start, end = held->end;
    cut->rest = (struct held_mapping){held->taking, cut->to, end};
    bpf_map_delete_elem(&held_mappings, &cell);
    hold_mapping(&cut->rest, cell.pid);
    cut->rest.start = start;
    cut->rest.end = cut->from;
    hold_mapping(&cut->rest, cell.pid);
    return cut->is_done = start <= cut->from && end >= cut->to;
}

// Takes a range out of the mappings that were made by some time. A later one may be another thread's, which got the
// addresses as soon as they were free.
__noinline int cut_mappings(struct scratch *scratch, __u32 pid, __u64 from, __u64 to, __u64 taken_before)
{
    if (!scratch || from >= to)
        return 0;
    scratch->cut = (struct cut){
        .cell = {.pid = pid, .level = LEVEL_OF_REGIONS - 1}, .from = from, .to = to, .taken_before = taken_before};
    struct scratch *context = scratch;
    bpf_loop(MOST_CUT_STEPS, next_cell, &context, 0);
    if (scratch->cut.has_lock)
        __sync_lock_test_and_set(&cut_locks[pid % CUT_LOCKS], 0);
    if (!scratch->cut.is_done)
        count_loss(LOSS_NO_RELEASE);
    return 0;
}

// What a process held before an exec is gone. The tracer leaves it out by its time.
__noinline int note_exec_of_holder(__u32 pid)
{
    struct holding_key key = {0, pid, LEVEL_OF_EXEC};
    struct held_mapping mark = {.taking.time = bpf_ktime_get_ns()};
    if (bpf_map_update_elem(&held_mappings, &key, &mark, BPF_ANY))
        count_loss(LOSS_NO_RELEASE);
    return 0;
}
