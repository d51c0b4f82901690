// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Accounts for each thread's time. Only the thread's own CPU changes its timeline, with interrupts off, apart from a
// waker, who writes while the thread is off the CPU, and a sweep, which takes sums.
#pragma once
#include "common/contexts.h"
#include "common/scope.h"

enum {
    FLUSH_AFTER_NS = 1000000000
};

enum phase {
    PHASE_UNCOUNTED, // it was out of scope as this interval began
    PHASE_RUNNING,
    PHASE_WAITING,
};

struct timeline {
    struct header header; // with the name that the thread had last
    __u64 task;
    __u64 since;
    __u64 unsampled;
    __u64 flushed;
    __u64 runtime; // the thread's run time by the scheduler's clock, as it last left the CPU
    __u64 delay;   // how long the thread had been queued in all by then
    bool is_away;
    __u8 phase;
    bool blocked;
    bool may_lock; // the present wait may be for a lock
    bool is_open;  // false while the timeline is begun or ended, which a sample or a switch can interrupt
    __u8 slot;     // the slot of the present wait
    __u8 evictions;
    __u32 switches;     // how often the thread had blocked when it last left the CPU
    __u32 waker_task;   // the kernel's id of the waker
    __u64 goroutine_id; // that of the present wait, if long waits are events
    __u64 woken;
    __u64 waker_stack; // the id of the waker's stack that the tracer has
    struct waker waker;
    __u64 places[WAIT_PLACES]; // a fingerprint of each place where the thread has lately waited
    struct wait_sum sums[WAIT_PLACES];
    struct waits record; // too large for the BPF stack
    struct title title;
    __u64 told_title; // a fingerprint of the title that the tracer has
};

// Timelines are kept apart from `threads`, so that tracing does not pay for their size.
MAP(timelines, HASH, __u64, struct timeline, 1, 0);
static const struct timeline new_timeline;

// A cheap test that turns most bystanders away.
static __always_inline bool may_be_timed(struct task_struct *task)
{
    return settings.scope == SCOPE_MARKED ? marks_of_task(task) & MEMBER_MARKS : !(task->flags & PF_KTHREAD);
}

static __always_inline struct timeline *find_timeline(struct task_struct *task)
{
    __u64 key = (__u64)task;
    return bpf_map_lookup_elem(&timelines, &key);
}

// Starts a task's timeline. Null if the task is not to be timed, or if there is no room, which counts as one lost
// event.
static __always_inline struct timeline *begin_timeline(struct task_struct *task, __u64 now)
{
    if (task->flags & PF_EXITING || !in_scope(task))
        return NULL;
    struct ids ids = visible_ids(task);
    if (!ids.pid)
        return NULL;
    __u64 key = (__u64)task;
    bool is_new = !bpf_map_update_elem(&timelines, &key, &new_timeline, BPF_NOEXIST);
    struct timeline *timeline = find_timeline(task);
    if (!timeline) {
        count_loss(LOSS_THREADS_FULL);
    } else if (is_new) {
        fill_header(&timeline->header, RECORD_WAITS, task, ids);
        timeline->task = key;
        timeline->since = timeline->flushed = now;
        timeline->phase = PHASE_RUNNING;
        barrier();
        ONCE(timeline->is_open) = true;
    }
    return timeline;
}

static __always_inline struct timeline *need_timeline(struct task_struct *task, __u64 now)
{
    struct timeline *timeline = find_timeline(task) ?: begin_timeline(task, now);
    return timeline && timeline->is_open ? timeline : NULL;
}

static __always_inline void update_header(struct timeline *timeline, struct task_struct *task)
{
    timeline->header.cpu = task->thread_info.cpu;
    // exec changes the name well before the timeline ends.
    if (!is_executing(task))
        copy_comm(timeline->header.comm, task);
}

static __always_inline void head_record(struct header *header, const struct timeline *timeline, __u8 type, __u8 slot)
{
    *header = timeline->header;
    header->type = type;
    header->stack = slot;
    header->time = bpf_ktime_get_ns();
}

static __always_inline void send_waits(struct timeline *timeline, const struct wait_sum *sum, __u64 start, __u8 slot,
                                       bool is_long)
{
    struct waits *record = &timeline->record;
    head_record(&record->header, timeline, RECORD_WAITS, slot);
    record->sum = *sum;
    record->sum.start = start;
    record->is_long = is_long;
    record->switches = timeline->switches;
    record->goroutine_id = is_long ? timeline->goroutine_id : 0;
    if (!try_send_of(timeline->task, &record->header, sizeof(*record)))
        count_losses(LOSS_RING_FULL, sum->count);
}

// A sum belongs to whoever clears its start. If that was a sweep, the rest of it is left over.
static __always_inline __u64 take_sum(struct wait_sum *sum)
{
    __u64 start = __sync_lock_test_and_set(&sum->start, 0);
    if (!start)
        sum->count = sum->duration = sum->runnable = 0;
    return start;
}

__noinline int flush_sum(struct timeline *timeline, __u32 place)
{
    if (!timeline)
        return 0;
    struct wait_sum *sum = &timeline->sums[place % WAIT_PLACES];
    __u64 start = take_sum(sum);
    if (start)
        send_waits(timeline, sum, start, SLOT_PLACES + place % WAIT_PLACES, false);
    return 0;
}

// The places are described again afterwards, since sockets connect and the names of compiled code change.
static __always_inline void flush_sums(struct timeline *timeline)
{
    for (__u32 place = 0; place < WAIT_PLACES; place++) {
        flush_sum(timeline, place);
        timeline->places[place] = 0;
    }
    timeline->waker_stack = 0;
}

