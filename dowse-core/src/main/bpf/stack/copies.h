// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Copies a thread's stack for the tracer to unwind, with what it needs to know of uprobes, signals and goroutines.
#pragma once

#include "common/areas.h"
#include "stack/buffers.h"
#include "stack/goroutines.h"

enum {
    MAIN_STACK_GAP = 128 << 20, // the kernel maps nothing else this close below the main thread's stack
    SMALL_STACK = 16384,
    MAX_SIGNAL_FRAME = 16384,
};

static long next_pending_return(__u32 index, struct stack_buffer **context)
{
    struct stack_buffer *buffer = *context;
    struct return_instance *instance = (struct return_instance *)buffer->next;
    if (!instance)
        return true;
    struct pending_return *noted = stack_data_end(buffer);
    noted->slot = READ(instance, stack);
    noted->address = READ(instance, orig_ret_vaddr);
    buffer->size += sizeof(*noted);
    buffer->record.pending_returns++;
    buffer->next = (__u64)READ(instance, next);
    return false;
}

// Notes the return addresses that anyone's uretprobes have replaced, and the instruction that a uprobe is stepping.
__noinline int note_uprobes(struct stack_buffer *buffer, __u64 address)
{
    struct task_struct *task = (struct task_struct *)address;
    struct uprobe_task *probing = READ(task, utask);
    if (!buffer || !probing)
        return 0;
    struct stack *record = &buffer->record;
    record->trampoline = READ(task, mm, uprobes_state.xol_area, vaddr);
    if (record->registers[INPUT_IP] - record->trampoline < PAGE_SIZE && READ(probing, active_uprobe))
        record->registers[INPUT_IP] = READ(probing, vaddr);
    buffer->next = (__u64)READ(probing, return_instances);
    struct stack_buffer *context = buffer;
    bpf_loop(MAX_URETPROBE_DEPTH, next_pending_return, &context, 0);
    return 0;
}

// Finds the end of a stack that is neither the main thread's nor just below its thread's own block.
__noinline long other_stack_end(__u64 address, __u64 pointer, __u64 goroutine)
{
    struct task_struct *task = (struct task_struct *)address;
    __u64 thread = read_thread_pointer(task);
    __u64 top = address == bpf_get_current_task() ? top_above(task, false, goroutine, pointer) : 0;
    if (top)
        return top;
    if (thread - pointer < STACK_DATA)
        return thread;
    struct vm_area_struct *area = area_at(READ(task, mm), pointer);
    return area ? READ(area, vm_end) : pointer + STACK_DATA;
}

// Where the frames above a stack pointer end, as nearly as can be told.
static __always_inline __u64 stack_end(struct task_struct *task, const struct stack *record, __u64 pointer)
{
    if (pointer - task->sas_ss_sp < task->sas_ss_size)
        return task->sas_ss_sp + task->sas_ss_size;
    if (record->first_frame - pointer < MAIN_STACK_GAP)
        return record->first_frame + sizeof(__u64);
    // The C library puts a thread's own block at the top of its stack.
    if (thread_pointer(task) - pointer < SMALL_STACK)
        return thread_pointer(task);
    return other_stack_end(plain((__u64)task), pointer, record->registers[GOROUTINE_REGISTER]);
}

// A page that cannot be read has never been written, or is swapped out. It comes as zeros.
static long next_page(__u32 index, struct stack_buffer **context)
{
    struct stack_buffer *buffer = *context;
    __u64 left = buffer->end - buffer->next, size = PAGE_SIZE - buffer->next % PAGE_SIZE;
    size = at_most(left < size ? left : size, PAGE_SIZE);
    if (bpf_probe_read_user(stack_data_end(buffer), size, (void *)buffer->next))
        buffer->record.flags |= STACK_HOLES;
    buffer->size += size;
    buffer->next += size;
    return size == left;
}

// Where the native frames go on beyond the last run of generated ones, which need not be copied; 0 if there is no run.
static __always_inline __u64 beyond_generated_frames(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    return buffer->record.layout && runtime->last_resume > runtime->last_begin ? runtime->last_resume : 0;
}

// Chooses what to copy of the stack above a pointer, within the room that is left.
static __always_inline __u64 plan_piece(struct stack_buffer *buffer, struct task_struct *task, int piece, __u64 pointer)
{
    struct stack *record = &buffer->record;
    __u64 end = buffer->tops[piece] ?: stack_end(task, record, pointer);
    if (!piece && beyond_generated_frames(buffer) && runtime_of(buffer)->last_begin - pointer < end - pointer)
        end = runtime_of(buffer)->last_begin + sizeof(__u64);
    __u64 start = pointer - RED_ZONE, room = settings.stack_bytes - at_most(buffer->size, settings.stack_bytes);
    if (end - start > room)
        record->flags |= STACK_CUT;
    record->start[piece] = buffer->next = start;
    record->size[piece] = at_most(end - start, room);
    buffer->end = start + record->size[piece];
    return at_most(record->size[piece], STACK_DATA);
}

