// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Sweeps, which the tracer runs over all open syscalls and calls: to announce those that have been open for long, and
// to end them all when tracing stops.
#include "common/programs.h"
#include "common/threads.h"
#include "sources/time/timelines.h"
#include "sources/uprobes/calls.h"

enum {
    PENDING_AFTER_NS = 100000000
};

// `open` belongs to a running thread. The copy is sent only if the span is still open once the copy has its place in
// the ring, so it always comes before the record of the span's end.
static __always_inline void announce(struct span *open, const __u32 size, struct thread *thread, struct call_key *call)
{
    __u64 start = ONCE(open->start), now = bpf_ktime_get_ns();
    bool due = open->flags & SPAN_EARLY || now - start >= PENDING_AFTER_NS;
    if (!due || now - start < settings.min_duration || open->flags & (SPAN_ANNOUNCED | SPAN_QUIET | SPAN_ASIDE))
        return;
    if (events_have_stacks() && thread && !(open->flags & SPAN_STACKED)) {
        thread->wants_stack = shared.wants_stacks = true;
        return;
    }
    bool with_context = thread && settings.contexts;
    struct span *copy = bpf_ringbuf_reserve(event_ring(), size + (with_context ? sizeof(struct context) : 0), 0);
    if (!copy)
        return;
    bpf_probe_read_kernel(copy, size, open);
    if (with_context) {
        copy->header.type |= WITH_CONTEXT;
        fill_context((void *)copy + size, thread->task);
    }
    copy->header.time = now;
    copy->header.lost = shared.lost_total;
    copy->outcome = OUTCOME_PENDING;
    if (thread)
        copy->data_size = thread->data_size;
    bool still_open = thread ? ONCE(thread->syscall_state) == SYSCALL_OPEN : find_call(call) == open;
    if (still_open && ONCE(open->start) == start) {
        open->flags |= SPAN_ANNOUNCED;
        bpf_ringbuf_submit(copy, BPF_RB_NO_WAKEUP);
    } else {
        bpf_ringbuf_discard(copy, BPF_RB_NO_WAKEUP);
    }
}

// Whether the thread has ended with its syscall open, since the kernel skipped the hooks. Its task may have been freed
// by now, or given to another.
static __always_inline bool has_ended_unseen(const struct thread *thread)
{
    struct task_struct *task = (struct task_struct *)thread->task;
    bool has_ended = READ(task, flags) & PF_EXITING || (__u32)READ(task, pid) != thread->kernel_tid;
    // This is read last, since it is set before the thread ends.
    return has_ended && !ONCE(thread->is_late);
}

static long announce_syscall(void *map, __u64 *task, __u32 *slot, void *context)
{
    struct thread *thread = thread_at(*slot);
    if (thread && thread->syscall_state == SYSCALL_OPEN && !(settings.may_skip && has_ended_unseen(thread)))
        announce(&thread->syscall, sizeof(struct span) + INLINE_DATA, thread, NULL);
    return 0;
}

static __always_inline bool announce_call(struct call_key key, struct span *span, void *context)
{
    if (!(span->flags & SPAN_YIELDS))
        announce(span, sizeof(*span) + settings.kept_data, NULL, &key);
    return false;
}

CALL_VISITOR(announce_call)

PROGRAM("raw_tp", announce_pending, void)
{
    // Whether a call will fail is not known yet.
    if (!settings.filters_errors)
        bpf_for_each_map_elem(&threads, announce_syscall, NULL, 0);
    if (settings.traces_calls)
        FOR_EACH_CALL(announce_call, NULL);
    return 0;
}

// The record has its place in the ring before the sum is taken, so it is ahead of any new meaning of its slot.
__noinline int collect_sum(struct timeline *timeline, __u32 place)
{
    struct wait_sum *sum = timeline ? &timeline->sums[place % WAIT_PLACES] : NULL;
    __u64 start = sum ? ONCE(sum->start) : 0, now = start ? bpf_ktime_get_ns() : 0;
    struct waits *record = start ? bpf_ringbuf_reserve(event_ring(), sizeof(*record), 0) : NULL;
    if (!record)
        return 0;
    *record = (struct waits){.header = timeline->header, .sum = *sum};
    record->header.type = RECORD_WAITS;
    record->header.stack = SLOT_PLACES + place % WAIT_PLACES;
    record->header.time = now;
    record->header.lost = shared.lost_total;
    if (__sync_val_compare_and_swap(&sum->start, start, 0) == start)
        bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
    else
        bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
    return 0;
}

