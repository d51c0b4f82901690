// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Gives V8's functions and compiled code their ids, and describes those that are new. The collector moves every object
// and reuses every address, so an id is made of the numbers that V8 itself gives to scripts, functions and
// compilations.
#pragma once
#include "arch/x86_64_v8.h"
#include "runtime/v8_parts.h"

// The fields that are the same in every version.
enum {
    V8_SHARED_DATA = 8,
    V8_WRAPPED_SHARED = 8,
    V8_DEBUG_SCRIPT = 24,
    V8_SCRIPT_SOURCE = 8,
    V8_SCRIPT_NAME = 16,
    V8_SCRIPT_LINE_OFFSET = 24,
    V8_SCRIPT_KIND = 48,
    V8_SCRIPT_ID = 64,
    V8_SCRIPT_BYTES = 72,
    V8_WASM_SCRIPT = 3,
    V8_SCOPE_LOCAL_COUNT = 24,
    V8_MOST_LISTED_LOCALS = 74, // the names of more are in a hash table
    V8_SCOPE_HAS_NAME = 3 << 12,
    V8_SCOPE_HAS_INFERRED_NAME = 1 << 14,
    V8_CODE_BYTES = 64,
    V8_CODE_KIND = 15,
    V8_DATA_TRANSLATIONS = 16,
    V8_DATA_INLINED_COUNT = 24,
};

// The id that stands for all WebAssembly, or for all regular expressions.
static __always_inline __u64 foreign_id(struct runtime_walk *runtime, enum v8_code_kind kind)
{
    return code_id(runtime, kind);
}

// Lists the parts that name a function. Once it has been compiled, they follow the variables of its scope.
static __always_inline void add_function_names(struct stack_buffer *buffer, __u64 name)
{
    const struct v8_layout *layout = v8_layout_of(runtime_of(buffer));
    if (v8_type(buffer, name) == layout->scope_type) {
        __u64 flags = v8_field(buffer, name, layout->scope_flags),
              count = smi(v8_field(buffer, name, V8_SCOPE_LOCAL_COUNT));
        __u64 slot =
            name + layout->scope_locals + (count + (count > V8_MOST_LISTED_LOCALS ? 1 : count)) * sizeof(__u64);
        if (flags & V8_SCOPE_HAS_INFERRED_NAME)
            add_part(buffer, V8_PART_INFERRED_NAME, V8_STRING, v8_field(buffer, slot, 2 * sizeof(__u64)), WHOLE_STRING);
        name = flags & V8_SCOPE_HAS_NAME ? v8_field(buffer, slot, 0) : 0;
    }
    add_part(buffer, V8_PART_NAME, V8_STRING, name, WHOLE_STRING);
}

