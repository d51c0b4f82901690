// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What happens to a syscall or a call when it ends: the filters, and the summary's cells.
#pragma once
#include "common/contexts.h"

enum {
    CELL_ATTEMPTS = 4
};

// One cell for each name, error and range of durations. The tracer changes the epoch, then empties the old one's cells.
MAP(cells, HASH, struct cell_key, struct cell, 1, 0);

static __always_inline struct call *call_of(struct span *span)
{
    return (struct call *)span->args;
}

static __always_inline __u32 error_of(__u64 result)
{
    return result >= (__u64)-MAX_ERRNO ? -result : 0;
}

static __always_inline bool is_wanted(const struct span *span, __u32 error)
{
    if (span->header.type != RECORD_SYSCALL && span->header.type != RECORD_CALL)
        return true;
    if (settings.min_duration && span->header.time - span->start < settings.min_duration)
        return false;
    error &= MAX_ERRNO;
    return !settings.filters_errors || span->header.type != RECORD_SYSCALL ||
           settings.errors[error / 8] >> error % 8 & 1;
}

static __always_inline __u32 bucket_of(__u64 duration)
{
    __u64 shift = bit_length(duration >> (BUCKET_BITS + 1));
    return (shift << BUCKET_BITS) + (duration >> shift);
}

// An exchange fails only if another thread has just moved that bound.
static __always_inline void widen_cell(struct cell *cell, __u64 duration)
{
    __u64 was;
    for (int attempt = 0; attempt < CELL_ATTEMPTS && duration < (was = ONCE(cell->min)); attempt++)
        __sync_val_compare_and_swap(&cell->min, was, duration);
    for (int attempt = 0; attempt < CELL_ATTEMPTS && duration > (was = ONCE(cell->max)); attempt++)
        __sync_val_compare_and_swap(&cell->max, was, duration);
}

// A thread that comes between the two stores would leave a name that is half of each, so the stores are then repeated.
static __always_inline void name_cell(struct cell *cell, const struct header *header)
{
    for (int attempt = 0; attempt < CELL_ATTEMPTS; attempt++) {
        ONCE(cell->comm[0]) = header->comm[0];
        ONCE(cell->comm[1]) = header->comm[1];
        if (ONCE(cell->comm[0]) == header->comm[0])
            break;
    }
    cell->seen = header->time;
}

__noinline int summarise(struct span *span, __u32 error, __u64 task)
{
    if (!span)
        return 0;
    bool timed = (span->header.type == RECORD_SYSCALL || span->header.type == RECORD_CALL) &&
                 span->outcome == OUTCOME_RETURNED && !(span->flags & (SPAN_EARLY | SPAN_UNSEEN));
    __u64 duration = timed ? span->header.time - span->start : 0;
    struct cell_key key = {
        .id = span->id,
        .bucket = timed ? bucket_of(duration) : BUCKET_UNTIMED,
        .error = error,
        .type = span->header.type,
        .epoch = shared.epoch,
        .compat = span->header.type == RECORD_SYSCALL ? span->flags & SPAN_COMPAT : 0,
    };
    // The end of tracing can report a call of a thread that is not at hand.
    if (settings.groups_by_cgroup && visible_id(task) == span->header.tid)
        key.cgroup = cgroup_of(task);
    if (settings.grouping == GROUP_PROCESS)
        key.owner = span->header.pid;
    if (settings.grouping == GROUP_VALUE && span->header.type >= RECORD_CALL && span->header.type <= RECORD_RETURN)
        key.owner = call_of(span)->group;
    if (settings.grouping == GROUP_THREAD)
        key.owner = span->header.tid;
    else
        key.lane = bpf_get_smp_processor_id();

    struct cell *cell = bpf_map_lookup_elem(&cells, &key);
    if (!cell) {
        struct cell empty = {.min = duration, .max = duration};
        bpf_map_update_elem(&cells, &key, &empty, BPF_NOEXIST);
        cell = bpf_map_lookup_elem(&cells, &key);
        if (!cell) {
            count_loss(LOSS_SUMMARY_FULL);
            return 0;
        }
    }
    // Atomic, because a program can be preempted by another on the same CPU.
    __sync_fetch_and_add(&cell->count, 1);
    __sync_fetch_and_add(&cell->total, duration);
    if (settings.traces_calls && timed && span->header.type == RECORD_CALL)
        __sync_fetch_and_add(&cell->cost, call_of(span)->cost);
    widen_cell(cell, duration);
    if (settings.grouping != GROUP_NOTHING)
        name_cell(cell, &span->header);
    return 0;
}

// Filters and counts a span that has ended, and says whether its record is to be sent. `task` is its thread.
static __always_inline bool account(struct span *span, __u32 error, __u64 task)
{
    if (!is_wanted(span, error))
        return false;
    if (settings.summarises)
        summarise(span, error, task);
    return settings.sends_events;
}
