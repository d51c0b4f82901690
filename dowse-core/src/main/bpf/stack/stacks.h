// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks a thread's stack, or else copies it for the tracer to unwind. The record goes just ahead of its event's.
#pragma once
#include "common/areas.h"
#include "common/pools.h"
#include "common/rings.h"
#include "stack/goroutines.h"
#include "stack/walks.h"

enum {
    MAIN_STACK_GAP = 128 << 20, // the kernel maps nothing else this close below the main thread's stack
    SMALL_STACK = 16384,
    MAX_SIGNAL_FRAME = 16384,
    RECALL_TIME_SHIFT = 27,
};

struct stack_buffer {
    __u32 taken;
    __u32 index;
    __u32 size; // of the data
    __u64 next; // the state of a loop
    __u64 end;

    struct stack record;
    __u8 data[2 * STACK_DATA + PAGE_SIZE];
    struct walk walk;
};

// The barrier keeps its fields' offsets small enough for an instruction, and so their addresses off the BPF stack.
static __always_inline struct walk *walk_of(struct stack_buffer *buffer)
{
    struct walk *walk = &buffer->walk;
    barrier_var(walk);
    return walk;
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

// Null if all buffers are taken, which counts as one lost event. `key` is how the event will name its stack.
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
    buffer->size = 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    copy_registers(regs, buffer->record.registers);
    buffer->record.flags = (runs_32_bit_code(regs) ? STACK_COMPAT : 0) | (has_user_frames ? 0 : STACK_KERNEL_ONLY) |
                           (are_mappings_doubted(task) ? STACK_DOUBTED : 0);
    return buffer;
}

// `size` is what bpf_get_stack gave.
static __always_inline void add_kernel_stack(struct stack_buffer *buffer, long size)
{
    buffer->size = size > 0 ? size : 0;
    buffer->record.kernel_depth = buffer->size / sizeof(__u64);
}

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

// The return addresses that anyone's uretprobes have replaced, and the instruction that a uprobe is stepping.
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

