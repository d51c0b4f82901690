// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks the stack of a thread that has a runtime. Python's frames come first, and then the native ones. Generated
// frames come in their turn: the native walk hands over to the runtime, and is handed back to at the end of each run.
// Where a native frame has no unwind rule yet, the runs are searched for, and the tracer checks them against its copy.
#pragma once
#include "runtime/hotspot.h"
#include "runtime/python.h"

enum {
    // A key of `recent` holds for about a millisecond, in which no code is freed, made anew and called from the same
    // place.
    EPOCH_SHIFT = 20,
    MAX_WALK_STEPS = 1 << 16,
    MAX_SCANNED_WORDS = 128,
    MAX_LINKS = 512,
};

static __always_inline bool is_generated(struct target t, __u64 address)
{
    return runtime_of(t.buffer)->kind == RUNTIME_HOTSPOT && code_heap_of(t.buffer, address);
}

// Begins a run of generated frames at the walk's registers.
static __always_inline enum walk_step begin_run(struct target t, enum run_origin origin)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    struct walk *walk = walk_of(t.buffer);
    runtime->is_top = !walk->count && walk->sp == t.buffer->record.registers[STACK_REGISTER] &&
                      walk->ip == t.buffer->record.registers[INPUT_IP] && !t.buffer->record.callee;
    runtime->last_begin = walk->sp;
    add_frame(t.buffer, FRAME_BEGIN, walk->ip, origin, walk->sp);
    return enter_hotspot(runtime);
}

STEP(step_native)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    struct walk *walk = walk_of(t.buffer);
    if (is_generated(t, walk->ip))
        return begin_run(t, RUN_EXACT);
    if (!runtime->needs_copy && !t.is_other) {
        add_frame(t.buffer, FRAME_NATIVE, walk->ip, 0, walk->sp);
        walk->progress = walk_on(walk, t.buffer->record.first_frame, MAX_WALKED_FRAMES);
        if (walk->progress != WALK_FAILED)
            return walk->progress == WALK_ENDED ? STEP_DONE : STEP_NATIVE;
    }
    runtime->needs_copy = true;
    return runtime->kind == RUNTIME_PYTHON ? STEP_DONE : STEP_SEARCH;
}

// Looks for the next run of generated frames above the walk's stack pointer.
STEP(step_search)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    struct walk *walk = walk_of(t.buffer);
    enum anchorage anchorage = runtime->kind == RUNTIME_HOTSPOT ? find_anchor(t) : ANCHOR_MISSING;
    if (anchorage != ANCHOR_MISSING)
        return anchorage == ANCHOR_FOUND ? begin_run(t, RUN_ANCHORED) : STEP_DONE;
    // A function that has pushed nothing has its return address on top.
    __u64 on_top = stack_word(t, walk->sp);
    if (!runtime->last_resume && is_generated(t, on_top)) {
        walk->ip = on_top;
        walk->sp += RETURN_ADDRESS_SIZE;
        return begin_run(t, RUN_EXACT);
    }
    runtime->link = walk->bp;
    runtime->scanned = runtime->hops = 0;
    return STEP_CHAIN;
}

// Follows the frame pointers, which the runtimes' own native code keeps. A function that uses that register for
// something else has saved it, so where the chain breaks off, the words at the top of the stack are tried in its place.
STEP(step_chain)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    struct walk *walk = walk_of(t.buffer);
    __u64 link = runtime->link;
    if (link - walk->sp >= STACK_DATA * 64 || link % sizeof(__u64)) {
        if (runtime->scanned == MAX_SCANNED_WORDS)
            return STEP_DONE;
        __u64 slot = walk->sp + runtime->scanned++ * sizeof(__u64), word = stack_word(t, slot);
        runtime->link = word > slot ? word : 0;
        return STEP_CHAIN;
    }
    if (is_generated(t, stack_word(t, link + sizeof(__u64)))) {
        walk->bp = link;
        follow_frame_pointer(t, walk);
        return begin_run(t, RUN_EXACT);
    }
    __u64 next = stack_word(t, link);
    runtime->link = next > link ? next : 0;
    return ++runtime->hops < MAX_LINKS ? STEP_CHAIN : STEP_DONE;
}

static __always_inline enum walk_step take_step(struct target t, enum walk_step step)
{
    switch (step) {
    case STEP_NATIVE:
        return step_native(t);
    case STEP_SEARCH:
        return step_search(t);
    case STEP_CHAIN:
        return step_chain(t);
    case STEP_PYTHON:
        return step_python(t);
    case STEP_JAVA:
        return step_java(t);
    case STEP_JAVA_TOP:
        return step_java_top(t);
    case STEP_JAVA_INTERPRETED:
        return step_java_interpreted(t);
    case STEP_JAVA_SITE:
        return step_java_site(t);
    case STEP_JAVA_SCOPE:
        return step_java_scope(t);
    default:
        return STEP_DONE;
    }
}

static __always_inline long advance_walk(struct target t)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    runtime->step = has_room_for_frames(runtime) ? take_step(t, runtime->step) : STEP_TOO_DEEP;
    return runtime->step == STEP_DONE || runtime->step == STEP_TOO_DEEP;
}

static long next_own_step(__u32 index, struct target *t)
{
    return advance_walk((struct target){t->buffer, NULL, false});
}

static long next_other_step(__u32 index, struct target *t)
{
    return advance_walk((struct target){t->buffer, t->task, true});
}

// Takes steps until the walk ends. False if it had to be broken off.
static __always_inline bool run_steps(struct target t, enum walk_step first)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    runtime->step = first;
    if (t.is_other)
        bpf_loop(MAX_WALK_STEPS, next_other_step, &t, 0);
    else
        bpf_loop(MAX_WALK_STEPS, next_own_step, &t, 0);
    if (runtime->step == STEP_DONE)
        return true;
    if (runtime->count < MAX_WALKED_FRAMES)
        give_up(t, GAP_TOO_DEEP);
    return false;
}

// Walks the frames of an interpreter, once for each stack.
static __always_inline void walk_interpreter(struct target t)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    if (runtime->kind != RUNTIME_PYTHON || runtime->has_interpreted)
        return;
    runtime->has_interpreted = true;
    run_steps(t, begin_python(t));
}

// Walks the native frames, and those that the runtime has generated. `needs_copy` says afterwards whether the native
// frames are left to the tracer.
static __always_inline void walk_machine_frames(struct target t)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    struct stack *record = &t.buffer->record;
    struct walk *walk = walk_of(t.buffer);
    begin_walk(walk, record);
    walk->progress = WALK_GOES_ON;
    runtime->needs_copy = t.is_other || record->callee;
    if (runtime->kind != RUNTIME_PYTHON)
        runtime->epoch = mix(runtime->use.instance, bpf_ktime_get_ns() >> EPOCH_SHIFT);
    if (runtime->kind == RUNTIME_HOTSPOT)
        begin_hotspot(t);
    bool has_ended = run_steps(t, STEP_NATIVE);
    // No words of a stack vouch for generated frames, so only Python's native frames are cached.
    if (runtime->kind == RUNTIME_PYTHON)
        runtime->needs_copy |= !has_ended || !end_walk(walk, record);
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