// Finds the id of the SharedFunctionInfo `subject`, and then goes on with the step `asker`.
STEP(step_v8_function)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    v8->id = v8->bytecode = 0;
    v8->is_builtin = false;
    if (v8_type(buffer, v8->subject) != layout->shared_type)
        return give_up(buffer, runtime->v8.is_top ? GAP_BETWEEN_FRAMES : GAP_UNREADABLE);
    __u64 script = v8_field(buffer, v8->subject, layout->shared_script), type = v8_type(buffer, script);
    if (type == layout->debug_type)
        script = v8_field(buffer, script, V8_DEBUG_SCRIPT);
    peek_object(buffer, V8_SCRIPT_BYTES, script - V8_TAG);
    __u64 bytecode = v8_field(buffer, v8->subject, V8_SHARED_DATA);
    if (v8_type(buffer, bytecode) == layout->code_type)
        bytecode = v8_field(buffer, bytecode, layout->code_data);
    if (!(bytecode & V8_TAG) || (type != layout->script_type && type != layout->debug_type) ||
        smi(field_of(runtime->object, V8_SCRIPT_KIND)) == V8_WASM_SCRIPT) {
        v8->is_builtin = true;
        return v8->asker;
    }
    // V8 can put off making the table of positions, so the function gets another id when it has one.
    __u64 positions = 0;
    if (v8_type(buffer, bytecode) == layout->bytecode_type) {
        v8->bytecode = bytecode;
        positions = v8_field(buffer, bytecode, layout->bytecode_positions);
        positions = v8_type(buffer, positions) == layout->positions_type ? positions : 0;
    }
    __u64 script_id = v8_id(buffer, V8_CODE_SCRIPT, field_of(runtime->object, V8_SCRIPT_ID));
    __u64 flags_and_number = v8_field(buffer, v8->subject, layout->shared_flags);
    v8->id = mix(mix(script_id, flags_and_number >> 32), !positions) | 1;
    if (!is_new(runtime, &v8->id))
        return v8->asker;

    runtime->v8_parts.links.count = 0;
    if (!is_code_told(script_id)) {
        describe(runtime, V8_CODE_SCRIPT, script_id, STEP_V8_FUNCTION);
        __u64 source = field_of(runtime->object, V8_SCRIPT_SOURCE);
        runtime->v8_parts.links.source = 0;
        runtime->v8_parts.links.length = v8_field(buffer, source, V8_ARRAY_LENGTH) >> 32;
        runtime->v8_parts.links.detail = smi(field_of(runtime->object, V8_SCRIPT_LINE_OFFSET));
        add_part(buffer, V8_PART_SOURCE, V8_STRING, source, WHOLE_STRING);
        add_part(buffer, V8_PART_NAME, V8_STRING, field_of(runtime->object, V8_SCRIPT_NAME), WHOLE_STRING);
        return STEP_V8_PART;
    }
    describe(runtime, V8_CODE_FUNCTION, v8->id, STEP_V8_FUNCTION);
    runtime->v8_parts.links.count = 1;
    runtime->v8_parts.links.ids[0] = script_id;
    runtime->v8_parts.links.detail = flags_and_number;
    if (positions)
        add_part(buffer, V8_PART_POSITIONS, V8_BYTE_ARRAY, positions, 0);
    add_function_names(buffer, v8_field(buffer, v8->subject, layout->shared_name));
    return STEP_V8_PART;
}

static __always_inline enum walk_step identify_function(struct v8_walk *v8, __u64 shared, enum walk_step asker)
{
    v8->subject = shared;
    v8->asker = asker;
    return STEP_V8_FUNCTION;
}

// The last place in `object` of the walk, up to `last`, that can be the header of an InstructionStream: two pointers,
// which few instructions look like. Negative if there is none.
__noinline long find_stream_header(struct stack_buffer *buffer, __u64 last)
{
    const __u64 high = -1ul << 47;
    for (__s64 at = last % OBJECT_BYTES; buffer && at >= 0; at -= V8_CODE_ALIGNMENT) {
        const __u8 *object = runtime_of(buffer)->object;
        __u64 map = field_of(object, at), code = field_of(object, at + sizeof(__u64));
        if (!((map & (high | 6)) | ((code & (high | 7)) ^ V8_TAG)))
            return at;
    }
    return -1;
}

// Begins to look for the compiled code at the walk's address. A function's present code need not be its frame's, after
// on-stack replacement or deoptimisation, but every Code has a header just before its instructions.
static __always_inline enum walk_step find_compiled(struct runtime_walk *runtime, __u64 address)
{
    runtime->v8.scan = (address & -V8_CODE_ALIGNMENT) - v8_layout_of(runtime)->stream_header;
    return STEP_V8_SCAN;
}

// Looks at the next piece of code backwards. Leaves the Code in `frame` of the walk, and the address of its
// instructions in `start`, which is 0 if there is none.
STEP(step_v8_scan)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    __u64 pc = walk_of(buffer)->ip, piece = v8->scan & -OBJECT_BYTES;
    v8->start = 0;
    if (pc - v8->scan > V8_PAGE_SIZE || !peek_object(buffer, OBJECT_BYTES, piece))
        return STEP_V8_COMPILED;
    __s64 at = find_stream_header(buffer, v8->scan - piece);
    v8->scan = piece + (at < 0 ? v8->scan % V8_CODE_ALIGNMENT : (__u64)at) - V8_CODE_ALIGNMENT;
    __u64 code = at < 0 ? 0 : field_of(runtime->object, at + sizeof(__u64));
    if (!code || v8_type(buffer, code) != layout->code_type)
        return STEP_V8_SCAN;
    peek_frame(buffer, V8_CODE_BYTES, code - V8_TAG);
    __u64 start = piece + at + layout->stream_header;
    if (pc - start <= (__u32)field_of(runtime->frame, layout->code_size))
        v8->start = start;
    return STEP_V8_COMPILED;
}

