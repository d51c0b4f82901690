// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks V8's frames. All of its generated code keeps the frame pointer, so the work is in saying what each frame is.
#pragma once
#include "runtime/v8_code.h"

enum v8_frame_type {
    V8_ENTRY_FRAME = 1,
    V8_CONSTRUCT_ENTRY_FRAME = 2,
    V8_FIRST_WASM_FRAME = 4,
    V8_WASM_ENTRY_FRAME = 10,
    V8_FRAME_TYPES = 64,
};

enum {
    LARGEST_V8_FRAME = 1 << 23,
    LARGEST_CALLING_FRAME = 2048,
    // How many words a builtin that has no frame may have pushed after its return address.
    MOST_PUSHED_BY_BUILTIN = 16,
};

static __always_inline bool is_wasm_frame(struct runtime_walk *runtime, __u64 marker)
{
    return !(marker & V8_TAG) && marker / 2 >= V8_FIRST_WASM_FRAME &&
           marker / 2 <= v8_layout_of(runtime)->last_wasm_frame;
}

// Whether an address is in code that V8 has generated. WebAssembly's is not in the heap, and is known by its frame.
static __always_inline bool is_v8_code(struct stack_buffer *buffer, __u64 address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    if (as_builtin(runtime, address))
        return true;
    if (walk->sp >= runtime->v8.entry_frame || find_unwind_rule((walk->count ? address : ~address) ^ walk->salt))
        return false;
    return is_heap_code(buffer, address) || (address == walk->ip && !runtime->v8.exit_frame &&
                                             walk->bp - walk->sp < runtime->v8.entry_frame - walk->sp &&
                                             is_wasm_frame(runtime, peek_word(buffer, walk->bp + V8_FRAME_MARKER)));
}

// The interpreter counts its offset from the pointer to the bytecode's array, and this is the first.
static __always_inline __u64 first_bytecode(struct runtime_walk *runtime)
{
    return v8_layout_of(runtime)->bytecodes - V8_TAG;
}

// Moves to the caller of the present frame, whose address is then certain.
STEP(go_to_v8_caller)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    runtime->v8.is_top = false;
    runtime->v8.guess = 0;
    follow_frame_pointer(buffer, walk);
    note_dependency(walk, return_address_slot(walk->sp), walk->ip);
    return STEP_V8;
}

// Notes for this epoch what the frame at a return address is. An interpreted one is known by its bytecode as well.
static __always_inline void remember_frame(struct runtime_walk *runtime, __u64 address, enum frame_kind kind,
                                           __u64 code, __u32 position)
{
    __u64 key;
    struct recent_code *recent = recent_entry(runtime, address, &key);
    if (code && !runtime->v8.guess && !runtime->is_other && runtime->v8.sent != V8_RING_FULL)
        *recent = (struct recent_code){.key = key, .id = code, .start = position, .size = kind};
}

// Moves past a frame that has been remembered, which most are. This makes no calls that it can avoid.
STEP(step_v8)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    __u64 frame = walk->bp, key, offset = 0, bytecode = 0;
    if (runtime->v8.guess || runtime->is_other || frame - walk->sp > LARGEST_V8_FRAME)
        return STEP_V8_FRAME;
    struct recent_code *recent = recent_entry(runtime, walk->ip, &key);
    __u32 position = recent->start;
    note_dependency(walk, walk->bp_address, frame);
    if (recent->key != key) {
        read_word(walk, frame + V8_FRAME_OFFSET, UNKNOWN_LAST, &offset);
        read_word(walk, frame + V8_FRAME_BYTECODE, UNKNOWN_LAST, &bytecode);
        recent = recent_entry(runtime, mix(walk->ip, bytecode), &key);
        if (recent->key != key)
            return STEP_V8_FRAME;
        note_dependency(walk, frame + V8_FRAME_OFFSET, offset);
        note_dependency(walk, frame + V8_FRAME_BYTECODE, bytecode);
        position = smi(offset) - first_bytecode(runtime);
    }
    add_frame(buffer, recent->size, runtime->v8.last_id = recent->id, position, 0);
    walk->bp_address = frame;
    walk->sp = frame + 2 * sizeof(__u64);
    if (!read_word(walk, frame, UNKNOWN_LAST, &walk->bp) ||
        !read_word(walk, return_address_slot(walk->sp), UNKNOWN_LAST, &walk->ip))
        return give_up(buffer, GAP_UNREADABLE);
    note_dependency(walk, return_address_slot(walk->sp), walk->ip);
    return STEP_V8;
}

// Adds the builtin that the walk is in, if it is in one. A native frame names it.
static __always_inline void add_builtin(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    __u64 address = as_builtin(runtime, walk_of(buffer)->ip);
    if (address)
        add_frame(buffer, FRAME_BUILTIN, address, !runtime->v8.is_top, 0);
}

