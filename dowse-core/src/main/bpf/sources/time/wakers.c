// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Who ends a wait, and when. The hook runs in the waker, or in an interrupt on top of some other thread.
#include "common/programs.h"
#include "sources/time/timelines.h"
#include "stack/stacks.h"

// A packet for this machine is received in a software interrupt, as its sender leaves the network code. The sender is
// the waker, and is kept here meanwhile.
MAP(senders, PERCPU_ARRAY, __u32, __u64, 1, 0);

static __always_inline __u64 *sender_here(void)
{
    __u32 zero = 0;
    return bpf_map_lookup_elem(&senders, &zero);
}

// The kernel's own count of interrupts is out of reach without CONFIG_KALLSYMS_ALL. But an interrupt of kernel code
// runs on a stack of its own, and a hook's context is on the stack that is in use.
static __always_inline bool in_interrupt(void *context)
{
    struct task_struct *task = current;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    __u64 bottom = (__u64)READ(task, stack);
    if (!task->pid || plain((__u64)context) - bottom >= plain((__u64)regs) - bottom)
        return true;
    return !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) && was_interrupted(regs);
}

PROGRAM("tp_btf/softirq_raise", packet_sent, __u64)
{
    __u64 *sender = (__u32)context[0] == NET_RX_SOFTIRQ ? sender_here() : NULL;
    if (sender && !in_interrupt(context))
        *sender = bpf_get_current_task();
    return 0;
}

PROGRAM("tp_btf/softirq_exit", packets_received, __u64)
{
    __u64 *sender = (__u32)context[0] == NET_RX_SOFTIRQ ? sender_here() : NULL;
    if (sender)
        *sender = 0;
    return 0;
}

static __always_inline void name_waker(struct timeline *timeline, struct task_struct *task, bool is_thread)
{
    struct waker *waker = &timeline->waker;
    if (!is_thread) {
        *waker = (struct waker){.kind = WAKER_INTERRUPT};
        return;
    }
    if (waker->kind != WAKER_THREAD || timeline->waker_task != (__u32)task->pid) {
        struct ids ids = visible_ids(task);
        *waker = (struct waker){.pid = ids.pid, .tid = ids.tid, .kind = WAKER_THREAD};
        timeline->waker_task = task->pid;
    }
    copy_comm(waker->comm, task);
}

// Sends the waker's stack. For a waker that is out of scope, only the kernel's frames are taken.
static __always_inline bool send_waker_stack(void *context, struct timeline *timeline, bool has_user_frames)
{
    struct header header = {.pid = timeline->waker.pid, .tid = timeline->waker.tid};
    struct stack_buffer *buffer = begin_timed_stack(context, &header, timeline->header.tid, SLOT_WAKER);
    if (!buffer)
        return false;
    buffer->record.flags |= has_user_frames ? 0 : STACK_KERNEL_ONLY;
    __u64 user = user_stack_id(buffer), id = stack_id(user, user ? kernel_stack_id(buffer) : 0);
    if (id && id == timeline->waker_stack) {
        GIVE_BACK(buffer);
        return true;
    }
    fill_stack(buffer);
    bool sent = finish_stack(buffer);
    timeline->waker_stack = sent ? id : 0;
    return sent;
}

PROGRAM("tp_btf/sched_waking", thread_woken, __u64)
{
    struct task_struct *sleeper = (struct task_struct *)context[0], *task = current;
    struct timeline *timeline = may_be_timed(sleeper) ? find_timeline(sleeper) : NULL;
    if (!timeline || !shared.active || (settings.times_locks && timeline->is_away && timeline->phase != PHASE_WAITING))
        return 0;
    __u64 *sender = sender_here();
    bool is_thread = !in_interrupt(context) || (sender && *sender == bpf_get_current_task());
    timeline->woken = bpf_ktime_get_ns();
    name_waker(timeline, task, is_thread);
    // A thread that is still on its CPU has not said yet what it is about to wait for.
    if (settings.times_locks && timeline->is_away && !timeline->may_lock)
        timeline->waker.has_stack = false;
    else if (settings.waker_stacks && (!settings.has_inside || timeline->phase == PHASE_WAITING))
        timeline->waker.has_stack =
            send_waker_stack(context, timeline, is_thread && timeline->waker.pid && in_scope(task));
    return 0;
}
