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
    if (!peek_object(buffer, HASHED_BYTES, object) && !peek_object(buffer, PAGE_SIZE - object % PAGE_SIZE, object))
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

// Gives the id of the code object that is in `frame` of the walk. The next code object that is made usually gets the
// address of the last that was freed, and so do its strings. So the id has its serial number, or else their contents.
static __always_inline __u64 identify_python_code(struct stack_buffer *buffer, __u64 address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    const __u8 *code = runtime->frame;
    __u32 version = layout->version ? field_of(code, layout->version) : 0;
    __u64 hash = mix(mix(address, field_of(code, layout->name)), (__u32)field_of(code, layout->first_line));
    if (version) {
        hash = mix(hash, version);
    } else {
        if (runtime->python.file != field_of(code, layout->file)) {
            runtime->python.file = field_of(code, layout->file);
            runtime->python.file_hash = hash_contents(buffer, runtime->python.file, true);
        }
        hash = mix(mix(hash, runtime->python.file_hash), hash_contents(buffer, field_of(code, layout->name), true));
        hash = mix(hash, hash_contents(buffer, field_of(code, layout->lines), false));
    }
    __u64 id = code_id(runtime, hash);
    if (is_code_told(id))
        return id;
    begin_code(runtime);
    excerpt(buffer, address, layout->code_size);
    excerpt(buffer, excerpt_word(buffer, field_of(code, PYTHON_TYPE) + PYTHON_TYPE_NAME), sizeof("code"));
    excerpt_string(buffer, field_of(code, layout->name));
    excerpt_string(buffer, field_of(code, layout->file));
    __u64 lines = field_of(code, layout->lines);
    excerpt(buffer, lines, PYTHON_BYTES + peek_word(buffer, lines + PYTHON_LENGTH));
    return tell_code(buffer, id, CODE_FUNCTION, address);
}

STEP(step_python)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct python_layout *layout = python_layout_of(runtime);
    struct python_walk *python = &runtime->python;
    __u64 address = python->frame;
    if (!address)
        return STEP_DONE;
    if (!peek_object(buffer, layout->frame_size, address))
        return give_up(buffer, GAP_UNREADABLE);
    python->frame = field_of(runtime->object, layout->previous);
    __u8 owner = layout->owner ? field_of(runtime->object, layout->owner) : 0;
    if (owner >= OWNED_BY_C) {
        add_frame(buffer, FRAME_ENTRY, 0, 0, address);
        return STEP_PYTHON;
    }
    bool is_entry = layout->is_entry ? (__u8)field_of(runtime->object, layout->is_entry) : !layout->owner;
    // From 3.14 the lowest bit of a reference says whether it is counted.
    __u64 code = field_of(runtime->object, layout->code) & ~1ul;
    __s64 position = field_of(runtime->object, layout->instruction);
    if (!peek_frame(buffer, layout->code_size, code))
        return give_up(buffer, GAP_UNREADABLE);

    bool has_begun = true;
    if (layout->first_traceable) {
        // The instruction is a pointer into the code object, and each takes two bytes.
        position -= code + layout->code_size;
        if (position < -2 || position > 2 * (__s64)field_of(runtime->frame, PYTHON_LENGTH))
            return give_up(buffer, GAP_BETWEEN_FRAMES);
        has_begun =
            owner == OWNED_BY_GENERATOR || position >= 2 * (__s32)field_of(runtime->frame, layout->first_traceable);
    }
    // A generator that is being resumed or left is briefly the current frame without being in the list.
    if (!python->frame && !is_entry)
        return give_up(buffer, GAP_BETWEEN_FRAMES);
    if (has_begun)
        add_frame(buffer, FRAME_RUNTIME, identify_python_code(buffer, code), position, 0);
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
    python->file = 0;
    python->c_frame = layout->c_frame ? peek_word(buffer, thread + layout->c_frame) : 0;
    python->frame =
        peek_word(buffer, layout->top_frame ? thread + layout->top_frame : python->c_frame + layout->c_frame_top);
    // An evaluator that is being entered puts up its C frame before that has a Python frame.
    if (!python->frame && python->c_frame && peek_word(buffer, python->c_frame + layout->c_frame_previous))
        return give_up(buffer, GAP_BETWEEN_FRAMES);
    return STEP_PYTHON;
}
