// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The probes that only scripts have.
#ifdef RUNS_SCRIPTS
#include "common/programs.h"
#include "expr/script_stacks.h"

// Run by the tracer ahead of BEGIN.
PROGRAM("raw_tp", script_begin, void)
{
    script.began = bpf_ktime_get_ns();
    return 0;
}

// BEGIN, END and interval. The tracer runs it, on a thread of its own, so no scope applies.
PROGRAM("raw_tp", script_tick, void)
{
    struct task_struct *task = current;
    struct workspace *work = take_workspace();
    if (!work)
        return 0;
    struct ids ids = visible_ids(task);
    fill_header(&work->header, RECORD_HIT, task, ids);
    work->header.time = bpf_ktime_get_ns();
    work->inputs[INPUT_PID] = ids.pid;
    work->inputs[INPUT_TID] = ids.tid;
    work->inputs[INPUT_CPU] = work->header.cpu;

    begin_acting(work, script.routine, IN_KERNEL);
    GIVE_BACK(work);
    return 0;
}

// The cookie is the routine.
PROGRAM("perf_event", script_sample, struct bpf_perf_event_data)
{
    struct task_struct *task = current;
    struct workspace *work = counts_in_kernel(task) ? describe_kernel_hit(task) : NULL;
    if (!work)
        return 0;
    copy_registers(&context->regs, work->inputs);
    act_in_kernel(work, bpf_get_attach_cookie(context), context);
    GIVE_BACK(work);
    return 0;
}

#endif