// Leaves a frame that is not a function's.
static __always_inline enum walk_step leave_typed_frame(struct stack_buffer *buffer, __u64 marker)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    __u64 type = marker / 2, frame = walk_of(buffer)->bp;
    bool is_regexp = type == v8_layout_of(runtime)->regexp_frame;
    if (type >= V8_FRAME_TYPES)
        return give_up(buffer, runtime->v8.is_top ? GAP_BETWEEN_FRAMES : GAP_UNREADABLE);
    if (is_regexp || is_wasm_frame(runtime, marker)) {
        enum v8_code_kind kind = is_regexp ? V8_CODE_REGEXP : V8_CODE_WASM;
        __u64 id = foreign_id(runtime, kind);
        runtime->v8_parts.links.count = 0;
        if (is_new(runtime, &id))
            return describe(runtime, kind, id, STEP_V8);
        if (id != v8->last_id)
            add_frame(buffer, FRAME_RUNTIME, id, 0, 0);
        v8->last_id = id;
    } else {
        add_builtin(buffer);
    }
    bool is_entry = type == V8_ENTRY_FRAME || type == V8_CONSTRUCT_ENTRY_FRAME;
    if (is_entry)
        v8->exit_frame = peek_word(buffer, frame + V8_FRAME_OUTER_EXIT);
    go_to_v8_caller(buffer);
    // Both builtins and native code call regular expressions.
    return is_entry || is_regexp || type == V8_WASM_ENTRY_FRAME ? resume_native(buffer) : STEP_V8;
}

// Begins to find out what the frame at the frame pointer is.
STEP(step_v8_frame)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    __u64 size = walk->bp - walk->sp;
    if (size > LARGEST_V8_FRAME)
        return give_up(buffer, runtime->v8.is_top ? GAP_BETWEEN_FRAMES : GAP_UNREADABLE);
    v8->offset = stack_word(buffer, walk->bp + V8_FRAME_OFFSET);
    __u64 function = stack_word(buffer, walk->bp + V8_FRAME_FUNCTION),
          marker = stack_word(buffer, walk->bp + V8_FRAME_MARKER);
    bool is_function = marker & V8_TAG;
    // A return address says what its frame is, but a run can begin in a builtin that has none.
    if (v8->guess) {
        note_dependency(walk, walk->bp_address, walk->bp);
        note_dependency(walk, walk->bp + V8_FRAME_MARKER, marker);
    }
    if (v8->guess && (is_function || v8->is_top))
        forgo_cache(walk);
    if (size < (is_function ? -V8_FRAME_FUNCTION : -V8_FRAME_MARKER)) {
        // The frame is being built, or taken down.
        add_builtin(buffer);
        return go_to_v8_caller(buffer);
    }
    v8->shared = is_function ? v8_field(buffer, function, v8_layout_of(runtime)->function_shared) : 0;
    v8->start = 0;
    v8->is_frameless = false;
    bool is_builtin = as_builtin(runtime, walk->ip);
    if (runtime->v8.is_top && !is_builtin && is_heap_code(buffer, walk->ip))
        return find_compiled(runtime, walk->ip);
    if (!is_function)
        return leave_typed_frame(buffer, marker);
    if (v8->guess && (is_builtin || !walk->ip)) {
        add_builtin(buffer);
        return STEP_V8_GUESS;
    }
    return is_builtin ? identify_function(v8, v8->shared, STEP_V8_NAMED) : find_compiled(runtime, walk->ip);
}

// Many builtins have no frame, so where a run begins in one, the address of the function's own code is a return address
// near the top of the stack. Tries the next word there. If none is of compiled code, the function is being interpreted.
STEP(step_v8_guess)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    __u64 slot = v8->guess;
    v8->guess += sizeof(__u64);
    walk->ip = v8->start = 0;
    if (slot > walk->bp + V8_FRAME_BYTECODE || slot - walk->sp > MOST_PUSHED_BY_BUILTIN * sizeof(__u64))
        return identify_function(v8, v8->shared, STEP_V8_NAMED);
    __u64 word = v8->popped ?: stack_word(buffer, slot);
    // A popped address is the only candidate, since any on the stack would be left from an earlier call.
    if (v8->popped)
        v8->guess = walk->bp;
    if (!is_heap_code(buffer, word))
        return STEP_V8_GUESS;
    runtime->v8.is_top = false;
    walk->ip = word;
    return find_compiled(runtime, word);
}

