// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Sends an event's record with the context of its thread behind it.
#pragma once

#include "common/rings.h"

enum {
    MAX_RT_PRIO = 100,
    DEFAULT_PRIO = 120,
};

// The perf event of each counter on each CPU. A program that can sleep may not even name such a map, and one that
// cannot may not even hold a call that sleeps. So counters take a second build of everything, in which probes do not
// sleep.
#ifdef READS_COUNTERS
MAP(counters, PERF_EVENT_ARRAY, __u32, __u32, 1, 0);
#define MAY_SLEEP ""
#else
MAP(counters, ARRAY, __u32, __u32, 1, 0);
#define MAY_SLEEP ".s"
#endif

struct counts {
    __u64 values[MAX_COUNTERS];
    __u64 turns; // how often the CPU has changed threads
};

// What a CPU's counters read as its present thread came on, and what each thread has counted in its earlier turns.
MAP(turn_starts, PERCPU_ARRAY, __u32, struct counts, 1, 0);
MAP(thread_counts, HASH, __u64, struct counts, 1, 0);

static const struct counts no_counts;

// A counter's value on this CPU; negative if it cannot be read.
static __always_inline __s64 read_counter(__u32 counter)
{
    return bpf_perf_event_read(&counters, bpf_get_smp_processor_id() * MAX_COUNTERS + counter);
}

static __always_inline void read_counters(struct context *context, __u64 task)
{
    __u32 zero = 0;
    struct counts *start = bpf_map_lookup_elem(&turn_starts, &zero);
    const struct counts *earlier = bpf_map_lookup_elem(&thread_counts, &task) ?: (void *)&no_counts;
    for (__u32 i = 0; start && i < MAX_COUNTERS && i < settings.counter_count; i++) {
        __s64 value = read_counter(i);
        if (value < 0)
            continue;
        if (settings.thread_counters >> i & 1)
            value += earlier->values[i] - start->values[i];
        context->counts[i] = value;
        context->counted |= 1 << i;
    }
}

// How often this CPU has changed threads.
static __always_inline __u64 turns_here(void)
{
    __u32 zero = 0;
    struct counts *start = bpf_map_lookup_elem(&turn_starts, &zero);
    return start ? ONCE(start->turns) : 0;
}

static __always_inline __u32 inner_id(struct task_struct *task)
{
    struct pid *pid = READ(task, thread_pid);
    return READ(number_at(pid, READ(pid, level)), nr);
}

static __always_inline void fill_context(struct context *context, __u64 address)
{
    struct task_struct *task = (struct task_struct *)address;
    context->counted = 0;
    if (settings.counter_count && address == bpf_get_current_task()) {
        // A thread that is preempted here would mix two turns, so the event gets no counts. The turn waits in a field
        // that is filled in later, since Linux 6.1 has no stack left for it in process_exit.
        ONCE(context->cgroup) = turns_here();
        read_counters(context, address);
        if (turns_here() != ONCE(context->cgroup))
            context->counted = 0;
    }
    context->cgroup = cgroup_of(address);
    context->ppid = visible_id((__u64)READ(task, real_parent, group_leader));
    context->uid = READ(task, real_cred, uid.val);
    context->gid = READ(task, real_cred, gid.val);
    context->inner_pid = inner_id(READ(task, group_leader));
    context->inner_tid = inner_id(task);
    context->priority = READ(task, prio) - MAX_RT_PRIO;
    context->nice = READ(task, static_prio) - DEFAULT_PRIO;
}

// A sweep, or the end of a process, can report a call of a thread that is not at hand.
static __always_inline bool has_context(__u64 task, const struct header *record)
{
    return settings.contexts && visible_id(task) == record->tid;
}

// Sends a record and its context in one reservation, so that neither can be lost without the other.
static __noinline bool send_with_context(void *ring, struct header *record, __u64 size, __u64 task, __u64 flags)
{
    struct bpf_dynptr place;
    record->lost = shared.lost_total;
    bpf_ringbuf_reserve_dynptr(ring, size + sizeof(struct context), 0, &place);
    struct header *copy = bpf_dynptr_data(&place, 0, sizeof(*copy));
    struct context *context = bpf_dynptr_data(&place, size, sizeof(*context));
    if (!copy || !context) {
        bpf_ringbuf_discard_dynptr(&place, BPF_RB_NO_WAKEUP);
        return false;
    }
    bpf_dynptr_write(&place, 0, record, size, 0);
    copy->type |= WITH_CONTEXT;
    fill_context(context, task);
    bpf_ringbuf_submit_dynptr(&place, flags);
    return true;
}

static __always_inline bool try_send_of(__u64 task, struct header *record, __u64 size)
{
    if (!has_context(task, record))
        return try_send(record, size);
    void *ring = event_ring();
    return send_with_context(ring, record, size, task, wake_flags(ring, settings.wake_threshold));
}

static __always_inline bool send_event_of(__u64 task, struct header *record, __u64 size)
{
    bool sent = try_send_of(task, record, size);
    if (!sent)
        count_loss(LOSS_RING_FULL);
    return sent;
}

static __always_inline void send_notice_of(__u64 task, struct header *record, __u64 size)
{
    if (!has_context(task, record)) {
        send_notice(record, size, false);
        return;
    }
    record->time = bpf_ktime_get_ns();
    if (!send_with_context(&notices, record, size, task, wake_flags(&notices, NOTICE_WAKE_THRESHOLD)))
        count_lost_notice();
}

// The current task's address, without the cost of a call where no context is wanted.
static __always_inline __u64 own_task(void)
{
    return settings.contexts ? bpf_get_current_task() : 0;
}
