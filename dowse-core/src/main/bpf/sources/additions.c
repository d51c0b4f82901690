// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The hooks that an addition (events added to a running trace) needs of its own. The trace that it is added to keeps
// the marks, and reports the processes.
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"

PREEMPTIBLE_HOOK("sched_process_exec", addition_exec)
{
    struct task_struct *task = current;
    struct thread *thread = find_thread(task);
    if (!thread && !settings.binds_probes)
        return;
    struct ids ids = visible_ids(task);
    if (thread)
        renew_thread(task, thread, ids);
    anchor_on_exec(task, ids);
}

PREEMPTIBLE_HOOK("sched_process_exit", addition_exit)
{
    struct task_struct *task = current;
    struct thread *thread = find_thread(task);
    bool inside = in_scope(task);
    if (!thread && !inside && !settings.binds_probes)
        return;
    struct ids ids = visible_ids(task);
    anchor_on_exit(task, ids);
    end_thread(task, thread, !task->signal->live.counter, inside);
    if (thread) {
        struct life record = {};
        fill_header(&record.header, RECORD_THREAD_EXIT, task, ids);
        send_notice(&record.header, sizeof(record), false);
    }
}
