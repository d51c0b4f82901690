// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Users' filters on syscalls. A filter that meets a page that is absent on entry runs again on exit.
#pragma once
#include "expr/evaluator.h"

enum verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_LATER,
};

static __always_inline void describe_syscall(struct workspace *work, const struct span *span)
{
    work->header = span->header;
    work->inputs[INPUT_SYSCALL_RESULT] = span->result;
    for (int i = 0; i < ARGUMENTS; i++)
        work->inputs[INPUT_SYSCALL_ARGUMENTS + i] = span->args[i];
    work->inputs[INPUT_PID] = span->header.pid;
    work->inputs[INPUT_TID] = span->header.tid;
    work->inputs[INPUT_CPU] = span->header.cpu;
    work->inputs[INPUT_DURATION] = span->header.time - span->start;
    work->has_result = true;
}

__noinline int judge_syscall(struct thread *thread, __u32 routine, bool is_tentative)
{
    struct workspace *work = thread ? take_workspace() : NULL;
    if (!work)
        return VERDICT_NO;
    describe_syscall(work, &thread->syscall);
    work->is_tentative = is_tentative;
    bool accepted = evaluate(work, routine, IN_KERNEL);
    enum verdict verdict = accepted ? VERDICT_YES : work->is_tentative == is_tentative ? VERDICT_NO : VERDICT_LATER;
    work->is_tentative = false;
    GIVE_BACK(work);
    return verdict;
}

// Nothing is said of the thread's open syscall until it has passed this filter, if there is one, on exit.
static __always_inline void defer_filter(struct thread *thread, __u32 filter)
{
    if (!settings.filters_syscalls)
        return;
    thread->filter = filter & ~FILTER_WAITS;
    if (thread->filter)
        thread->syscall.flags |= SPAN_QUIET;
}

static __always_inline bool may_pass_filter(struct thread *thread, const struct plan *plan)
{
    if (!settings.filters_syscalls)
        return true;
    __u32 filter = ONCE(plan->filter);
    bool has_second_chance = !(plan->flags & (PLAN_NO_RETURN | PLAN_EXECUTES));
    int verdict = !filter                 ? VERDICT_YES
                  : filter & FILTER_WAITS ? VERDICT_LATER
                                          : judge_syscall(thread, filter, has_second_chance);
    defer_filter(thread, verdict == VERDICT_LATER ? filter : 0);
    return verdict != VERDICT_NO;
}

struct blocked_call {
    struct workspace *work;
    struct task_struct *task;
    __u32 routine;
};

static long try_filter(__u32 index, struct blocked_call *call)
{
    struct workspace *work = call->work;
    work->lacked = 0;
    work->is_tentative = true;
    work->accepted = evaluate(work, call->routine, IN_KERNEL);
    if (!work->lacked)
        return true;
    take_excerpt(work, index, call->task);
    return false;
}

static __always_inline bool passes_blocked(struct thread *thread, struct task_struct *task, __u32 routine)
{
    struct workspace *work = take_workspace();
    if (!work)
        return false;
    describe_syscall(work, &thread->syscall);
    begin_excerpts(work);
    struct blocked_call call = {work, task, routine};
    bpf_loop(EXCERPTS + 1, try_filter, &call, 0);
    bool passes = work->accepted && !work->lacked;
    work->reads_excerpts = work->is_tentative = false;
    GIVE_BACK(work);
    return passes;
}

// Filters the syscall of a blocked thread, from a program that can sleep. A syscall that does not pass is judged again
// on exit.
static __always_inline void filter_blocked(struct thread *thread, struct task_struct *task, const struct plan *plan)
{
    if (!settings.filters_syscalls)
        return;
    __u32 filter = ONCE(plan->filter);
    defer_filter(thread, !filter || (!(filter & FILTER_WAITS) && passes_blocked(thread, task, filter)) ? 0 : filter);
}

static __always_inline bool awaits_filter(const struct thread *thread)
{
    return settings.filters_syscalls && thread->filter;
}

static __always_inline bool passes_filter(struct thread *thread)
{
    return !awaits_filter(thread) ||
           (thread->syscall.outcome == OUTCOME_RETURNED && judge_syscall(thread, thread->filter, false));
}
