// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Makes a thread wait, for a limited time, while the tracer changes the breakpoints of its process.
#include "common/programs.h"

enum {
    MAX_PAUSE_ROUNDS = 1 << 23
}; // the most that bpf_loop allows

struct pause {
    struct ids ids;
    __u64 deadline;
    bool wants_it; // whether the thread waits to become the anchor, or to stop being it
    __u32 file;    // if the thread waits for a file's markers instead: their key in `bindings`
};

// Whether the tracer has done what the thread waits for. The entry is looked up each time, since the tracer's update
// replaces it.
static __always_inline bool is_settled(const struct pause *pause)
{
    __u32 *anchor = anchor_of(pause->ids), file = pause->file;
    if (file) {
        __u32 *waiting = bpf_map_lookup_elem(&bindings, &file);
        return !waiting || *waiting != pause->ids.pid || !is_active();
    }
    return !anchor || *anchor == ANCHOR_NOT_NEEDED || (*anchor == pause->ids.tid) == pause->wants_it || !is_active();
}

static __always_inline bool is_over(const struct pause *pause)
{
    return is_settled(pause) || bpf_ktime_get_ns() > pause->deadline;
}

static long pause_once(__u32 index, struct pause *pause)
{
    char byte;
    // Reads nothing, but may sleep: on a kernel that does not preempt, this is where the tracer gets the CPU.
    bpf_copy_from_user_task(&byte, 1, NULL, current, 0);
    return is_over(pause);
}

// One loop can run out of rounds before the deadline.
static long pause_long(__u32 index, struct pause *pause)
{
    bpf_loop(MAX_PAUSE_ROUNDS, pause_once, pause, 0);
    return is_over(pause);
}

// Runs in the target, as it enters its C library's execve or pthread_exit; the cookie says which. If that would end the
// anchor, the thread waits here until the tracer has moved it, and so no call is missed. Unlike a stop signal, waiting
// shows to nobody and needs nobody to end it. It waits in the same way for markers that can only be placed once their
// file has been loaded.
static __always_inline int pause_thread(struct pt_regs *regs)
{
    struct task_struct *task = current;
    struct ids ids = visible_ids(task);
    __u64 cookie = bpf_get_attach_cookie(regs);
    enum unbound_cause cause = (__u32)cookie;
    struct pause pause = {ids, bpf_ktime_get_ns() + settings.max_pause, cause == UNBOUND_BEFORE_EXEC, cookie >> 32};
    if (is_settled(&pause) || (cause == UNBOUND_BEFORE_EXIT && task->signal->live.counter == 1))
        return 0;
    report_unbound(task, ids, cause, pause.file);
    bpf_loop(MAX_PAUSE_ROUNDS, pause_long, &pause, 0);
    if (pause.file && !is_settled(&pause))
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
