// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Makes a thread wait, for a limited time, while the tracer changes the breakpoints of its process.
#include "common/programs.h"

enum {
    MAX_HOLD_ROUNDS = 1 << 23
}; // the most that bpf_loop allows

struct holding {
    struct ids ids;
    __u64 deadline;
    bool wants_it; // to be the anchor, or not to be
    __u32 file;    // if it waits for a file's markers instead: their key in `bindings`
};

// Looked up each time: the tracer's update replaces the entry.
static __always_inline bool is_settled(const struct holding *holding)
{
    __u32 *anchor = anchor_of(holding->ids), file = holding->file;
    if (file) {
        __u32 *waiting = bpf_map_lookup_elem(&bindings, &file);
        return !waiting || *waiting != holding->ids.pid || !is_active();
    }
    return !anchor || *anchor == ANCHOR_NOT_NEEDED || (*anchor == holding->ids.tid) == holding->wants_it ||
           !is_active();
}

static __always_inline bool is_over(const struct holding *holding)
{
    return is_settled(holding) || bpf_ktime_get_ns() > holding->deadline;
}

static long hold_once(__u32 index, struct holding *holding)
{
    char byte;
    // Reads nothing, but may sleep: on a kernel that does not preempt, this is where the tracer gets the CPU.
    bpf_copy_from_user_task(&byte, 1, NULL, current, 0);
    return is_over(holding);
}

// One loop can run out of rounds before the deadline.
static long hold_long(__u32 index, struct holding *holding)
{
    bpf_loop(MAX_HOLD_ROUNDS, hold_once, holding, 0);
    return is_over(holding);
}

// Runs in the target, as it enters its C library's execve or pthread_exit; the cookie says which. If that would end the
// anchor, the thread waits here until the tracer has moved it, and so no call is missed. Unlike a stop signal, waiting
// shows to nobody and needs nobody to end it. It waits in the same way for markers that can only be placed once their
// file has been loaded.
static __always_inline int hold(struct pt_regs *regs)
{
    struct task_struct *task = current;
    struct ids ids = visible_ids(task);
    __u64 cookie = bpf_get_attach_cookie(regs);
    enum unbound_cause cause = (__u32)cookie;
    struct holding holding = {ids, bpf_ktime_get_ns() + settings.max_hold, cause == UNBOUND_BEFORE_EXEC, cookie >> 32};
    if (is_settled(&holding) || (cause == UNBOUND_BEFORE_EXIT && task->signal->live.counter == 1))
        return 0;
    report_unbound(task, ids, cause, holding.file);
    bpf_loop(MAX_HOLD_ROUNDS, hold_long, &holding, 0);
    if (holding.file && !is_settled(&holding))
        report_unbound(task, ids, UNBOUND_AFTER_LOAD, holding.file);
    return 0;
}

PROGRAM("uprobe.s", link_hold, struct pt_regs)
{
    return hold(context);
}

PROGRAM("uprobe.s", perf_hold, struct pt_regs)
{
    return hold(context);
}
