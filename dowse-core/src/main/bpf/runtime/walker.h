// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks the stack of a thread that has a runtime. Python's frames come first, and then the native ones. Generated
// frames come in their turn: the native walk hands over to the runtime, and is handed back to at the end of each run.
// Where a native frame has no unwind rule yet, the runs are searched for, and the tracer checks them against its copy.
#pragma once
#include "runtime/hotspot.h"
#include "runtime/hotspot_locks.h"
#include "runtime/python.h"
#include "runtime/v8.h"

enum {
    // A key of `recent` holds for about a millisecond, in which no code is freed, made anew and called from the same
    // place.
    EPOCH_SHIFT = 20,
    MAX_WALK_STEPS = 1 << 16,
    READS_IN_STEP = 16,
    MAX_SCANNED_WORDS = 128,
    MAX_LINKS = 512,
};

static __always_inline bool is_generated(struct stack_buffer *buffer, __u64 address)
{
    __u8 kind = runtime_of(buffer)->kind;
    return kind == RUNTIME_V8 ? is_v8_code(buffer, address) : kind == RUNTIME_HOTSPOT && code_heap_of(buffer, address);
}

STEP(step_native)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    if (is_generated(buffer, walk->ip))
        return begin_run(buffer, RUN_EXACT);
    if (!runtime->needs_copy) {
        add_frame(buffer, FRAME_NATIVE, walk->ip, 0, walk->sp);
        walk->progress = walk_on(walk, buffer->record.first_frame, MAX_WALKED_FRAMES);
        if (walk->progress != WALK_FAILED)
            return walk->progress == WALK_ENDED ? STEP_DONE : STEP_NATIVE;
    }
    runtime->needs_copy = true;
    if (runtime->kind == RUNTIME_HOTSPOT)
        return runtime->last_resume ? STEP_JAVA_ANCHOR : find_thread_state(runtime, STEP_JAVA_ANCHOR);
    return runtime->kind == RUNTIME_PYTHON ? STEP_DONE : STEP_V8_ANCHOR;
}

// Looks for the next run of generated frames above the walk's stack pointer.
STEP(step_search)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    // A function that has pushed nothing has its return address on top.
    __u64 on_top = stack_word(buffer, walk->sp);
    if (!runtime->last_resume && is_generated(buffer, on_top)) {
        walk->ip = on_top;
        walk->sp += RETURN_ADDRESS_SIZE;
        return begin_run(buffer, RUN_EXACT);
    }
    runtime->link = walk->bp;
    runtime->scanned = runtime->hops = 0;
    return STEP_CHAIN;
}

// Follows the frame pointers, which the runtimes' own native code keeps. A function that uses that register for
// something else has saved it, so where the chain breaks off, the words at the top of the stack are tried in its place.
STEP(step_chain)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    __u64 link = runtime->link;
    if (link - walk->sp >= STACK_DATA * 64 || link % sizeof(__u64)) {
        if (runtime->scanned == MAX_SCANNED_WORDS)
            return STEP_DONE;
        __u64 slot = walk->sp + runtime->scanned++ * sizeof(__u64), word = stack_word(buffer, slot);
        runtime->link = word > slot ? word : 0;
        return STEP_CHAIN;
    }
    if (is_generated(buffer, stack_word(buffer, link + sizeof(__u64)))) {
        walk->bp = link;
        follow_frame_pointer(buffer, walk);
        return begin_run(buffer, RUN_EXACT);
    }
    __u64 next = stack_word(buffer, link);
    runtime->link = next > link ? next : 0;
    return ++runtime->hops < MAX_LINKS ? STEP_CHAIN : STEP_DONE;
}

static __always_inline void begin_epoch(struct runtime_walk *runtime)
{
    runtime->epoch = mix(runtime->use.instance, bpf_ktime_get_ns() >> EPOCH_SHIFT);
}