// For a stack that is neither the main thread's nor just below its thread's own block.
__noinline long other_stack_end(__u64 address, __u64 pointer, __u64 goroutine)
{
    struct task_struct *task = (struct task_struct *)address;
    __u64 thread = READ(task, thread.fsbase), bounds[2];
    // A goroutine starts with the bounds of its stack, whose size is a power of two.
    if (address == bpf_get_current_task() && !bpf_probe_read_user(bounds, sizeof(bounds), (void *)goroutine)) {
        __u64 size = bounds[1] - bounds[0];
        if (pointer - bounds[0] < size && !(size & (size - 1)))
            return bounds[1];
    }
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

// Chooses what to copy of the stack above a pointer, within the room that is left.
static __always_inline __u64 plan_piece(struct stack_buffer *buffer, struct task_struct *task, int piece, __u64 pointer)
{
    struct stack *record = &buffer->record;
    __u64 end = record->flags & STACK_GOROUTINE ? buffer->end : stack_end(task, record, pointer);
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

static __always_inline bool finish_stack(struct stack_buffer *buffer)
{
    buffer->record.header.time = bpf_ktime_get_ns();
    bool sent = try_send(&buffer->record.header, sizeof(struct stack) + at_most(buffer->size, STACK_DATA));
    GIVE_BACK(buffer);
    return sent;
}

static long next_frame(__u32 index, struct stack_buffer **context)
{
    struct stack_buffer *buffer = *context;
    struct walk *walk = walk_of(buffer);
    *(__u64 *)(buffer->data + (at_most(buffer->size + walk->count * sizeof(__u64), STACK_DATA) & -sizeof(__u64))) =
        walk->ip;
    return (walk->progress = walk_on(walk, buffer->record.first_frame)) != WALK_GOES_ON;
}

// Of the current thread. False if it has to be copied.
__noinline int walk_stack(struct stack_buffer *buffer)
{
    if (!buffer || buffer->record.flags & STACK_COMPAT || buffer->record.callee)
        return false;
    if (buffer->record.flags & STACK_WALKED)
        return true;
    struct stack *record = &buffer->record;
    struct walk *walk = walk_of(buffer);
    begin_walk(walk, record);
    struct stack_buffer *context = buffer;
    bpf_loop(settings.stack_bytes / sizeof(__u64) - MAX_KERNEL_FRAMES, next_frame, &context, 0);
    if (!end_walk(walk, record))
        return false;
    record->flags |= STACK_WALKED;
    record->fingerprint = walk->fingerprint;
    record->size[0] = walk->count * sizeof(__u64);
    buffer->size += record->size[0];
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
    buffer->end = word_of(task, is_other, g + GO_STACK_TOP);
    record->start[1] = left_stack_at(task, is_other, g, buffer->end, record->registers[STACK_REGISTER],
                                     record->registers[FRAME_REGISTER]);
    record->flags |= record->start[1] ? STACK_GOROUTINE : 0;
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
    copy_piece(buffer, 0, pointer);
    if (pointer - task->sas_ss_sp < task->sas_ss_size) {
        buffer->next = task->sas_ss_sp;
        buffer->end = task->sas_ss_size;
        struct stack_buffer *context = buffer;
        bpf_loop(MAX_SIGNAL_FRAME / sizeof(__u64), next_signal_word, &context, 0);
    } else {
        find_left_goroutine(buffer);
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

// Of a thread that is off the CPU, from a program that can sleep.
static __always_inline void copy_other_stack(struct stack_buffer *buffer, struct task_struct *task)
{
    note_uprobes(buffer, plain((__u64)task));
    copy_other_piece(buffer, task, 0, buffer->record.registers[STACK_REGISTER]);
    find_goroutine_of(buffer, task, true);
    if (buffer->record.start[1])
        copy_other_piece(buffer, task, 1, buffer->record.start[1]);
}

// Adds the current thread's user stack, if that is wanted.
static __always_inline void fill_stack(struct stack_buffer *buffer)
{
    if (!(buffer->record.flags & STACK_KERNEL_ONLY) && !walk_stack(buffer))
        copy_stack(buffer);
}

// False if it did not fit, which counts as one lost event.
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

// Stands for the kernel's frames.
__noinline long kernel_fingerprint(struct stack_buffer *buffer)
{
    if (!buffer || !(settings.kernel_stacks || settings.times || IS_SCRIPT))
        return 0;
    __u64 fingerprint = 0;
    for (__u64 i = 0; i < MAX_KERNEL_FRAMES && i < buffer->record.kernel_depth; i++)
        fingerprint = mix(fingerprint, ((__u64 *)buffer->data)[i]);
    return fingerprint;
}

// Stands for the current thread's user stack; 0 if that cannot be walked. It may leave the walk undone.
static __always_inline __u64 recognise_stack(struct stack_buffer *buffer)
{
    return find_cached_stack(&buffer->walk, &buffer->record) ?: walk_stack(buffer) ? buffer->record.fingerprint : 0;
}

// A thread has none while it ends, or while exec replaces its memory.
static __always_inline bool has_user_stack(struct task_struct *task)
{
    return task->mm->start_code && !(task->flags & (PF_IO_WORKER | PF_KTHREAD));
}

static __always_inline struct stack_buffer *begin_own_stack(void *context, struct ids ids, __u64 key)
{
    struct stack_buffer *buffer = begin_stack(current, ids, key, settings.user_stacks && has_user_stack(current));
    if (buffer && settings.kernel_stacks)
        add_kernel_stack(buffer, bpf_get_stack(context, buffer->data, MAX_KERNEL_FRAMES * sizeof(__u64), 0));
    return buffer;
}

// The same, for a stack that may have no user frames.
static __always_inline __u64 recognise_user_stack(struct stack_buffer *buffer)
{
    return buffer->record.flags & STACK_KERNEL_ONLY ? 1 : recognise_stack(buffer);
}

// The current thread's, which `thread` names, for a slot of the thread `owner`.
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

// For a hook that runs in the kernel on behalf of the current thread. False if its event is to be dropped.
static __always_inline bool take_stack(void *context, struct ids ids, __u64 key)
{
    return !events_have_stacks() || send_stack(begin_own_stack(context, ids, key));
}

// The same for a syscall that ends, but a stack that its thread has lately sent is only referred to. Not for long,
// because the names of compiled code change.
static __always_inline bool recall_stack(void *context, struct thread *thread)
{
    if (!settings.user_stacks)
        return take_stack(context, thread->ids, thread->syscall.start);
    struct stack_buffer *buffer = begin_own_stack(context, thread->ids, thread->syscall.start);
    if (!buffer)
        return false;
    __u64 user = recognise_stack(buffer);
    if (!user) {
        copy_stack(buffer);
        return deliver_stack(buffer);
    }
    __u64 fingerprint = mix(mix(user, kernel_fingerprint(buffer)), thread->syscall.start >> RECALL_TIME_SHIFT);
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