static __always_inline void copy_piece(struct stack_buffer *buffer, int piece, __u64 pointer)
{
    __u64 size = plan_piece(buffer, current, piece, pointer);
    struct stack_buffer *context = buffer;
    // One read that meets a missing page fails as a whole.
    if (bpf_probe_read_user(stack_data_end(buffer), size, (void *)buffer->next))
        bpf_loop(STACK_DATA / PAGE_SIZE + 2, next_page, &context, 0);
    else
        buffer->size += size;
}

// The outermost signal frame on an alternate stack is known by its copy of that stack's bounds.
static long next_signal_word(__u32 index, struct stack_buffer **context)
{
    struct stack_buffer *buffer = *context;
    __u64 back = sizeof(struct signal_context) + index * sizeof(__u64);
    if (back > buffer->record.size[0])
        return true;
    struct signal_context *found = (void *)buffer->data + at_most(buffer->size - back, STACK_DATA);
    if (found->stack_start != buffer->next || found->stack_size != buffer->end)
        return false;
    buffer->record.start[1] = found->stack_pointer;
    return true;
}

// Makes the second piece the goroutine's stack if the thread has left that for its own, or its own if C has called
// back.
static __always_inline void find_goroutine_of(struct stack_buffer *buffer, struct task_struct *task, bool is_other)
{
    __u64 g = running_goroutine(task, is_other);
    if (!g)
        return;
    struct stack *record = &buffer->record;
    __u64 pointer = record->registers[STACK_REGISTER], top = word_of(task, is_other, g + GO_STACK_TOP);
    record->start[1] = left_stack_at(task, is_other, g, top, pointer, record->registers[FRAME_REGISTER]);
    if (record->start[1]) {
        record->flags |= STACK_GOROUTINE;
        buffer->tops[1] = top;
    }
    buffer->tops[0] = top_above(task, is_other, record->start[1] ? system_g_of(task, is_other, g) : g, pointer);
    record->callback = callback_of(task, is_other, g);
    record->start[1] = record->start[1] ?: record->callback;
}

__noinline int find_left_goroutine(struct stack_buffer *buffer)
{
    if (buffer)
        find_goroutine_of(buffer, current, false);
    return 0;
}

__noinline int copy_stack(struct stack_buffer *buffer)
{
    if (!buffer)
        return 0;
    struct task_struct *task = current;
    struct stack *record = &buffer->record;
    __u64 pointer = record->registers[STACK_REGISTER];
    if (task->utask)
        note_uprobes(buffer, bpf_get_current_task());
    bool is_in_handler = pointer - task->sas_ss_sp < task->sas_ss_size;
    if (!is_in_handler)
        find_left_goroutine(buffer);
    copy_piece(buffer, 0, pointer);
    if (is_in_handler) {
        buffer->next = task->sas_ss_sp;
        buffer->end = task->sas_ss_size;
        struct stack_buffer *context = buffer;
        bpf_loop(MAX_SIGNAL_FRAME / sizeof(__u64), next_signal_word, &context, 0);
    } else {
        record->start[1] = record->start[1] ?: beyond_generated_frames(buffer);
    }
    if (record->start[1])
        copy_piece(buffer, 1, record->start[1]);
    return 0;
}

static __always_inline void copy_other_piece(struct stack_buffer *buffer, struct task_struct *task, int piece,
                                             __u64 pointer)
{
    __u64 size = plan_piece(buffer, task, piece, pointer);
    if (bpf_copy_from_user_task(stack_data_end(buffer), size, (void *)buffer->next, task, 0))
        buffer->record.flags |= STACK_HOLES;
    buffer->size += size;
}

// Copies the stack of a thread that is off the CPU, from a program that can sleep.
static __always_inline void copy_other_stack(struct stack_buffer *buffer, struct task_struct *task)
{
    note_uprobes(buffer, plain((__u64)task));
    find_goroutine_of(buffer, task, true);
    copy_other_piece(buffer, task, 0, buffer->record.registers[STACK_REGISTER]);
    buffer->record.start[1] = buffer->record.start[1] ?: beyond_generated_frames(buffer);
    if (buffer->record.start[1])
        copy_other_piece(buffer, task, 1, buffer->record.start[1]);
}