// The tier of the Code in `frame` of the walk: V8_CODE_BASELINE or a later kind, if it is that of a function.
static __always_inline __u32 tier_of_code(struct runtime_walk *runtime)
{
    const struct v8_layout *layout = v8_layout_of(runtime);
    return (field_of(runtime->frame, layout->code_flags) & V8_CODE_KIND) - layout->baseline_kind + V8_CODE_BASELINE;
}

// Follows the id of a function with that of its baseline code, which is the same each time that it is compiled.
STEP(step_v8_baseline)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    runtime->v8_parts.links.count = 1;
    runtime->v8_parts.links.ids[0] = v8->id;
    v8->id = v8->id ? mix(v8->id, (__u32)field_of(runtime->frame, layout->code_size)) | 1 : 0;
    if (!v8->id || !is_new(runtime, &v8->id))
        return STEP_V8_NAMED;
    describe(runtime, V8_CODE_BASELINE, v8->id, STEP_V8_NAMED);
    __u64 bytecode = field_of(runtime->frame, layout->code_data);
    add_part(buffer, V8_PART_BYTECODES, V8_BYTES, bytecode - V8_TAG + layout->bytecodes,
             smi(v8_field(buffer, bytecode, V8_ARRAY_LENGTH)));
    add_part(buffer, V8_PART_POSITIONS, V8_BYTE_ARRAY, field_of(runtime->frame, layout->code_positions), 0);
    return STEP_V8_PART;
}

// Collects the ids of the functions in new optimised code, one in each round, and then describes the code.
STEP(step_v8_optimised)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    __u64 data = field_of(runtime->frame, layout->code_data), inlined = v8->function_count++;
    runtime->v8_parts.functions[inlined % V8_MAX_FUNCTIONS] =
        v8->is_builtin ? foreign_id(runtime, V8_CODE_WASM) : v8->id;
    if (inlined < smi(v8_field(buffer, data, V8_DATA_INLINED_COUNT)) && inlined + 1 < V8_MAX_FUNCTIONS) {
        __u64 literals = v8_field(buffer, data, layout->data_literals);
        return identify_function(v8, v8_field(buffer, literals, V8_ARRAY_DATA + inlined * sizeof(__u64)) & ~V8_WEAK,
                                 STEP_V8_OPTIMISED);
    }
    v8->id = v8_id(buffer, V8_CODE_TURBOFAN, v8_field(buffer, data, layout->data_id));
    if (!is_new(runtime, &v8->id))
        return STEP_V8_NAMED;
    describe(runtime, tier_of_code(runtime), v8->id, STEP_V8_NAMED);
    runtime->v8_parts.links.count = v8->function_count;
    bpf_probe_read_kernel(runtime->v8_parts.links.ids, sizeof(runtime->v8_parts.functions),
                          runtime->v8_parts.functions);
    __u64 sizes = field_of(runtime->frame, layout->code_size);
    add_part(buffer, V8_PART_SAFEPOINTS, V8_BYTES, v8->start + (__u32)sizes, sizes >> 32);
    if (tier_of_code(runtime) == V8_CODE_MAGLEV) {
        add_part(buffer, V8_PART_DEOPTIMISATIONS, V8_WORD_ARRAY, data, 0);
        add_part(buffer, V8_PART_TRANSLATIONS, V8_BYTE_ARRAY, v8_field(buffer, data, V8_DATA_TRANSLATIONS), 0);
    } else {
        add_part(buffer, V8_PART_POSITIONS, V8_BYTE_ARRAY, field_of(runtime->frame, layout->code_positions), 0);
        add_part(buffer, V8_PART_INLINING, V8_BYTE_ARRAY, v8_field(buffer, data, layout->data_inlining), 0);
    }
    return STEP_V8_PART;
}
