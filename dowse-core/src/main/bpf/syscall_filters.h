// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Users' filters on syscalls. One that meets a page that is absent on entry runs again on exit.
#pragma once
#include "evaluator.h"

enum verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_LATER,
};

__noinline int judge_syscall(struct thread *thread, __u32 routine, bool is_tentative)
{
    struct workspace *work = thread ? take_workspace() : NULL;
    if (!work)
        return VERDICT_NO;
    const struct span *span = &thread->syscall;
    work->header = span->header;
    work->inputs[INPUT_SYSCALL_RESULT] = span->result;
    for (int i = 0; i < ARGUMENTS; i++)
        work->inputs[INPUT_SYSCALL_ARGUMENTS + i] = span->args[i];
    work->inputs[INPUT_PID] = span->header.pid;
    work->inputs[INPUT_TID] = span->header.tid;
    work->inputs[INPUT_CPU] = span->header.cpu;
    work->inputs[INPUT_DURATION] = span->header.time - span->start;
    work->has_result = true;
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
    thread->filter = filter & ~(FILTER_WAITS | FILTER_READS);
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
                                          : judge_syscall(thread, filter & ~FILTER_READS, has_second_chance);
    defer_filter(thread, verdict == VERDICT_LATER ? filter : 0);
    return verdict != VERDICT_NO;
}

// For another thread than the current one, whose memory is out of reach. One that does not pass is judged again on
// exit.
static __always_inline void filter_blocked(struct thread *thread, const struct plan *plan)
{
    if (!settings.filters_syscalls)
        return;
    __u32 filter = ONCE(plan->filter);
    bool passes =
        !filter || (!(filter & (FILTER_WAITS | FILTER_READS)) && judge_syscall(thread, filter, true) == VERDICT_YES);
    defer_filter(thread, passes ? 0 : filter);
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
