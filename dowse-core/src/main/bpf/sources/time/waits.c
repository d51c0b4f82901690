// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The time that threads spend off the CPU. A thread's place is taken as it leaves, when its memory is still at hand.
// The tracer is told of each place once, and the waits there are summed.
#include "common/goroutine_ids.h"
#include "common/programs.h"
#include "sources/time/titles.h"
#include "sources/uprobes/inside.h"
#include "stack/kernel_cache.h"
#include "stack/stacks.h"

// Each CPU has one kernel_walk, since a switch cannot be preempted. The map is not a per-CPU array, whose values cannot
// be this large.
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct kernel_walk));
    __uint(max_entries, 1);
} kernel_walks SEC(".maps");

// Whether the tracer knows a place. If so, its slot becomes that of the present wait.
__noinline int recall_place(struct timeline *timeline, __u64 fingerprint)
{
    for (int place = 0; timeline && place < WAIT_PLACES; place++) {
        if (timeline->places[place] == fingerprint) {
            timeline->slot = SLOT_PLACES + place;
            return true;
        }
    }
    return false;
}

// Leaves the current thread's place in the scratch. Gives a fingerprint of all of it but the kernel's stack, or 0 if it
// has none.
__noinline long recognise_place(struct scratch *scratch, const struct timeline *timeline, struct stack_buffer *buffer,
                                __u32 state, __u32 inside_call)
{
    if (!timeline || !buffer || !scratch)
        return 0;
    struct task_struct *task = current;
    struct wait_place *place = RECORD_IN(scratch, struct wait_place);
    find_place(place, task, state, BY_ITSELF);
    note_java_lock(place, buffer, task, BY_ITSELF);
    place->inside_call = inside_call;
    __u64 user = place->subject_kind == SUBJECT_PATH ? 0 : user_stack_id(buffer);
    return user
               ? mix(mix(mix(user, place_fingerprint(place, task)), timeline->header.comm[0]), timeline->header.comm[1])
               : 0;
}

// Tells the tracer of the place in the scratch. False if that fails, which counts as one lost event.
__noinline int send_new_place(struct scratch *scratch, struct timeline *timeline, struct stack_buffer *buffer,
                              __u64 fingerprint)
{
    if (!timeline || !buffer || !scratch)
        return false;
    __u32 index = timeline->evictions % WAIT_PLACES;
    if (fingerprint) {
        flush_sum(timeline, index);
        timeline->places[index] = 0;
    }
    buffer->record.owner = timeline->header.tid;
    buffer->record.header.stack = timeline->slot = fingerprint ? SLOT_PLACES + index : SLOT_ODD_WAIT;
    if (!send_stack(buffer) || !send_place(scratch, &timeline->header, timeline->slot, current, BY_ITSELF))
        return false;
    note_title(timeline);
    if (fingerprint) {
        timeline->places[index] = fingerprint;
        timeline->evictions++;
    }
    return true;
}

