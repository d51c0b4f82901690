// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds the functions that would gain by the trampoline, and holds a thread back before it can meet a replaced return
// address. Licence.java has the reasoning. These functions serve every thread of the process, in scope or not, and
// go on after tracing is off, since the kernel does too.
#pragma once
#include "sources/uprobes/pause.h"

enum {
    HOT_HITS = 64,
    HOT_NANOS = 64000000,
    // A thread is held well before the kernel stops following its calls.
    DEEP = MAX_URETPROBE_DEPTH - 16,
};

// A thread can wait only in a program that may sleep, and a script's calls are not watched.
#define MAY_LICENSE (sizeof(MAY_SLEEP) > 1 && !IS_SCRIPT && settings.may_license)

// The requests have a ring of their own, since the pump can be waiting for a stalled output.
RING(licence_requests);

static __always_inline void ask_tracer(enum licence_cause cause, __u32 subject)
{
    struct licence_request request = {cause, subject, ONCE(licence.timeouts), 0};
    bpf_ringbuf_output(&licence_requests, &request, sizeof(request), BPF_RB_FORCE_WAKEUP);
}

// Counts a hit, and is true for the one that shows a high rate. Hits that race may be counted as one.
static __always_inline bool becomes_hot(struct heat *heat)
{
    if (heat->state != HEAT_WATCHED || heat->hits++ % HOT_HITS)
        return false;
    __u64 now = bpf_ktime_get_ns(), took = now - heat->since;
    heat->since = now;
    if (took < HOT_NANOS)
        heat->state = HEAT_REACHED;
    return took < HOT_NANOS;
}

static __always_inline __u64 trampoline_of(struct task_struct *task)
{
    return READ(task, mm, uprobes_state.xol_area, vaddr);
}

// Whether any of the thread's frames returns to the trampoline. The kernel's list also keeps calls that are over.
__noinline int has_replaced_returns(__u64 stack_pointer)
{
    struct task_struct *task = current;
    __u64 trampoline = trampoline_of(task);
    struct return_instance *pending = READ(task, utask, return_instances);
    for (int depth = 0; pending && depth < MAX_URETPROBE_DEPTH; depth++, pending = READ(pending, next))
        if (frame_of_return(pending) >= stack_pointer && frame_returns_to(frame_of_return(pending), trampoline))
            return true;
    return false;
}

// Waits until the tracer has taken hold of the thread. All waits share a deadline, so that a tracer that has been
// stopped delays the process only once. Without its answer, an exception from new code would end the process, so
// that is stopped instead.
__noinline int hold_thread(__u32 cause)
{
    __u64 now = bpf_ktime_get_ns();
    __sync_val_compare_and_swap(&licence.deadline, 0, now + settings.max_pause);
    struct pause pause = {visible_ids(current), ONCE(licence.deadline) ?: now + settings.max_pause, .wants_hold = true,
                          .refusals = ONCE(licence.refusals)};
    if (now < pause.deadline)
        ask_tracer(cause, pause.ids.tid);
    if (wait_for_tracer(&pause))
        return 0;
    __sync_fetch_and_add(&licence.timeouts, 1);
    if (cause == LICENCE_HAZARD && licence.has_new_code) {
        bpf_send_signal_thread(SIGSTOP);
        ask_tracer(LICENCE_STOPPED, pause.ids.tid);
    }
    return 0;
}

// Runs at the entry of a function that may get the trampoline, and at each of its departures. A call on a signal's
// stack can make the kernel forget those that were interrupted.
static __always_inline void watch_site(struct pt_regs *regs, struct site *site, __u32 index)
{
    struct task_struct *task = current;
    bool is_hazard;
    if (site->role == ROLE_LEAVE) {
        site->heat.state = HEAT_REACHED;
        is_hazard = licence.state >= LICENCE_GRANTED && frame_returns_to(frame_on_entry(regs), trampoline_of(task));
    } else {
        bool is_unfit = task->sas_ss_size || (task->utask->depth >= DEEP && !licence.has_ended);
        if (!is_unfit && becomes_hot(&site->heat))
            ask_tracer(LICENCE_HOT, index);
        is_hazard = is_unfit && licence.state == LICENCE_GRANTED;
    }
    if (is_hazard)
        hold_thread(LICENCE_HAZARD);
}

struct heat guard_heat SEC(".data.licence_heat") = {.state = HEAT_WATCHED};

// Runs at the functions of the C library and the loader that an unwinder, a coroutine or new code has to come through.
static __always_inline void guard_licence(struct pt_regs *regs, enum licence_cause cause)
{
    struct task_struct *task = current;
    if (cause == LICENCE_EXIT && task->pid != task->tgid)
        return;
    if (becomes_hot(&guard_heat))
        ask_tracer(LICENCE_COSTLY, 0);
    struct thread *thread = find_thread(task);
    // The tracer sets the state and then reads this flag, so one of the two sees what the other has written.
    if (cause != LICENCE_HAZARD || (thread && thread->innermost))
        __sync_fetch_and_or(&licence.is_spoilt, true);
    __u32 state = ONCE(licence.state);
    if (cause == LICENCE_LOAD && state == LICENCE_GRANTED)
        licence.has_new_code = true;
    if (cause != LICENCE_HAZARD && state == LICENCE_GRANTED)
        hold_thread(LICENCE_LOAD);
    else if (state >= LICENCE_GRANTED && has_replaced_returns(stack_pointer(regs)))
        hold_thread(LICENCE_HAZARD);
}
