// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Makes a thread wait, for a limited time, while the tracer changes the breakpoints of its process.
#include "common/programs.h"
#include "sources/uprobes/licence.h"

// Runs in the target, as it enters its C library's execve or pthread_exit; the cookie says which. If that would end the
// anchor, the thread waits here until the tracer has moved it, and so no call is missed. It waits in the same way for
// markers that can only be placed once their file has been loaded. A licence's guards come here too.
static __always_inline int pause_thread(struct pt_regs *regs)
{
    struct task_struct *task = current;
    struct ids ids = visible_ids(task);
    __u64 cookie = bpf_get_attach_cookie(regs);
    enum unbound_cause cause = (__u32)cookie;
    if (MAY_LICENSE && (__u32)cookie >= LICENCE_HOT) {
        guard_licence(regs, (__u32)cookie);
        return 0;
    }
    struct pause pause = {ids, bpf_ktime_get_ns() + settings.max_pause, cause == UNBOUND_BEFORE_EXEC,
                          .file = cookie >> 32};
    if (is_settled(&pause) || (cause == UNBOUND_BEFORE_EXIT && task->signal->live.counter == 1))
        return 0;
    report_unbound(task, ids, cause, pause.file);
    if (!wait_for_tracer(&pause) && pause.file)
        report_unbound(task, ids, UNBOUND_AFTER_LOAD, pause.file);
    return 0;
}

PROGRAM("uprobe.s", link_pause, struct pt_regs)
{
    return pause_thread(context);
}

PROGRAM("uprobe.s", perf_pause, struct pt_regs)
{
    return pause_thread(context);
}