// Finds a slot for the current thread's wait. False if there is none, which counts as one lost event.
static __always_inline bool note_place(void *context, struct scratch *scratch, struct timeline *timeline, __u32 state,
                                       __u32 inside_call)
{
    struct task_struct *task = current;
    __u32 cpu = bpf_get_smp_processor_id();
    struct kernel_walk *walk = bpf_map_lookup_elem(&kernel_walks, &cpu);
    struct ids ids = {timeline->header.pid, timeline->header.tid};
    struct stack_buffer *buffer = walk ? begin_stack(task, ids, 0, has_user_stack(task)) : NULL;
    if (!buffer)
        return false;

    __u64 place = recognise_place(scratch, timeline, buffer, state, inside_call);
    timeline->may_lock = RECORD_IN(scratch, struct wait_place)->may_lock;
    // The threads of a pool differ only in their stacks' pages.
    const __u64 *registers = buffer->record.registers;
    __u64 hint = mix(mix(registers[INPUT_IP], registers[STACK_REGISTER] % PAGE_SIZE), state);
    __u64 kernel =
        place ? find_cached_kernel_stack(walk, plain((__u64)context), plain(bpf_task_pt_regs(task)), hint) : 0;
    if (!kernel || !recall_place(timeline, stack_id(place, kernel))) {
        // The kernel's frames come first in the record.
        buffer->record.flags &= ~STACK_WALKED;
        buffer->record.size[0] = 0;
        add_kernel_stack(buffer, bpf_get_stack(context, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
        __u64 unwound = kernel_stack_id(buffer);
        if (place && unwound != kernel)
            cache_kernel_stack(walk, plain((__u64)buffer->data), buffer->record.kernel_depth, unwound);
        if (!place || !recall_place(timeline, stack_id(place, unwound)))
            return send_new_place(scratch, timeline, buffer, stack_id(place, unwound));
    }
    GIVE_BACK(buffer);
    return true;
}

// Begins the current thread's wait. False if the wait does not count.
static __always_inline bool begin_wait(void *context, struct timeline *timeline, __u32 state, __u64 now)
{
    struct task_struct *task = current;
    __u32 inside_call = current_inside_call();
    if (!in_scope(task) || (settings.has_inside && !inside_call))
        return false;
    // Nearly all of a busy server's switches are in its polls, which say nothing about its locks.
    if (settings.times_locks && state && waits_for_work(task))
        return false;
    update_header(timeline, task);
    if (now - timeline->flushed >= FLUSH_AFTER_NS) {
        timeline->flushed = now;
        flush_sums(timeline);
    }
    timeline->blocked = state;
    if (settings.long_wait < __LONG_MAX__)
        timeline->goroutine_id = own_goroutine_id(task);
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return false;
    }
    bool is_noted = note_place(context, scratch, timeline, state, inside_call);
    GIVE_BACK(scratch);
    return is_noted;
}

// Accounts for a thread that leaves the CPU. Gives the time afterwards, since the thread's clocks count this work as
// its own.
static __always_inline __u64 leave_cpu(void *context, struct task_struct *task, __u32 state, __u64 now)
{
    struct timeline *timeline = need_timeline(task, now);
    if (!timeline)
        return now;
    note_missed_arrival(timeline, task, now);
    bool counts = begin_wait(context, timeline, state, now);
    __u64 later = bpf_ktime_get_ns();
    now = ONCE(shared.active) ? later : now;
    if (timeline->phase == PHASE_RUNNING && settings.sums_running)
        timeline->unsampled += now - timeline->since;
    timeline->since = now;
    timeline->phase = counts ? PHASE_WAITING : PHASE_UNCOUNTED;
    note_departure(timeline, task);
    return now;
}

PROGRAM("tp_btf/sched_switch", thread_switch, __u64)
{
    struct task_struct *previous = (struct task_struct *)context[1], *next = (struct task_struct *)context[2];
    bool is_preempted = context[0] & 1, leaves = may_be_timed(previous), arrives = may_be_timed(next);
    if (!leaves && !arrives)
        return 0;
    // The time is read before the flag, so that no time is later than the end of tracing.
    __u64 now = bpf_ktime_get_ns();
    if (!ONCE(shared.active))
        return 0;
    // A thread that has ended still has a timeline only if the kernel has skipped the hook at its exit. A thread that
    // was about to sleep when a signal came is running again, whatever older kernels pass as its state.
    if (leaves && context[3] & TASK_DEAD)
        end_timeline(previous);
    else if (leaves)
        now = leave_cpu(context, previous, is_preempted || !previous->__state ? 0 : context[3], now);
    struct timeline *timeline = arrives ? need_timeline(next, now) : NULL;
    if (timeline)
        note_arrival(timeline, next, now);
    return 0;
}

// A new thread is runnable from its fork on.
static __always_inline void time_child(struct task_struct *child)
{
    // The last thread at this address has left its timeline behind if the kernel skipped the hook at its exit.
    __u64 key = (__u64)child;
    if (settings.times && ONCE(shared.active))
        bpf_map_delete_elem(&timelines, &key);
    struct timeline *timeline =
        settings.times_waits && !settings.has_inside ? begin_timeline(child, bpf_ktime_get_ns()) : NULL;
    if (!timeline)
        return;
    struct wait_place place = {.is_new = true};
    head_record(&place.header, timeline, RECORD_WAIT_PLACE, SLOT_FIRST_WAIT);
    timeline->phase = send_event(&place.header, sizeof(place)) ? PHASE_WAITING : PHASE_UNCOUNTED;
    note_departure(timeline, child);
}

// How long a blocked thread had been off the CPU when tracing began. The scheduler notes its departure by a clock that
// leaves out interrupts and stolen time, so this is less than the truth by those since. An idle CPU's clocks stand
// still, so the present is read from this one's.
static __always_inline __u64 waited_before(struct task_struct *task)
{
    if (!has_delays(task) || !task->se.exec_start)
        return 0;
    struct rq *queue = task->se.cfs_rq->rq;
    __u64 now = current->se.cfs_rq->rq->clock - (queue->clock - queue->clock_task);
    __s64 waited = now - task->se.exec_start - (bpf_ktime_get_ns() - shared.began);
    return waited > 0 ? waited : 0;
}

static __always_inline void find_wait(struct scratch *scratch, struct task_struct *task, struct ids ids)
{
    struct header header = {};
    fill_header(&header, RECORD_WAITS, task, ids);

    __u32 state = task->__state;
    bool waits = !is_on_cpu(task), may_lock = false;
    if (waits) {
        struct stack_buffer *buffer = begin_stack(task, ids, 0, has_user_stack(task));
        if (!buffer)
            return;
        add_kernel_stack(buffer, bpf_get_task_stack(task, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
        struct wait_place *place = RECORD_IN(scratch, struct wait_place);
        find_place(place, task, state, BY_ITERATOR);
        note_java_lock(place, buffer, task, BY_ITERATOR);
        place->inside_call = 0;
        place->earlier = state ? waited_before(task) : 0;
        may_lock = place->may_lock;
        if (!(buffer->record.flags & STACK_KERNEL_ONLY))
            fill_other_stack(buffer, task);

        buffer->record.owner = ids.tid;
        if (!deliver_stack(buffer) || !send_place(scratch, &header, SLOT_FIRST_WAIT, task, BY_ITERATOR))
            return;
    }

    // The timeline is built aside and inserted whole, because the thread may be switched at any moment and make its
    // own.
    struct timeline *timeline = (struct timeline *)scratch->data;
    bpf_probe_read_kernel(timeline, sizeof(*timeline), &new_timeline);
    timeline->header = header;
    timeline->is_open = true;
    timeline->since = timeline->flushed = shared.began;
    timeline->phase = waits ? PHASE_WAITING : PHASE_RUNNING;
    timeline->blocked = state;
    timeline->may_lock = may_lock;
    timeline->goroutine_id = waits ? other_goroutine_id(task) : 0;
    note_title_of(timeline, task, BY_ITERATOR);
    if (waits)
        note_departure(timeline, task);
    __u64 key = timeline->task = (__u64)task;
    // Linux 6.1 gives only the low half of the error.
    int error = bpf_map_update_elem(&timelines, &key, timeline, BPF_NOEXIST);
    if (error && error != -EEXIST)
        count_loss(LOSS_THREADS_FULL);
    // The task has ended meanwhile, and the address may become another task's.
    if (!error && ONCE(task->flags) & PF_EXITING)
        bpf_map_delete_elem(&timelines, &key);
}

// Run by the tracer as tracing begins, until it leaves nothing unfinished. A thread without a timeline has not been
// switched since then, so it is where it was.
PROGRAM("iter.s/task", find_waits, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task || task->flags & PF_EXITING || !in_scope(task) || find_timeline(task) || ring_is_filling())
        return 0;
    struct ids ids = visible_ids(task);
    if (!ids.pid)
        return 0;
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return 0;
    }
    find_wait(scratch, task, ids);
    GIVE_BACK(scratch);
    return 0;
}
