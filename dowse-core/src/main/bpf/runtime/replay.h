// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Lets the steps of a walk read another thread's memory. Only a program that can sleep may hold such a read, and a
// global function cannot be handed the task. So a step's reads come from a log, and the first that is not there fails,
// as do all after it. The program then makes that read, undoes the step, and takes it again.
//
// So a step may change only the walk's registers and its fields from `step` to `scopes`, or else must give the same
// result when it is taken again. What it keeps beyond the walk, it must not keep while `wanted_size` is set.
#pragma once
#include "stack/buffers.h"

struct logged_read {
    __u64 address;
    __u32 size;
    __u32 has_failed;
};

enum {
    LOG_START = PAGE_SIZE, // in the buffer's data, between the kernel's frames and the walked ones
    LOG_BYTES = STACK_DATA - LOG_START - MAX_EXCERPT - sizeof(struct logged_read),
};

static __always_inline struct logged_read *logged_at(struct stack_buffer *buffer, __u64 offset)
{
    return (struct logged_read *)(buffer->data + LOG_START + at_most(offset, LOG_BYTES));
}

// The bytes that a step's next read gives; null if that read fails.
static __always_inline void *replayed_read(struct stack_buffer *buffer, __u64 address, __u64 size)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    if (runtime->wanted_size || !size || runtime->replayed > LOG_BYTES)
        return NULL;
    struct logged_read *read = logged_at(buffer, runtime->replayed);
    if (runtime->replayed == runtime->logged || read->address != address || read->size != size) {
        runtime->logged = runtime->replayed;
        runtime->wanted_address = address;
        runtime->wanted_size = size;
        return NULL;
    }
    runtime->replayed += sizeof(*read) + size;
    return read->has_failed ? NULL : read + 1;
}

// Makes the read that the last step has wanted, and undoes that step. If it has wanted none, this readies the next.
static __always_inline void settle_step(struct stack_buffer *buffer, struct task_struct *task)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    __u64 size = at_most(runtime->wanted_size, MAX_EXCERPT);
    runtime->replayed = runtime->wanted_size = 0;
    if (!size) {
        runtime->logged = 0;
        bpf_probe_read_kernel(runtime->saved, sizeof(runtime->saved), &runtime->step);
        bpf_probe_read_kernel(runtime->saved_walk, sizeof(runtime->saved_walk), walk);
        return;
    }
    struct logged_read *read = logged_at(buffer, runtime->logged);
    read->address = runtime->wanted_address;
    read->size = size;
    read->has_failed = bpf_copy_from_user_task(read + 1, size, (void *)read->address, task, 0) != 0;
    runtime->logged += sizeof(*read) + size;
    bpf_probe_read_kernel(&runtime->step, sizeof(runtime->saved), runtime->saved);
    bpf_probe_read_kernel(walk, sizeof(runtime->saved_walk), runtime->saved_walk);
}
