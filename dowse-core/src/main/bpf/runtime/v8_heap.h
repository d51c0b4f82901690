// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Reads the objects in V8's heap, and knows which addresses are of its code.
#pragma once
#include "runtime/code.h"
#include "runtime/threads.h"

// What is the same in every version. A pointer to an object is its address plus the tag.
enum {
    V8_TAG = 1,
    V8_WEAK = 2,
    V8_MAP_TYPE = 12,
    V8_ARRAY_LENGTH = 8,
    V8_ARRAY_DATA = 16,
    V8_STACK_LIMIT = 16, // in an isolate
    V8_PAGE_SIZE = 1 << 18,
    V8_NO_TYPE = 0xffff,
};

enum {
    LARGEST_ISOLATE = 1 << 17,
    // Native code may go this far beyond the limit that V8 sets for JavaScript.
    V8_STACK_SLACK = 1 << 17,
};

static __always_inline const struct v8_layout *v8_layout_of(struct runtime_walk *runtime)
{
    return (void *)runtime->layout.fields;
}

static __always_inline __u64 v8_field(struct stack_buffer *buffer, __u64 object, __u64 offset)
{
    return peek_word(buffer, object - V8_TAG + offset);
}

// The value of a small integer.
static __always_inline __u32 smi(__u64 word)
{
    return word >> 32;
}

// An object's instance type. While the collector moves an object, its first word is the bare address of its copy, and
// its other words stay as they were until nothing points to it.
OUTLINED_1(v8_type, object)
{
    __u64 map = object & V8_TAG ? v8_field(buffer, object, 0) : 0;
    if (map && !(map & V8_TAG))
        map = peek_word(buffer, map);
    return map & V8_TAG ? (__u16)v8_field(buffer, map, V8_MAP_TYPE) : V8_NO_TYPE;
}

// Notes the state of the isolate that the thread is running, if it runs one. V8's helper threads point to one too.
STEP(step_v8_isolate)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    struct v8_walk *v8 = &runtime->v8;
    v8->isolate = runtime->thread_state;
    v8->sent = v8->last_id = 0;
    v8->builtins = v8->entry_frame = 0;
    if (!v8->isolate || !peek_object(buffer, OBJECT_BYTES, v8->isolate))
        return STEP_NATIVE;
    v8->builtins = field_of(runtime->object, layout->first_builtin);
    v8->scan = v8->leaf_caller = field_of(runtime->object, layout->leaf_caller);
    v8->leaf_return = field_of(runtime->object, layout->leaf_return);
    v8->exit_frame = field_of(runtime->object, layout->exit_frame);
    v8->entry_frame = field_of(runtime->object, layout->entry_frame);
    if (buffer->record.registers[STACK_REGISTER] + V8_STACK_SLACK < field_of(runtime->object, V8_STACK_LIMIT))
        v8->entry_frame = 0;
    return STEP_NATIVE;
}

// The address that a builtin's instruction has in the mapping of V8's file; 0 for any other address. An isolate may map
// the builtins a second time, near its other code.
static __always_inline __u64 as_builtin(struct runtime_walk *runtime, __u64 address)
{
    const struct v8_layout *layout = v8_layout_of(runtime);
    __u64 first = runtime->use.bias + layout->builtins, in_copy = address - runtime->v8.builtins;
    if (address - first < layout->builtins_size)
        return address;
    return runtime->v8.builtins && in_copy < layout->builtins_size ? first + in_copy : 0;
}

// Whether an address is on an executable page of the isolate's heap.
static __always_inline bool is_heap_code(struct stack_buffer *buffer, __u64 address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct v8_layout *layout = v8_layout_of(runtime);
    __u64 page = address & -V8_PAGE_SIZE;
    // The address is often a guess, and a read that faults is slow.
    if (!page || page >> 47 || !(peek_word(buffer, page + layout->page_flags) >> layout->page_executable % 64 & 1))
        return false;
    __u64 metadata = layout->page_flags ? page : peek_word(buffer, page + sizeof(__u64));
    return peek_word(buffer, metadata + layout->page_heap) - runtime->v8.isolate < LARGEST_ISOLATE;
}

// Ids hold only within an isolate. The next worker's may get this one's address, but never its thread.
static __always_inline __u64 v8_id(struct stack_buffer *buffer, enum v8_code_kind kind, __u64 number)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    return code_id(runtime, mix(mix(runtime->v8.isolate + kind, runtime->thread_start), number));
}
