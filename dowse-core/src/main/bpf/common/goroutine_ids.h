// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Reads the id of the goroutine that a thread runs for. Where runtime.g keeps it depends on Go's version, so it is
// found by the fields around it. That needs no symbols, and nothing to be known of a process beforehand.
#pragma once
#include "stack/goroutines.h"

enum {
    GO_SAVED_SELF = 72, // sched.g, which points back to its g
    // stktopsp is at this offset, or in Go 1.23 and 1.24 in the next word. It is followed by param, atomicstatus and
    // goid.
    GO_FIRST_POINTER = 128,
    GO_FIRST_FRAME = 32, // how far stktopsp is below the top of the stack; no frame pointer is that high
    GO_STATUS_AFTER = 16,
    GO_ID_AFTER = 24,
    GO_BEING_SCANNED = 0x1000,
    // A bit for each status in which a goroutine is alive: runnable, running, in a syscall, waiting, having its stack
    // copied, and preempted. A dead one keeps its id.
    GO_LIVE_STATUSES = 0x31e,
};

// The id in a g; 0 for the g of a thread's own stack or of its signal stack, and for anything that is not a g.
static __always_inline __u64 id_in_goroutine(struct task_struct *task, bool is_other, __u64 g)
{
    if (!g || word_of(task, is_other, g + GO_SAVED_SELF) != g)
        return 0;
    __u64 first = word_of(task, is_other, g + GO_STACK_TOP) - GO_FIRST_FRAME, at = g + GO_FIRST_POINTER;
    if (word_of(task, is_other, at) != first) {
        at += sizeof(__u64);
        if (word_of(task, is_other, at) != first)
            return 0;
    }
    __u32 status = word_of(task, is_other, at + GO_STATUS_AFTER) & ~GO_BEING_SCANNED;
    return status < 32 && GO_LIVE_STATUSES >> status & 1 ? word_of(task, is_other, at + GO_ID_AFTER) : 0;
}

__noinline long find_goroutine_id(void)
{
    struct task_struct *task = current;
    __u64 id = id_in_goroutine(task, false, user_word(go_g_slot(task)));
    return id ?: id_in_goroutine(task, false, running_goroutine(task, false));
}

// The id of the current thread's goroutine; 0 if it has none.
static __always_inline __u64 own_goroutine_id(struct task_struct *task)
{
    return may_run_go(task) ? find_goroutine_id() : 0;
}

// Like own_goroutine_id, for a thread that is blocked. It takes a program that can sleep.
static __always_inline __u64 other_goroutine_id(struct task_struct *task)
{
    return may_run_go(task) ? id_in_goroutine(task, true, running_goroutine(task, true)) : 0;
}
