// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks a thread's stack, or else copies it for the tracer to unwind. The record goes just ahead of its event's.
#pragma once
#include "common/rings.h"
#include "stack/copies.h"
#include "stack/identity.h"
#include "stack/repeats.h"

enum {
    RECALL_TIME_SHIFT = 27
};

static __always_inline bool finish_stack(struct stack_buffer *buffer)
{
    if (!(buffer->record.flags & (STACK_WALKED | STACK_KERNEL_ONLY)))
        leave_out_repeats(buffer);
    buffer->record.header.time = bpf_ktime_get_ns();
    bool sent = try_send(&buffer->record.header, sizeof(struct stack) + at_most(buffer->size, STACK_DATA));
    if (buffer->record.copy_slot)
        release_last_copy(buffer->record.copy_slot, sent);
    GIVE_BACK(buffer);
    return sent;
}

static __always_inline bool fill_runtime_stack(struct stack_buffer *buffer)
{
    bool is_walked = walk_runtime_stack(buffer, true);
    buffer->record.flags |= is_walked ? STACK_WALKED : 0;
    add_walked_frames(buffer);
    return is_walked;
}

// Adds the user stack of a thread that is off the CPU, from a program that can sleep.
static __always_inline void fill_other_stack(struct stack_buffer *buffer, struct task_struct *task)
{
    if (buffer->record.layout) {
        walk_other_thread(buffer, task);
        add_walked_frames(buffer);
    }
    copy_other_stack(buffer, task);
}

// Adds the current thread's user stack, if that is wanted.
static __always_inline void fill_stack(struct stack_buffer *buffer)
{
    if (buffer->record.flags & STACK_KERNEL_ONLY)
        return;
    bool is_walked = buffer->record.layout ? fill_runtime_stack(buffer) : walk_stack(buffer);
    if (!is_walked)
        copy_stack(buffer);
}

// Sends a finished stack. False if it did not fit, which counts as one lost event.
static __always_inline bool deliver_stack(struct stack_buffer *buffer)
{
    bool sent = finish_stack(buffer);
    if (!sent)
        count_loss(LOSS_RING_FULL);
    return sent;
}

static __always_inline bool send_stack(struct stack_buffer *buffer)
{
    if (!buffer)
        return false;
    fill_stack(buffer);
    return deliver_stack(buffer);
}

static __always_inline struct stack_buffer *begin_own_stack(void *context, struct ids ids, __u64 key)
{
    struct stack_buffer *buffer = begin_stack(current, ids, key, settings.user_stacks && has_user_stack(current));
    if (buffer && settings.kernel_stacks)
        add_kernel_stack(buffer, bpf_get_stack(context, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
    return buffer;
}

// Starts the stack of the current thread, which `thread` names, for a slot of the thread `owner`.
static __always_inline struct stack_buffer *begin_timed_stack(void *context, const struct header *thread, __u32 owner,
                                                              __u8 slot)
{
    struct task_struct *task = current;
    struct stack_buffer *buffer = begin_stack(task, (struct ids){thread->pid, thread->tid}, 0, has_user_stack(task));
    if (buffer) {
        add_kernel_stack(buffer, bpf_get_stack(context, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
        buffer->record.owner = owner;
        buffer->record.header.stack = slot;
    }
    return buffer;
}

// Sends the current thread's stack from a kernel hook, if events have stacks. False if the event is to be dropped.
static __always_inline bool take_stack(void *context, struct ids ids, __u64 key)
{
    return !events_have_stacks() || send_stack(begin_own_stack(context, ids, key));
}

// Sends the stack of a syscall that ends, or only refers to it if its thread has lately sent it. A stack is not
// remembered for long, because the names of compiled code change.
static __always_inline bool recall_stack(void *context, struct thread *thread)
{
    if (!settings.user_stacks)
        return take_stack(context, thread->ids, thread->syscall.start);
    struct stack_buffer *buffer = begin_own_stack(context, thread->ids, thread->syscall.start);
    if (!buffer)
        return false;
    __u64 user = user_stack_id(buffer);
    if (!user) {
        if (buffer->record.layout)
            add_walked_frames(buffer);
        copy_stack(buffer);
        return deliver_stack(buffer);
    }
    __u64 fingerprint = mix(stack_id(user, kernel_stack_id(buffer)), thread->syscall.start >> RECALL_TIME_SHIFT);
    __u32 memory = fingerprint % STACK_MEMORIES;
    buffer->record.header.stack = memory + 1;
    if (thread->stacks[memory] == fingerprint)
        GIVE_BACK(buffer);
    else if (!send_stack(buffer))
        return false;
    thread->stacks[memory] = fingerprint;
    thread->syscall.header.stack = memory + 1;
    return true;
}
