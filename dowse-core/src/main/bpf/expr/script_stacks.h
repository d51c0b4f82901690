// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Runs a script's routine. One that needs stacks stops after its predicate, since walking them from within the
// evaluator's loop would nest too many functions. To the script a stack is an id, and the tracer is sent its frames
// once.
#pragma once
#include "expr/evaluator.h"
#include "stack/stacks.h"

enum vantage {
    FROM_KERNEL,
    FROM_SITE, // the stack is taken at a breakpoint, which may have been moved
    FROM_EXIT, // the stack is as it will be after the return
};

#ifdef RUNS_SCRIPTS

// Sends a stack unless the tracer knows its id. False if the stack did not fit, which counts as one lost event.
static __always_inline bool tell_stack(struct stack_buffer *buffer, __u64 id)
{
    if (!id || (!(id & ID_SINGLE_USE) && is_told(id))) {
        GIVE_BACK(buffer);
        return true;
    }
    buffer->record.key = id;
    buffer->record.flags |= STACK_IDENTIFIED;
    if (!send_stack(buffer))
        return false;
    if (!(id & ID_SINGLE_USE))
        note_told(id);
    return true;
}

static __always_inline struct stack_buffer *begin_script_stack(struct workspace *work, bool has_user_frames)
{
    return begin_stack(current, (struct ids){work->header.pid, work->header.tid}, 0, has_user_frames);
}

__noinline int identify_user_stack(struct workspace *work, __u32 vantage)
{
    if (!work)
        return false;
    work->inputs[INPUT_USER_STACK] = 0;
    if (!(work->wanted_stacks & WANTS_USER_STACK) || !has_user_stack(current))
        return true;
    struct stack_buffer *buffer = begin_script_stack(work, true);
    if (!buffer)
        return false;
    if (vantage == FROM_SITE)
        buffer->record.registers[INPUT_IP] = work->instruction;
    if (vantage == FROM_EXIT)
        simulate_return(buffer->record.registers, work->return_address);
    __u64 user = user_stack_id(buffer);
    work->inputs[INPUT_USER_STACK] =
        user ? user & ~ID_SINGLE_USE : __sync_fetch_and_add(&script.single_uses, 2) | ID_SINGLE_USE;
    return tell_stack(buffer, work->inputs[INPUT_USER_STACK]);
}

__noinline int identify_kernel_stack(struct workspace *work, struct stack_buffer *buffer)
{
    if (!work || !buffer)
        return false;
    work->inputs[INPUT_KERNEL_STACK] = kernel_stack_id(buffer) & ~ID_SINGLE_USE;
    return tell_stack(buffer, work->inputs[INPUT_KERNEL_STACK]);
}

// A word's bytes up to its first NUL, and that.
static __always_inline __u64 mask_of_text(__u64 word)
{
    __u64 nuls = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
    return nuls ^ (nuls - 1);
}

// What follows a name's end in the task can be left over from its earlier names.
static __always_inline void keep_comm(struct workspace *work)
{
    __u64 *comm = memory_at(work, SCRIPT_COMM);
    comm[0] = work->header.comm[0] & mask_of_text(work->header.comm[0]);
    comm[1] = comm[0] >> 56 ? work->header.comm[1] & mask_of_text(work->header.comm[1]) : 0;
}

// Starts a script's routine. True if it has stopped for stacks.
static __always_inline bool begin_acting(struct workspace *work, __u32 routine, enum side side)
{
    work->inputs[INPUT_TIME] = work->header.time;
    work->inputs[INPUT_MEMORY] = (__u64)work->data;
    keep_comm(work);
    work->turns = 0;
    work->inputs[INPUT_KERNEL_STACK] = 0;
    work->wanted_stacks = 0;
    *failure_of(work) = false;
    return evaluate(work, routine, side) && settings.stack_buffers && work->wanted_stacks;
}

static __always_inline void resume_with_user_stack(struct workspace *work, enum vantage vantage)
{
    if (identify_user_stack(work, vantage))
        evaluate(work, work->at, IN_USER_CODE);
}

static __always_inline void act_in_user_code(struct workspace *work, __u32 routine)
{
    if (begin_acting(work, routine, IN_USER_CODE))
        resume_with_user_stack(work, FROM_SITE);
}

static __always_inline void act_in_kernel(struct workspace *work, __u32 routine, void *context)
{
    if (!begin_acting(work, routine, IN_KERNEL))
        return;
    if (work->wanted_stacks & WANTS_KERNEL_STACK) {
        struct stack_buffer *buffer = begin_script_stack(work, false);
        if (!buffer)
            return;
        add_kernel_stack(buffer, bpf_get_stack(context, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
        if (!identify_kernel_stack(work, buffer))
            return;
    }
    if (identify_user_stack(work, FROM_KERNEL))
        evaluate(work, work->at, IN_KERNEL);
}

#else

static __always_inline bool begin_acting(struct workspace *work, __u32 routine, enum side side)
{
    return false;
}

static __always_inline void resume_with_user_stack(struct workspace *work, enum vantage vantage)
{
}

static __always_inline void act_in_user_code(struct workspace *work, __u32 routine)
{
}

static __always_inline void act_in_kernel(struct workspace *work, __u32 routine, void *context)
{
}

#endif