// Readies the walk of the native frames, and of those that the runtime has generated. Gives its first step.
static __always_inline enum walk_step begin_machine_frames(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    begin_walk(walk, &buffer->record);
    walk->progress = WALK_GOES_ON;
    runtime->needs_copy = runtime->is_other || buffer->record.callee;
    if (runtime->kind == RUNTIME_V8)
        return find_thread_state(runtime, STEP_V8_ISOLATE);
    return runtime->kind == RUNTIME_HOTSPOT ? STEP_JAVA_SURVEY : STEP_NATIVE;
}

// When a cached walk vouches for generated frames. A Java thread's name is part of its stack's identity, and a new
// thread can have the stack of one that has just ended.
static __always_inline __u64 cache_epoch(struct stack_buffer *buffer)
{
    return runtime_of(buffer)->epoch ^ hash_thread(&buffer->record.header);
}

// Begins the walk of the current thread's machine frames, unless the cache has them. The words of a stack vouch for
// native frames, and for an epoch they vouch for generated ones as well.
STEP(step_machine)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    bool is_python = runtime->kind == RUNTIME_PYTHON;
    runtime->then = STEP_DONE;
    if (!is_python) {
        begin_epoch(runtime);
        runtime->hash = 0;
    }
    walk->entry = cache_key(&buffer->record);
    if (!runtime->wants_all && (is_python || cache_entry_of(walk)->epoch == cache_epoch(buffer)))
        runtime->cached_hash = find_cached_stack(walk, &buffer->record);
    if (!runtime->cached_hash)
        return begin_machine_frames(buffer);
    if (!is_python)
        runtime->hash = cache_entry_of(walk)->runtime_hash;
    return STEP_DONE;
}

// In a trace without user stacks, the tracer puts this in the place of each function whose name starts with "step_".
STEP(step_nowhere)
{
    return STEP_DONE;
}

static __always_inline enum walk_step take_step(struct stack_buffer *buffer, enum walk_step step)
{
    switch (step) {
    case STEP_MACHINE:
        return step_machine(buffer);
    case STEP_NATIVE:
        return step_native(buffer);
    case STEP_SEARCH:
        return step_search(buffer);
    case STEP_CHAIN:
        return step_chain(buffer);
    case STEP_KEY:
        return step_key(buffer);
    case STEP_PYTHON_THREAD:
        return step_python_thread(buffer);
    case STEP_PYTHON_CODE:
        return step_python_code(buffer);
    case STEP_PYTHON:
        return step_python(buffer);
    case STEP_JAVA_SURVEY:
        return step_java_survey(buffer);
    case STEP_JAVA_NAME:
        return step_java_name(buffer);
    case STEP_JAVA_LOCK:
        return step_java_lock(buffer);
    case STEP_JAVA_ANCHOR:
        return step_java_anchor(buffer);
    case STEP_JAVA:
        return step_java(buffer);
    case STEP_JAVA_TOP:
        return step_java_top(buffer);
    case STEP_JAVA_INTERPRETED:
        return step_java_interpreted(buffer);
    case STEP_JAVA_UNBUILT:
        return step_java_unbuilt(buffer);
    case STEP_JAVA_SITE:
        return step_java_site(buffer);
    case STEP_JAVA_SCOPE:
        return step_java_scope(buffer);
    case STEP_V8_ISOLATE:
        return step_v8_isolate(buffer);
    case STEP_V8_ANCHOR:
        return step_v8_anchor(buffer);
    case STEP_V8:
        return step_v8(buffer);
    case STEP_V8_FRAME:
        return step_v8_frame(buffer);
    case STEP_V8_GUESS:
        return step_v8_guess(buffer);
    case STEP_V8_SCAN:
        return step_v8_scan(buffer);
    case STEP_V8_COMPILED:
        return step_v8_compiled(buffer);
    case STEP_V8_FUNCTION:
        return step_v8_function(buffer);
    case STEP_V8_BASELINE:
        return step_v8_baseline(buffer);
    case STEP_V8_OPTIMISED:
        return step_v8_optimised(buffer);
    case STEP_V8_PART:
        return step_v8_part(buffer);
    case STEP_V8_STRING:
        return step_v8_string(buffer);
    case STEP_V8_NAMED:
        return step_v8_named(buffer);
    default:
        return STEP_DONE;
    }
}

