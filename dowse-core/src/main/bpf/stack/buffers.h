// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The buffers in which the record of a stack is built.
#pragma once

#include "common/pools.h"
#include "runtime/processes.h"
#include "runtime/state.h"
#include "stack/walks.h"

struct stack_buffer {
    __u32 taken;
    __u32 index;
    __u32 size; // the bytes of `data` in use
    __u64 next; // the state of a loop
    __u64 end;
    __u64 tops[2]; // where Go has said that the stack of each piece of a copy ends; otherwise 0

    struct stack record;
    __u8 data[2 * STACK_DATA + PAGE_SIZE];
    struct walk walk;
    struct runtime_walk runtime;
};

// The barrier keeps the offsets of the walk's fields small enough for an instruction, and so their addresses off the
// BPF stack.
static __always_inline struct walk *walk_of(struct stack_buffer *buffer)
{
    struct walk *walk = &buffer->walk;
    barrier_var(walk);
    return walk;
}

static __always_inline struct runtime_walk *runtime_of(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = &buffer->runtime;
    barrier_var(runtime);
    return runtime;
}

POOL(stack_buffers, struct stack_buffer)

static __always_inline bool events_have_stacks(void)
{
    return settings.user_stacks || settings.kernel_stacks;
}

static __always_inline void *stack_data_end(struct stack_buffer *buffer)
{
    return buffer->data + at_most(buffer->size, STACK_DATA);
}

// Prepares the buffer for the runtime of its process, if that has one.
__noinline int find_runtime(struct stack_buffer *buffer)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    __u32 key = buffer->record.header.pid;
    struct runtime_use *use = bpf_map_lookup_elem(&runtime_processes, &key);
    if (!use)
        return 0;
    runtime->use = *use;
    key = runtime->use.layout;
    if (runtime->layout_number != key) {
        bpf_probe_read_kernel(&runtime->layout, sizeof(runtime->layout), bpf_map_lookup_elem(&runtime_layouts, &key));
        runtime->layout_number = key;
    }
    buffer->record.layout = runtime->layout.kind ? key : 0;
    runtime->kind = runtime->layout.kind;
    runtime->is_other = runtime->has_interpreted = runtime->is_walked = false;
    runtime->wanted_size = 0;
    runtime->count = runtime->hash = runtime->last_begin = runtime->last_resume = 0;
    return 0;
}

// Takes a buffer and starts a stack's record. Null if all buffers are taken, which counts as one lost event. `key` is
// how the event will name its stack.
static __always_inline struct stack_buffer *begin_stack(struct task_struct *task, struct ids ids, __u64 key,
                                                        bool has_user_frames)
{
    struct stack_buffer *buffer = take_from_stack_buffers();
    if (!buffer) {
        count_loss(LOSS_BUSY);
        return NULL;
    }
    __builtin_memset(&buffer->record, 0, sizeof(buffer->record));
    fill_header(&buffer->record.header, RECORD_STACK, task, ids);
    buffer->record.key = key;
    buffer->record.first_frame = task->mm->start_stack;
    buffer->record.salt = salt_of(task);
    buffer->size = buffer->tops[0] = buffer->tops[1] = 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    copy_registers(regs, buffer->record.registers);
    buffer->record.flags = (runs_32_bit_code(regs) ? STACK_COMPAT : 0) | (has_user_frames ? 0 : STACK_KERNEL_ONLY) |
                           (are_mappings_doubted(task) ? STACK_DOUBTED : 0);
    if (settings.follows_mappings && shared.has_runtimes && !buffer->record.flags)
        find_runtime(buffer);
    return buffer;
}

// `size` is what bpf_get_stack gave.
static __always_inline void add_kernel_stack(struct stack_buffer *buffer, long size)
{
    buffer->size = size > 0 ? size : 0;
    buffer->record.kernel_depth = buffer->size / sizeof(__u64);
}

// A thread has no user stack while it ends, or while exec replaces its memory.
static __always_inline bool has_user_stack(struct task_struct *task)
{
    return task->mm->start_code && !(task->flags & (PF_IO_WORKER | PF_KTHREAD));
}