static __always_inline bool is_same_waker(const struct waker *one, const struct waker *other)
{
    return !((one->kind ^ other->kind) | (one->tid ^ other->tid) | (one->comm[0] ^ other->comm[0]) |
             (one->comm[1] ^ other->comm[1]));
}

// A waker can come just before its thread has left the CPU; all of that wait is then for a CPU. A wait that `is_cut` by
// the end of tracing may not have been woken at all.
__noinline int end_wait(struct timeline *timeline, __u64 now, __u32 is_cut)
{
    if (!timeline)
        return 0;
    struct wait_sum wait = {.count = 1, .duration = now - timeline->since, .start = timeline->since};
    __u64 woken = timeline->woken < now ? timeline->woken : now;
    if (timeline->blocked && woken && (woken >= timeline->since || !is_cut)) {
        wait.runnable = woken >= timeline->since ? now - woken : wait.duration;
        wait.waker = timeline->waker;
    } else if (!timeline->blocked || !is_cut) {
        wait.runnable = wait.duration;
    }
    timeline->woken = 0;

    __u32 slot = timeline->slot, place = (slot - SLOT_PLACES) % WAIT_PLACES;
    bool is_long = wait.duration >= settings.long_wait || (settings.times_locks && timeline->may_lock) ||
                   (settings.times_last && is_cut);
    if (!is_long && !settings.sums_waits)
        return 0;
    // The tracer has only the last of the wakers' stacks.
    if (is_long || slot < SLOT_PLACES || settings.waker_stacks) {
        send_waits(timeline, &wait, wait.start, slot, is_long);
        return 0;
    }
    struct wait_sum *sum = &timeline->sums[place];
    if (wait.waker.kind && !is_same_waker(&sum->waker, &wait.waker))
        flush_sum(timeline, place);
    if (!take_sum(sum))
        sum->waker = wait.waker;
    sum->count++;
    sum->duration += wait.duration;
    sum->runnable += wait.runnable;
    barrier();
    ONCE(sum->start) = wait.start;
    return 0;
}

static __always_inline bool has_delays(struct task_struct *task)
{
    return bpf_core_field_exists(task->sched_info) && bpf_core_field_exists(task->se.cfs_rq);
}

static __always_inline void note_departure(struct timeline *timeline, struct task_struct *task)
{
    timeline->runtime = task->se.sum_exec_runtime;
    timeline->delay = has_delays(task) ? task->sched_info.run_delay : 0;
    timeline->switches = task->nvcsw;
    timeline->is_away = true;
}

// Some hosts' kernels leave a wake-up unreported now and then. The scheduler's own account then tells the sleep from
// the wait for a CPU. It adds a stay in the queue only after the tracepoint of the switch that ends it.
static __always_inline void note_missed_waking(struct timeline *timeline, struct task_struct *task, __u64 time)
{
    if (!timeline->blocked || timeline->woken >= timeline->since || !has_delays(task))
        return;
    __u64 queued = task->sched_info.last_queued;
    __u64 delay = task->sched_info.run_delay - timeline->delay + (queued ? task->se.cfs_rq->rq->clock - queued : 0);
    if (!timeline->woken)
        timeline->waker = (struct waker){};
    timeline->woken = delay < time - timeline->since ? time - delay : timeline->since;
}

static __always_inline void note_arrival(struct timeline *timeline, struct task_struct *task, __u64 time)
{
    if (timeline->phase == PHASE_WAITING) {
        note_missed_waking(timeline, task, time);
        end_wait(timeline, time, false);
    }
    timeline->is_away = false;
    timeline->since = time;
    timeline->phase = settings.sums_running && in_scope(task) ? PHASE_RUNNING : PHASE_UNCOUNTED;
}

// Notes that the current thread is back on a CPU, if that was missed. Some hosts' kernels leave a switch unreported now
// and then; the thread's own clock then says when it came back.
static __always_inline void note_missed_arrival(struct timeline *timeline, struct task_struct *task, __u64 now)
{
    if (!timeline->is_away)
        return;
    __u64 ran = task->se.sum_exec_runtime - timeline->runtime;
    note_arrival(timeline, task, ran < now - timeline->since ? now - ran : timeline->since);
}

// Sends all that a timeline still holds.
__noinline int finish_timeline(struct timeline *timeline, __u64 now)
{
    if (!timeline)
        return 0;
    now = now > timeline->since ? now : timeline->since;
    if (timeline->phase == PHASE_WAITING)
        end_wait(timeline, now, true);
    else if (timeline->phase == PHASE_RUNNING && settings.sums_running)
        timeline->unsampled += now - timeline->since;
    flush_sums(timeline);
    struct running record = {.time = timeline->unsampled};
    head_record(&record.header, timeline, RECORD_UNSAMPLED, 0);
    send_event(&record.header, sizeof(record));
    return 0;
}

// Ends the current thread's timeline, as the thread ends or becomes another program. Once tracing has stopped, the last
// sweep does this.
static __always_inline void end_timeline(struct task_struct *task)
{
    struct timeline *timeline = settings.times ? find_timeline(task) : NULL;
    __u64 key = (__u64)task, now = timeline ? bpf_ktime_get_ns() : 0;
    if (timeline && ONCE(shared.active)) {
        ONCE(timeline->is_open) = false;
        note_missed_arrival(timeline, task, now);
        finish_timeline(timeline, now);
        bpf_map_delete_elem(&timelines, &key);
    }
}
