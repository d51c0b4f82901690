// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Makes a thread wait for the tracer, for a limited time. Unlike a stop signal, waiting shows to nobody and needs
// nobody to end it.
#pragma once
#include "sources/uprobes/anchors.h"

enum {
    MAX_PAUSE_ROUNDS = 1 << 23, // the most that bpf_loop allows
    JOBCTL_TRAP_STOP = 1 << 19,
};

struct licence licence SEC(".data.licence");

struct pause {
    struct ids ids;
    __u64 deadline;
    bool wants_it;   // whether the thread waits to become the anchor, or to stop being it
    bool wants_hold; // whether it waits for the tracer to stop it by ptrace instead
    __u32 file;      // if it waits for a file's markers instead: their key in `bindings`
    __u32 refusals;
};

// Whether the tracer has done what the thread waits for. The entry is looked up each time, since the tracer's update
// replaces it.
static __always_inline bool is_settled(const struct pause *pause)
{
    if (settings.may_license && pause->wants_hold)
        return current->jobctl & JOBCTL_TRAP_STOP || ONCE(licence.refusals) != pause->refusals;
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
    // On a kernel that does not preempt, this is where the tracer gets the CPU. The kernel offers it only on its way to
    // a page that is mapped, so the byte is one of the thread's stack.
    __u64 address = stack_pointer((const struct pt_regs *)bpf_task_pt_regs(current));
    bpf_copy_from_user_task(&byte, 1, (void *)address, current, 0);
    return is_over(pause);
}

// One loop can run out of rounds before the deadline.
static long pause_long(__u32 index, struct pause *pause)
{
    bpf_loop(MAX_PAUSE_ROUNDS, pause_once, pause, 0);
    return is_over(pause);
}

// False if the time ran out.
static __always_inline bool wait_for_tracer(struct pause *pause)
{
    bpf_loop(MAX_PAUSE_ROUNDS, pause_long, pause, 0);
    return is_settled(pause);
}
