// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The calls that are open, and how they end other than by returning.
#pragma once
#include "spans.h"
#include "workspace.h"
#include "x86_64.h"

// A value is a span, then settings.kept_data bytes for its items.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, sizeof(struct call_key));
    __uint(value_size, sizeof(struct span));
    __uint(max_entries, 1);
} calls SEC(".maps");

enum {
    // A frame this close to a thread's stack pointer as it ends is on that thread's own stack.
    NEAR_AT_EXIT = 16384
};

static __always_inline void report_dropped(struct span *span)
{
    span->outcome = OUTCOME_DROPPED;
    if ((settings.nests && span->header.type == RECORD_CALL) || span->flags & SPAN_STACKED)
        try_send(&span->header, sizeof(*span));
}

// The span's end time has been set. `room` is how many bytes follow it.
static __always_inline void report_span(struct span *span, enum outcome outcome, __u64 room)
{
    span->outcome = outcome;
    if ((outcome == OUTCOME_RETURNED || !(span->flags & SPAN_QUIET)) && account(span, 0))
        send_event_of(own_task(), &span->header, sizeof(*span) + at_most(span->data_size, room));
    else
        report_dropped(span);
}

static __always_inline void end_open_call(struct call_key *key, struct span *span, enum outcome outcome)
{
    span->header.time = bpf_ktime_get_ns();
    report_span(span, span->flags & SPAN_ASIDE ? OUTCOME_ABANDONED : outcome, settings.kept_data);
    bpf_map_delete_elem(&calls, key);
}

struct ending {
    __u32 tgid;
    __u32 outcome;
    __u32 tid;
    bool with_process;
    __u64 stack_pointer;
};

static long end_process_call(void *map, struct call_key *key, struct span *span, struct ending *ending)
{
    if (key->tgid == ending->tgid)
        end_open_call(key, span, ending->outcome);
    return 0;
}

static __always_inline void end_process_calls(struct task_struct *task, enum outcome outcome)
{
    struct ending ending = {.tgid = task->tgid, .outcome = outcome};
    if (settings.traces_calls)
        bpf_for_each_map_elem(&calls, end_process_call, &ending, 0);
}

static long end_thread_call(void *map, struct call_key *key, struct span *span, struct ending *ending)
{
    if (key->tgid != ending->tgid || key->goroutine || span->header.tid != ending->tid)
        return 0;
    if (key->frame - ending->stack_pointer + NEAR_AT_EXIT < 2 * NEAR_AT_EXIT)
        end_open_call(key, span, ending->outcome);
    else if (!ending->with_process)
        span->flags |= SPAN_ASIDE;
    return 0;
}

// A call that this thread began on a fiber's stack stays open, since another thread may resume it.
static __always_inline void end_thread_calls(struct task_struct *task, struct thread *thread)
{
    if (!settings.traces_calls || !thread->has_called)
        return;
    struct pt_regs regs;
    bpf_probe_read_kernel(&regs, sizeof(regs), (void *)bpf_task_pt_regs(task));
    bool with_process = task->signal->flags & SIGNAL_GROUP_EXIT || task->signal->group_exec_task;
    struct ending ending = {task->tgid, OUTCOME_THREAD_ENDED, thread->ids.tid, with_process, stack_pointer(&regs)};
    bpf_for_each_map_elem(&calls, end_thread_call, &ending, 0);
}
