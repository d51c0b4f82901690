// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Walks CPython's frames, which are a list apart from the native stack.
#pragma once
#include "runtime/code.h"
#include "runtime/threads.h"

enum {
    OWNED_BY_GENERATOR = 1,
    OWNED_BY_C = 3, // from this owner on, a frame only marks where the evaluator was entered
    HASHED_BYTES = 320,
    STRING_IS_ASCII = 1 << 6,
};

static __always_inline const struct python_layout *python_layout_of(struct runtime_walk *runtime)
{
    return (void *)runtime->layout.fields;
}

// The bytes of a string object, from its header.
static __always_inline __u64 string_size(const struct python_layout *layout, __u64 length, __u64 state)
{
    return (state & STRING_IS_ASCII ? layout->ascii_text : layout->wide_text) + length * (state >> 2 & 7);
}

// Hashes the contents of a string, or of a bytes object.
OUTLINED_2(hash_contents, object, is_string)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    // The page may end before the longest object would.
    if (!peek(buffer, runtime->object, HASHED_BYTES, object) &&
        !peek_object(buffer, PAGE_SIZE - object % PAGE_SIZE, object))
        return 0;
    __u64 length = field_of(runtime->object, PYTHON_LENGTH), state = field_of(runtime->object, PYTHON_STRING_STATE);
    __u64 end = is_string ? string_size(layout, length, state) : PYTHON_BYTES + length;
    __u64 start = is_string ? string_size(layout, 0, state) : PYTHON_BYTES;
    return mix(hash_bytes(buffer, start, at_most(end, HASHED_BYTES) - start), length);
}

OUTLINED_1(excerpt_string, string)
{
    __u64 length = peek_word(buffer, string + PYTHON_LENGTH), state = peek_word(buffer, string + PYTHON_STRING_STATE);
    return excerpt(buffer, string,
                   string_size(python_layout_of(runtime_of(buffer)), at_most(length, LONGEST_NAME), state));
}

// Leaves in `code` of the walk what a frame needs of its code object. The next code object that is made usually gets
// the address of the last that was freed, and so do its strings. So the id has its serial number, or else their
// contents.
STEP(step_python_code)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    struct python_walk *python = &runtime->python;
    const __u8 *code = runtime->object;
    if (!peek(buffer, runtime->object, layout->code_size, python->address))
        return give_up(buffer, GAP_UNREADABLE);
    python->code.start = 2 * (__s32)field_of(code, layout->first_traceable);
    python->code.size = 2 * field_of(code, PYTHON_LENGTH);
    python->type = field_of(code, PYTHON_TYPE);
    python->name = field_of(code, layout->name);
    python->lines = field_of(code, layout->lines);
    bool is_other_file = python->file != field_of(code, layout->file);
    python->file = field_of(code, layout->file);
    __u32 version = layout->version ? field_of(code, layout->version) : 0;
    __u64 hash =
        mix(mix(python->address, python->name), (__u64)version << 32 | (__u32)field_of(code, layout->first_line));
    if (!version) {
        if (is_other_file || layout->version)
            python->file_hash = hash_contents(buffer, python->file, true);
        hash = mix(mix(hash, python->file_hash), hash_contents(buffer, python->name, true));
        hash = mix(hash, hash_contents(buffer, python->lines, false));
    }
    python->code.id = code_id(runtime, hash);
    if (!is_code_told(python->code.id)) {
        begin_code(runtime);
        excerpt(buffer, python->address, layout->code_size);
        excerpt(buffer, excerpt_word(buffer, python->type + PYTHON_TYPE_NAME), sizeof("code"));
        excerpt_string(buffer, python->name);
        excerpt_string(buffer, python->file);
        excerpt(buffer, python->lines, PYTHON_BYTES + peek_word(buffer, python->lines + PYTHON_LENGTH));
        python->code.id = tell_code(buffer, python->code.id, CODE_FUNCTION, python->address);
    }
    struct recent_code *recent = recent_entry(runtime, python->address, &python->code.key);
    if (!runtime->wanted_size)
        *recent = python->code;
    return STEP_PYTHON;
}