// Goes on with the compiled code that has been looked for.
STEP(step_v8_compiled)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    __u32 tier = v8->start ? tier_of_code(runtime) : 0;
    __u64 data = field_of(runtime->frame, layout->code_data);
    if (tier == V8_CODE_MAGLEV || tier == V8_CODE_TURBOFAN) {
        __u64 shared = v8_field(buffer, data, layout->data_shared);
        shared = layout->wraps_shared ? v8_field(buffer, shared, V8_WRAPPED_SHARED) : shared;
        if (v8->is_top) {
            __u64 code = peek_word(buffer, walk->ip - 4);
            __u32 holder = v8_popped_register(code);
            v8->popped = holder ? buffer->record.registers[holder % 16] : 0;
            v8->is_frameless = shared != v8->shared || holder || is_outside_v8_frame(code, walk->ip - v8->start);
        }
        if (!v8->guess || runtime->v8.is_top || shared == v8->shared) {
            v8->id = v8_id(buffer, V8_CODE_TURBOFAN, v8_field(buffer, data, layout->data_id));
            v8->function_count = v8->is_builtin = 0;
            return is_new(runtime, &v8->id) ? identify_function(v8, shared, STEP_V8_OPTIMISED) : STEP_V8_NAMED;
        }
    } else if (tier == V8_CODE_BASELINE && v8->shared) {
        if (!v8->guess || data == stack_word(buffer, walk->bp + V8_FRAME_BYTECODE))
            return identify_function(v8, v8->shared, STEP_V8_BASELINE);
    }
    // The code is not that of the frame's function, or cannot be found.
    v8->start = 0;
    if (!v8->guess)
        return identify_function(v8, v8->shared, STEP_V8_NAMED);
    walk->ip = 0;
    return STEP_V8;
}

// The offset in its bytecode of the function that the present frame is of, if that is being interpreted.
static __always_inline __u32 interpreted_position(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    const __u64 *registers = buffer->record.registers;
    __u64 bytecode = stack_word(buffer, walk->bp + V8_FRAME_BYTECODE);
    if (walk->sp > walk->bp + V8_FRAME_OFFSET || (__u32)v8->offset ||
        (bytecode != v8->bytecode && v8_type(buffer, bytecode) != v8_layout_of(runtime)->bytecode_type)) {
        forgo_cache(walk);
        return V8_NO_POSITION;
    }
    note_dependency(walk, walk->bp + V8_FRAME_OFFSET, v8->offset);
    note_dependency(walk, walk->bp + V8_FRAME_BYTECODE, bytecode);
    // The interpreter saves its offset only before a call.
    __u64 first = first_bytecode(runtime), carried = registers[V8_OFFSET_REGISTER] - first;
    if (runtime->v8.is_top && registers[V8_BYTECODE_REGISTER] == bytecode &&
        carried < smi(v8_field(buffer, bytecode, V8_ARRAY_LENGTH)))
        return carried;
    return smi(v8->offset) - first;
}

// Adds the frame of a function whose id has been found.
STEP(step_v8_named)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    if (v8->is_builtin && !v8->start) {
        if (as_builtin(runtime, walk->ip))
            remember_frame(runtime, walk->ip, FRAME_BUILTIN, as_builtin(runtime, walk->ip), true);
        add_builtin(buffer);
        return go_to_v8_caller(buffer);
    }
    __u32 position =
        v8->start ? (walk->ip - v8->start) | (runtime->v8.is_top ? V8_INTERRUPTED : 0) : interpreted_position(buffer);
    // Without its address, the frame lacks any functions that are inlined between it and one that it has called.
    if (position == (__u32)V8_NO_POSITION && v8->last_id && !as_builtin(runtime, walk->ip))
        add_frame(buffer, FRAME_GAP, 0, v8->guess ? GAP_BETWEEN_FRAMES : GAP_UNREADABLE, 0);
    if (v8->start)
        remember_frame(runtime, walk->ip, FRAME_RUNTIME, v8->id, position);
    else if (position != (__u32)V8_NO_POSITION && as_builtin(runtime, walk->ip))
        remember_frame(runtime, mix(walk->ip, stack_word(buffer, walk->bp + V8_FRAME_BYTECODE)), FRAME_RUNTIME, v8->id,
                       0);
    add_frame(buffer, FRAME_RUNTIME, v8->last_id = v8->id, position, 0);
    if (!v8->is_frameless)
        return go_to_v8_caller(buffer);
    runtime->v8.is_top = false;
    walk->ip = 0;
    return STEP_V8;
}

// Looks for the next run of frames where V8 notes it: in the isolate as it calls native code, and from there in the
// frame of each call back into JavaScript. For a call of a leaf function it notes no stack pointer, so each round tries
// one word below the frame as the return address.
STEP(step_v8_anchor)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct walk *walk = walk_of(buffer);
    if (walk->sp >= v8->entry_frame)
        return STEP_DONE;
    bool is_leaf = !v8->exit_frame && !runtime->last_resume;
    __u64 frame = is_leaf ? v8->leaf_caller : v8->exit_frame;
    __u64 sp = is_leaf ? v8->scan : peek_word(buffer, frame + V8_FRAME_EXIT_SP);
    if (sp <= walk->sp || frame - sp > LARGEST_CALLING_FRAME)
        return STEP_SEARCH;
    __u64 pc = peek_word(buffer, return_address_slot(sp));
    v8->scan -= sizeof(__u64);
    if (is_leaf ? pc - v8->leaf_return > V8_LEAF_CALL_BYTES : !as_builtin(runtime, pc))
        return is_leaf ? STEP_V8_ANCHOR : STEP_SEARCH;
    walk->ip = pc;
    walk->sp = sp;
    walk->bp = frame;
    return begin_run(buffer, RUN_ANCHORED);
}
