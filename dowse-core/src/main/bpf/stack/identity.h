// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What makes two stacks the same. Every cache of stacks keys on these ids: a thread's recent syscalls, the places of
// its waits, its wakers, a script's maps, and the tracer's named stacks.
#pragma once

#include "runtime/walker.h"

// The one place where a user stack gets its id, from the hash of its return addresses. Whatever else decides its frames
// is mixed in here: the probe, which can add inlined frames, and the frames of a runtime.
static __always_inline __u64 identify_frames(struct stack_buffer *buffer, __u64 addresses_hash)
{
    __u64 others = buffer->record.probe ^ (buffer->record.layout ? runtime_of(buffer)->hash : 0);
    return buffer->record.id = mix(addresses_hash, others);
}

static long next_frame(__u32 index, struct stack_buffer **context)
{
    struct stack_buffer *buffer = *context;
    struct walk *walk = walk_of(buffer);
    *(__u64 *)(buffer->data + (at_most(buffer->size + walk->count * sizeof(__u64), STACK_DATA) & -sizeof(__u64))) =
        walk->ip;
    return (walk->progress = walk_on(walk, buffer->record.first_frame, settings.max_frames)) != WALK_GOES_ON;
}

// Ends the walk of a stack that has a runtime, and caches it where that is sound. Gives what walk_runtime_stack does.
__noinline long identify_runtime_stack(struct stack_buffer *buffer)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    if (runtime->cached_hash)
        return identify_frames(buffer, runtime->cached_hash);
    if (!runtime->is_walked) {
        runtime->is_walked = true;
        bool has_ended = has_steps_ended(buffer);
        if (runtime->kind == RUNTIME_PYTHON) {
            runtime->needs_copy |= !has_ended || !end_walk(walk, &buffer->record);
        } else if (!runtime->needs_copy) {
            cache_entry_of(walk)->epoch = cache_epoch(buffer);
            cache_entry_of(walk)->runtime_hash = runtime->hash;
            end_walk(walk, &buffer->record);
        }
    }
    return runtime->needs_copy ? 0 : identify_frames(buffer, walk->addresses_hash);
}

// Gives the id of the current thread's stack, which has a runtime; 0 if its native frames have to be copied. Unless it
// is asked for `all_frames`, it may leave the native ones unwalked.
static __always_inline __u64 walk_runtime_stack(struct stack_buffer *buffer, bool all_frames)
{
    struct stack_buffer *context = buffer;
    bpf_loop(begin_own_walk(buffer, all_frames), next_own_step, &context, 0);
    return identify_runtime_stack(buffer);
}

// Puts the current thread's return addresses in the buffer. False if its stack has to be copied instead.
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
    identify_frames(buffer, walk->addresses_hash);
    record->size[0] = walk->count * sizeof(__u64);
    buffer->size += record->size[0];
    return true;
}

// The id of the current thread's user stack; 0 if that cannot be walked. It may leave the walk undone.
static __always_inline __u64 user_stack_id(struct stack_buffer *buffer)
{
    if (buffer->record.flags & STACK_KERNEL_ONLY)
        return 1;
    if (buffer->record.layout)
        return walk_runtime_stack(buffer, false);
    __u64 cached = find_cached_stack(&buffer->walk, &buffer->record);
    return cached ? identify_frames(buffer, cached) : walk_stack(buffer) ? buffer->record.id : 0;
}

// The id of the kernel's frames that are in the buffer.
__noinline long kernel_stack_id(struct stack_buffer *buffer)
{
    if (!buffer || !(settings.kernel_stacks || settings.times || IS_SCRIPT))
        return 0;
    __u64 id = 0;
    for (__u64 i = 0; i < MAX_KERNEL_FRAMES && i < buffer->record.kernel_depth; i++)
        id = mix(id, ((__u64 *)buffer->data)[i]);
    return id;
}

// The id of a whole stack, from those of its parts; 0 if its user part has none.
static __always_inline __u64 stack_id(__u64 user, __u64 kernel)
{
    return user ? mix(user, kernel) | 1 : 0;
}