// Where the next frame is in `frame` of the walk; negative if it cannot be read. From 3.11 a caller's frame is usually
// just below its callee's, so each read takes in as much before it as it can.
static __always_inline long read_python_frame(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct python_walk *python = &runtime->python;
    __u64 size = python_layout_of(runtime)->frame_size, before = python->frame - python->window;
    if (before <= python->window_before && !runtime->is_other)
        return before;
    before = at_most(python->frame % PAGE_SIZE, OBJECT_BYTES - size);
    python->window = python->frame - before;
    python->window_before = before;
    return peek(buffer, runtime->frame, at_most(before + size, OBJECT_BYTES), python->window) ? (long)before : -1;
}

STEP(step_python)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    struct python_walk *python = &runtime->python;
    if (!python->frame)
        return STEP_DONE;
    long at = read_python_frame(buffer);
    if (at < 0)
        return give_up(buffer, GAP_UNREADABLE);
    __u8 owner = layout->owner ? field_of(runtime->frame, at + layout->owner) : 0;
    if (owner >= OWNED_BY_C) {
        add_frame(buffer, FRAME_ENTRY, 0, 0, python->frame);
        python->frame = field_of(runtime->frame, at + layout->previous);
        return STEP_PYTHON;
    }
    // From 3.14 the lowest bit of a reference says whether it is counted.
    python->address = field_of(runtime->frame, at + layout->code) & ~1ul;
    __u64 key;
    struct recent_code *code = recent_entry(runtime, python->address, &key);
    if (code->key != key)
        return STEP_PYTHON_CODE;

    python->frame = field_of(runtime->frame, at + layout->previous);
    bool is_entry = layout->is_entry ? (__u8)field_of(runtime->frame, at + layout->is_entry) : !layout->owner;
    __s64 position = field_of(runtime->frame, at + layout->instruction);
    bool has_begun = true;
    if (layout->first_traceable) {
        // The instruction is a pointer into the code object, and each takes two bytes.
        position -= python->address + layout->code_size;
        if (position < -2 || position > (__s64)code->size)
            return give_up(buffer, GAP_BETWEEN_FRAMES);
        has_begun = owner == OWNED_BY_GENERATOR || position >= (__s64)code->start;
    }
    // A generator that is being resumed or left is briefly the current frame without being in the list.
    if (!python->frame && !is_entry)
        return give_up(buffer, GAP_BETWEEN_FRAMES);
    if (has_begun)
        add_frame(buffer, FRAME_RUNTIME, code->id, position, 0);
    if (is_entry) {
        add_frame(buffer, FRAME_ENTRY, 0, 0, python->c_frame);
        python->c_frame = python->c_frame ? peek_word(buffer, python->c_frame + layout->c_frame_previous) : 0;
    }
    return STEP_PYTHON;
}

STEP(step_python_thread)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    struct python_walk *python = &runtime->python;
    __u64 thread = runtime->thread_state;
    if (!thread)
        return STEP_DONE;
    python->file = python->window = python->window_before = 0;
    // Python reuses an address at once, so for it an epoch is one walk.
    runtime->epoch = mix(runtime->epoch + 1, runtime->use.instance);
    python->c_frame = layout->c_frame ? peek_word(buffer, thread + layout->c_frame) : 0;
    python->frame =
        peek_word(buffer, layout->top_frame ? thread + layout->top_frame : python->c_frame + layout->c_frame_top);
    // An evaluator that is being entered puts up its C frame before that has a Python frame.
    if (!python->frame && python->c_frame && peek_word(buffer, python->c_frame + layout->c_frame_previous))
        return give_up(buffer, GAP_BETWEEN_FRAMES);
    return STEP_PYTHON;
}
