// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The kernel binds a process's breakpoints to one of its threads, the anchor, and stops placing them when that thread
// ends: by itself, or because another thread calls exec. The code here tells the tracer, which then binds them again.
#pragma once
#include "common/rings.h"

// For each binding whose hits count, the process that it was made for. The kernel runs a return probe for every
// process that has one pending at that site, whoever asked for it.
MAP(bindings, HASH, __u32, __u32, 1, 0);

// Maps a process to its anchor, or to 0 while it has none.
MAP(anchors, HASH, __u32, __u32, 1, 0);

static __always_inline void report_unbound(struct task_struct *task, struct ids ids, enum unbound_cause cause,
                                           __u32 file)
{
    struct life record = {.status = cause, .other = file, .amount = settings.first_probe};
    fill_header(&record.header, RECORD_UNBOUND, task, ids);
    send_notice(&record.header, sizeof(record), true);
}

static __always_inline __u32 *anchor_of(struct ids ids)
{
    return settings.binds_probes ? bpf_map_lookup_elem(&anchors, &ids.pid) : NULL;
}

static __always_inline void anchor_on_exit(struct task_struct *task, struct ids ids)
{
    __u32 *anchor = anchor_of(ids);
    if (!anchor || *anchor != ids.tid)
        return;
    *anchor = 0;
    struct signal_struct *signal = task->signal;
    if (signal->live.counter && !(signal->flags & SIGNAL_GROUP_EXIT) && !signal->group_exec_task)
        report_unbound(task, ids, UNBOUND_AFTER_EXIT, 0);
}

static __always_inline void anchor_on_exec(struct task_struct *task, struct ids ids)
{
    __u32 *anchor = anchor_of(ids);
    if (anchor && *anchor && *anchor != ANCHOR_NOT_NEEDED)
        *anchor = ids.tid;
    else if (anchor && !*anchor)
        report_unbound(task, ids, UNBOUND_AFTER_EXEC, 0);
}
