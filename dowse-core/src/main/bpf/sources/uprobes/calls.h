// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Reports calls as they end, and ends those that will never return.
#pragma once
#include "common/spans.h"
#include "expr/workspace.h"
#include "sources/uprobes/open_calls.h"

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
    if ((outcome == OUTCOME_RETURNED || !(span->flags & SPAN_QUIET)) && account(span, 0, own_task()))
        send_event_of(own_task(), &span->header, sizeof(*span) + at_most(span->data_size, room));
    else
        report_dropped(span);
}

static __always_inline void end_open_call(struct call_key *key, struct span *span, enum outcome outcome)
{
    span->header.time = bpf_ktime_get_ns();
    report_span(span, span->flags & SPAN_ASIDE ? OUTCOME_ABANDONED : outcome, settings.kept_data);
    remove_call(key);
}

struct ending {
    __u32 tgid;
    __u32 outcome;
    __u32 tid;
    bool with_process;
    __u64 stack_pointer;
};

static __always_inline bool end_process_call(struct call_key key, struct span *span, struct ending *ending)
{
    if (key.tgid == ending->tgid)
        end_open_call(&key, span, ending->outcome);
    return false;
}

CALL_VISITOR(end_process_call)

static __always_inline void end_process_calls(struct task_struct *task, enum outcome outcome)
{
    struct ending ending = {.tgid = task->tgid, .outcome = outcome};
    if (settings.traces_calls)
        FOR_EACH_CALL(end_process_call, &ending);
}

static __always_inline bool end_thread_call(struct call_key key, struct span *span, struct ending *ending)
{
    if (key.tgid != ending->tgid || key.goroutine || span->header.tid != ending->tid)
        return false;
    if (key.frame - ending->stack_pointer + NEAR_AT_EXIT < 2 * NEAR_AT_EXIT)
        end_open_call(&key, span, ending->outcome);
    else if (!ending->with_process)
        span->flags |= SPAN_ASIDE;
    return false;
}

CALL_VISITOR(end_thread_call)

// A call that this thread began on a fiber's stack stays open, since another thread may resume it.
static __always_inline void end_thread_calls(struct task_struct *task, struct thread *thread)
{
    if (!settings.traces_calls || !thread->has_called)
        return;
    struct pt_regs regs;
    bpf_probe_read_kernel(&regs, sizeof(regs), (void *)bpf_task_pt_regs(task));
    bool with_process = task->signal->flags & SIGNAL_GROUP_EXIT || task->signal->group_exec_task;
    struct ending ending = {task->tgid, OUTCOME_THREAD_ENDED, thread->ids.tid, with_process, stack_pointer(&regs)};
    FOR_EACH_CALL(end_thread_call, &ending);
}