static __always_inline bool advance_walk(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->step = has_room_for_frames(runtime) ? take_step(buffer, runtime->step) : STEP_TOO_DEEP;
    return ONCE(runtime->step) <= STEP_TOO_DEEP;
}

static long next_own_step(__u32 index, struct stack_buffer **context)
{
    struct runtime_walk *runtime = runtime_of(*context);
    if (!advance_walk(*context))
        return false;
    if (runtime->step == STEP_DONE)
        runtime->step = runtime->then;
    return runtime->step <= STEP_TOO_DEEP;
}

struct other_walk {
    struct stack_buffer *buffer;
    struct task_struct *task;
};

static long next_other_step(__u32 index, struct other_walk *other)
{
    settle_step(other->buffer, other->task);
    return advance_walk(other->buffer) && !runtime_of(other->buffer)->wanted_size;
}

static __always_inline bool has_steps_ended(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    if (runtime->step == STEP_DONE)
        return true;
    if (runtime->count < MAX_WALKED_FRAMES)
        give_up(buffer, GAP_TOO_DEEP);
    return false;
}

// Readies what is left of the walk of the current thread, and gives the most steps that it may take. An interpreter's
// frames come first, and are walked once for each stack.
__noinline int begin_own_walk(struct stack_buffer *buffer, bool all_frames)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->thread = thread_pointer(current);
    runtime->thread_start = current->start_time;
    runtime->wants_all = all_frames;
    runtime->cached_hash = 0;
    runtime->then = STEP_MACHINE;
    bool interprets = runtime->kind == RUNTIME_PYTHON && !runtime->has_interpreted;
    runtime->has_interpreted = true;
    runtime->step = interprets ? find_thread_state(runtime, STEP_PYTHON_THREAD) : STEP_MACHINE;
    return runtime->is_walked ? 0 : MAX_WALK_STEPS;
}

// Walks the runtime's frames of a thread that is off the CPU, from a program that can sleep. Its native frames are left
// to the tracer.
static __always_inline void walk_other_thread(struct stack_buffer *buffer, struct task_struct *task)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->is_other = true;
    begin_epoch(runtime);
    runtime->thread = thread_pointer(task);
    runtime->thread_start = task->start_time;
    runtime->step =
        runtime->kind == RUNTIME_PYTHON ? find_thread_state(runtime, STEP_PYTHON_THREAD) : begin_machine_frames(buffer);
    struct other_walk other = {buffer, task};
    bpf_loop(MAX_WALK_STEPS * READS_IN_STEP, next_other_step, &other, 0);
    has_steps_ended(buffer);
}

// Looks for the lock that a Java thread waits for, before its frames are walked.
static __always_inline const struct java_lock *find_java_lock(struct stack_buffer *buffer, struct task_struct *task,
                                                              bool is_other)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->is_other = is_other;
    runtime->thread = thread_pointer(task);
    runtime->then = STEP_DONE;
    runtime->lock.address = 0;
    runtime->step = find_thread_state(runtime, STEP_JAVA_LOCK);
    struct other_walk other = {buffer, task};
    if (is_other)
        bpf_loop(MAX_WALK_STEPS, next_other_step, &other, 0);
    else
        bpf_loop(MAX_WALK_STEPS, next_own_step, &other.buffer, 0);
    return &runtime->lock;
}

// Puts the walked frames in the record.
static __always_inline void add_walked_frames(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    __u64 count = at_most(runtime->count, MAX_WALKED_FRAMES), size = count * sizeof(struct walked_frame);
    bpf_probe_read_kernel(stack_data_end(buffer), size, walked_frames(buffer));
    buffer->record.walked_frames = count;
    buffer->size += size;
}
