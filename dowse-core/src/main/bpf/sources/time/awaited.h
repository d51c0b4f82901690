// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Says where a thread waits: its state, its syscall, and the file or address that the syscall is for.
#pragma once
#include "common/files.h"
#include "runtime/walker.h"
#include "sources/syscalls/rules.h"
#include "sources/time/timelines.h"

MAP(subjects, ARRAY, __u32, struct subject, OTHER_SYSCALLS + 1, 0);

// Only an iterator can read another thread's memory.
enum reader {
    BY_ITSELF,
    BY_ITERATOR,
};

static __always_inline long read_memory(void *to, __u32 size, __u64 from, struct task_struct *task, enum reader reader)
{
    return reader == BY_ITSELF ? bpf_probe_read_user(to, size, (void *)from)
                               : bpf_copy_from_user_task(to, size, (void *)from, task, 0);
}

static __always_inline enum wait_state wait_state_of(__u32 state)
{
    if (state & (TASK_STOPPED | TASK_TRACED | TASK_FROZEN))
        return WAIT_STOPPED;
    if (state & TASK_UNINTERRUPTIBLE && !(state & TASK_NOLOAD))
        return WAIT_DISK;
    return state ? WAIT_SLEEPING : WAIT_RUNNABLE;
}

static __always_inline bool waits_for_work(struct task_struct *task)
{
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    __u32 id = id_of(syscall_number(regs), in_compat_syscall(task));
    struct subject *subject = waits_in_syscall(regs) ? bpf_map_lookup_elem(&subjects, &id) : NULL;
    return subject && subject->purpose == WAITS_FOR_WORK;
}

// `state` is the kernel's task state. A thread that only lacks a CPU awaits nothing.
static __always_inline void find_place(struct wait_place *place, struct task_struct *task, __u32 state,
                                       enum reader reader)
{
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    place->state = wait_state_of(state);
    place->in_syscall = waits_in_syscall(regs) && !(task->flags & PF_IO_WORKER);
    place->compat = in_compat_syscall(task);
    place->number = place->in_syscall ? syscall_number(regs) : 0;
    place->subject = place->name = place->earlier = 0;
    place->subject_kind = place->is_new = place->may_lock = place->is_on_stack = 0;
    __u32 id = id_of(place->number, place->compat);
    struct subject *subject = bpf_map_lookup_elem(&subjects, &id);
    if (!place->in_syscall || !state || !subject || !subject->kind)
        return;

    __u64 args[ARGUMENTS];
    syscall_arguments(regs, place->compat, args);
    place->subject = subject->argument ? args[1] : args[0];
    place->subject_kind = subject->kind;
    place->may_lock = subject->purpose == WAITS_FOR_LOCKS;
    place->is_on_stack = place->subject - stack_pointer(regs) < PAGE_SIZE;
    if (subject->kind == SUBJECT_POLL) {
        __u32 fd = 0;
        bool is_single = (__u32)args[1] == 1 && !read_memory(&fd, sizeof(fd), args[0], task, reader);
        place->subject = fd;
        place->subject_kind = is_single ? SUBJECT_DESCRIPTOR : SUBJECT_NONE;
    }
}

// Puts a Java thread's lock in the place of its futex.
static __always_inline void note_java_lock(struct wait_place *place, struct stack_buffer *buffer,
                                           struct task_struct *task, enum reader reader)
{
    if (place->subject_kind != SUBJECT_ADDRESS || !buffer->record.layout || runtime_of(buffer)->kind != RUNTIME_HOTSPOT)
        return;
    const struct java_lock *lock = find_java_lock(buffer, task, reader == BY_ITERATOR);
    if (!lock->address || !lock->name_size)
        return;
    place->subject = lock->address;
    place->subject_kind = lock->is_class ? SUBJECT_JAVA_CLASS : SUBJECT_JAVA_OBJECT;
    place->name = lock->name;
    place->name_size = at_most(lock->name_size, AWAITED_PATH - 1);
}

static __always_inline struct file *awaited_file(const struct wait_place *place, struct task_struct *task)
{
    return place->subject_kind == SUBJECT_DESCRIPTOR ? file_of(task, place->subject) : NULL;
}

static __always_inline __u64 place_fingerprint(const struct wait_place *place, struct task_struct *task)
{
    struct file *file = awaited_file(place, task);
    __u64 subject = file ? mix((__u64)file, READ(file, f_inode, i_ino)) : mix(place->name, place->subject);
    __u64 call = (__u64)place->number << 32 | place->in_syscall << 16 | place->compat << 8 | place->state;
    return mix(mix(mix(0, subject), call), place->inside_call);
}

__noinline int describe_awaited(struct scratch *scratch, __u64 address)
{
    struct file *file = (struct file *)address;
    struct inode *inode = READ(file, f_inode);
    if (READ(inode, i_sb, s_magic) == SOCKFS_MAGIC)
        return describe_socket(scratch, NULL, 0, (__u64)READ(file, private_data), READ(inode, i_ino));
    struct place place = place_at(&file->f_path);
    return describe_file(scratch, 0, (__u64)place.mount, (__u64)place.dentry, 0);
}

// Sends the place that is in the scratch. False if it did not fit, which counts as one lost event.
static __always_inline bool send_place(struct scratch *scratch, const struct header *thread, __u8 slot,
                                       struct task_struct *task, enum reader reader)
{
    struct wait_place *place = RECORD_IN(scratch, struct wait_place);
    struct file *file = awaited_file(place, task);
    struct chunk *chunk =
        place->subject_kind == SUBJECT_PATH || place->name ? begin_chunk(scratch, place->subject) : NULL;
    if (file) {
        describe_awaited(scratch, (__u64)file);
    } else if (chunk && place->name) {
        long size = place->name_size;
        end_chunk(scratch, chunk, read_memory(chunk + 1, size, place->name, task, reader) ? 0 : size);
    } else if (chunk) {
        // The next page may be absent.
        long size = AWAITED_PATH, rest = at_most(PAGE_SIZE - place->subject % PAGE_SIZE, AWAITED_PATH);
        if (read_memory(chunk + 1, size, place->subject, task, reader))
            size = read_memory(chunk + 1, rest, place->subject, task, reader) ?: rest;
        end_chunk(scratch, chunk, size);
    }
    place->header = *thread;
    place->header.type = RECORD_WAIT_PLACE;
    place->header.stack = slot;
    place->header.time = bpf_ktime_get_ns();
    return send_event(&place->header, sizeof(*place) + used(scratch));
}