// Reports a wait so far, as a sum of no waits. The record is sent only if the wait still goes on once the record has
// its place in the ring.
static __always_inline void report_open_wait(struct timeline *timeline)
{
    __u64 since = ONCE(timeline->since), now = bpf_ktime_get_ns();
    bool is_due = timeline->phase == PHASE_WAITING && now - since >= settings.long_wait;
    struct waits *record = is_due ? bpf_ringbuf_reserve(event_ring(), sizeof(*record), 0) : NULL;
    if (!record)
        return;
    *record = (struct waits){.header = timeline->header};
    record->sum = (struct wait_sum){.duration = now - since, .start = since};
    record->sum.runnable = timeline->blocked ? 0 : now - since;
    record->header.type = RECORD_WAITS;
    record->header.stack = ONCE(timeline->slot);
    record->header.time = now;
    record->header.lost = shared.lost_total;
    if (ONCE(timeline->phase) == PHASE_WAITING && ONCE(timeline->since) == since)
        bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
    else
        bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
}

static long collect_thread_sums(void *map, __u64 *task, struct timeline *timeline, void *context)
{
    for (__u32 place = 0; place < WAIT_PLACES; place++)
        collect_sum(timeline, place);
    if (settings.reports_open_waits)
        report_open_wait(timeline);
    return 0;
}

// A thread sends its own sums only as it runs, which it may never do again while the tracer lives.
PROGRAM("raw_tp", collect_sums, void)
{
    bpf_for_each_map_elem(&timelines, collect_thread_sums, NULL, 0);
    return 0;
}

// Takes the stacks of threads that are blocked in a syscall: those that the sweep wants, or all once tracing has
// stopped.
PROGRAM("iter.s/task", stack_blocked, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    struct thread *thread = task ? find_thread(task) : NULL;
    if (!thread || thread->syscall_state != SYSCALL_OPEN || thread->syscall.flags & SPAN_STACKED ||
        (is_active() && !thread->wants_stack))
        return 0;
    __u64 start = thread->syscall.start;
    struct stack_buffer *buffer = begin_stack(task, thread->ids, start, settings.user_stacks);
    if (!buffer)
        return 0;
    if (settings.kernel_stacks)
        add_kernel_stack(buffer, bpf_get_task_stack(task, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));

    if (settings.user_stacks)
        fill_other_stack(buffer, task);

    // If the thread has woken meanwhile, the copy is of no one moment, and its exit takes another.
    if (ONCE(thread->syscall_state) != SYSCALL_OPEN || ONCE(thread->syscall.start) != start)
        GIVE_BACK(buffer);
    else if (finish_stack(buffer) && ONCE(thread->syscall.start) == start)
        thread->syscall.flags |= SPAN_STACKED;
    return 0;
}

static long stop_syscall(void *map, __u64 *task, __u32 *slot, void *context)
{
    if (ring_is_filling())
        return true;
    struct thread *thread = thread_at(*slot);
    if (thread && settings.may_skip && has_ended_unseen(thread))
        lose_syscall(thread);
    abandon_syscall(thread, OUTCOME_STOPPED);
    return false;
}

static __always_inline bool stop_call(struct call_key key, struct span *span, void *context)
{
    if (ring_is_filling())
        return true;
    end_open_call(&key, span, OUTCOME_STOPPED);
    return false;
}

CALL_VISITOR(stop_call)

static long stop_timeline(void *map, __u64 *task, struct timeline *timeline, void *context)
{
    if (ring_is_filling())
        return true;
    finish_timeline(timeline, shared.stopped);
    bpf_map_delete_elem(&timelines, task);
    return false;
}

// Ends all open syscalls, calls and timelines. The tracer runs this only when no hook is running any more.
PROGRAM("raw_tp", stop_open_spans, void)
{
    bpf_for_each_map_elem(&threads, stop_syscall, NULL, 0);
    if (settings.traces_calls && (is_addition() || !shared.sweep_unfinished))
        FOR_EACH_CALL(stop_call, NULL);
    if (settings.times && !shared.sweep_unfinished)
        bpf_for_each_map_elem(&timelines, stop_timeline, NULL, 0);
    return 0;
}
