// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds what is at an address of HotSpot's code cache, and gives its methods and compiled code their ids.
#pragma once
#include "runtime/code.h"

enum {
    FREE_SEGMENT = 0xff,
    MAX_SEGMENT_HOPS = 256,
    MAX_PC_HALVINGS = 32,
    PACKED_BYTES = 5,
    PACKED_LAST_BELOW = 192, // a byte below this ends a packed number
    PACKED_BITS = 6,
};

static __always_inline const struct hotspot_layout *hotspot_layout_of(struct runtime_walk *runtime)
{
    return (void *)runtime->layout.fields;
}

// Reads where the JVM has its code. That changes while it starts, so it is read again in each epoch.
static __always_inline void survey_code_cache(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct hotspot_walk *java = &runtime->hotspot;
    if (java->epoch == runtime->epoch)
        return;
    java->epoch = runtime->epoch;
    java->call_stub_return = peek_word(buffer, runtime->use.bias + layout->call_stub_return);
    __u64 stubs = peek_word(buffer, runtime->use.bias + layout->interpreter);
    java->interpreter = peek_word(buffer, stubs + layout->stubs_start);
    java->interpreter_size = (__u32)peek_word(buffer, stubs + layout->stubs_size);
    __u64 list = peek_word(buffer, runtime->use.bias + layout->heaps);
    __u32 count = peek_word(buffer, list + layout->list_length);
    list = peek_word(buffer, list + layout->list_data);
#pragma nounroll
    for (__u32 i = 0; i < CODE_HEAPS; i++) {
        java->heaps[i].size = 0;
        if (i >= count || !peek_object(buffer, OBJECT_BYTES, peek_word(buffer, list + i * sizeof(__u64))))
            continue;
        java->heaps[i].start = field_of(runtime->object, layout->heap_start);
        java->heaps[i].size = field_of(runtime->object, layout->heap_end) - java->heaps[i].start;
        java->heaps[i].map = field_of(runtime->object, layout->heap_map);
        java->heaps[i].shift = field_of(runtime->object, layout->heap_shift) % 64;
    }
}

// Which heap of the code cache holds an address, from 1; 0 if none does.
__noinline int code_heap_of(struct stack_buffer *buffer, __u64 address)
{
    for (int i = 0; buffer && i < CODE_HEAPS; i++) {
        struct code_heap *heap = &runtime_of(buffer)->hotspot.heaps[i];
        if (address - heap->start < heap->size)
            return i + 1;
    }
    return 0;
}

static __always_inline bool is_in_interpreter(struct runtime_walk *runtime, __u64 address)
{
    return address - runtime->hotspot.interpreter < runtime->hotspot.interpreter_size;
}

// Moves the cursor back in a heap's map of segments. A byte there says how far, and is 0 at the start of a block.
static long next_segment_hop(__u32 index, struct stack_buffer **context)
{
    struct runtime_walk *runtime = runtime_of(*context);
    __u8 back;
    peek(*context, &back, sizeof(back), runtime->cursor);
    runtime->cursor -= back;
    runtime->hops = back;
    return !back || back == FREE_SEGMENT;
}

// Finds the blob of code that holds an address, and reads its header into `frame` of the walk.
OUTLINED_1(find_blob, address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u32 number = code_heap_of(buffer, address);
    if (!number)
        return false;
    struct code_heap *heap = &runtime->hotspot.heaps[at_most(number - 1, CODE_HEAPS - 1)];
    runtime->cursor = heap->map + ((address - heap->start) >> heap->shift);
    struct stack_buffer *context = buffer;
    bpf_loop(MAX_SEGMENT_HOPS, next_segment_hop, &context, 0);
    runtime->hotspot.blob = heap->start + ((runtime->cursor - heap->map) << heap->shift) + layout->block_size;
    return !runtime->hops && peek_frame(buffer, layout->nmethod_size, runtime->hotspot.blob);
}

static __always_inline bool is_nmethod(struct runtime_walk *runtime)
{
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    return (__u16)field_of(runtime->frame, layout->header_size) == layout->nmethod_size;
}

// The address of a part of the blob that was last found. `where` is a struct blob_part.
__noinline long locate_part(struct stack_buffer *buffer, __u32 where)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    __u16 pointer = where, offset = where >> 16;
    return (pointer ? field_of(runtime->frame, pointer) : runtime->hotspot.blob) +
           (offset ? (__s32)field_of(runtime->frame, offset) : 0);
}

#define BLOB_PART(buffer, part) ((__u64)locate_part(buffer, *(__u32 *)&hotspot_layout_of(runtime_of(buffer))->part))

// Adds the symbol that a slot points to to the record of a method, and mixes into the method's id what another symbol
// at its address would not have.
static __always_inline void excerpt_symbol(struct stack_buffer *buffer, __u64 slot)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u64 symbol = excerpt_word(buffer, slot), header = excerpt_word(buffer, symbol);
    // A symbol starts with a count of references, which changes, and then has a random number.
    runtime->link = mix(runtime->link ^ symbol, header >> 16);
    excerpt(buffer, symbol, layout->symbol_text + (__u16)(header >> layout->symbol_length % sizeof(header) * 8));
}

// These three take apart the ConstMethod that is in `object` of the walk.
static __always_inline __u64 pool_of_method(struct runtime_walk *runtime)
{
    return field_of(runtime->object, hotspot_layout_of(runtime)->pool);
}

static __always_inline __u64 pool_entry(struct runtime_walk *runtime, __u16 index)
{
    return pool_of_method(runtime) + hotspot_layout_of(runtime)->pool_entries + index * sizeof(__u64);
}

static __always_inline __s64 bytes_after_bytecode(struct runtime_walk *runtime)
{
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    return (__u32)field_of(runtime->object, layout->words) * sizeof(__u64) - layout->bytecodes -
           runtime->hotspot.method.size;
}

// Leaves a method's id and bytecode in `method` of the walk. The id has its class's name and its own, since the place
// of a class that is unloaded goes to another.
OUTLINED_1(identify_method, address)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct recent_code *method = &runtime->hotspot.method;
    struct recent_code *recent = recent_entry(runtime, address, &method->key);
    if (recent->key == method->key) {
        *method = *recent;
        return true;
    }
    begin_code(runtime);
    method->start = excerpt_word(buffer, address + layout->const_method) + layout->bytecodes;
    if (!peek_object(buffer, layout->bytecodes, method->start - layout->bytecodes))
        return false;
    method->size = (__u16)field_of(runtime->object, layout->bytecodes_size);
    if (bytes_after_bytecode(runtime) < 0)
        return false;
    runtime->link = mix(mix(address, method->start), method->size << 32 ^ bytes_after_bytecode(runtime));
    excerpt_symbol(buffer, excerpt_word(buffer, pool_of_method(runtime) + layout->holder) + layout->class_name);
    excerpt_symbol(buffer, pool_entry(runtime, field_of(runtime->object, layout->name_index)));
    method->id = code_id(runtime, runtime->link);
    if (!is_code_told(method->id)) {
        excerpt(buffer, method->start - layout->bytecodes, layout->bytecodes);
        excerpt_symbol(buffer, pool_entry(runtime, excerpt_word(buffer, pool_of_method(runtime) + layout->file_index)));
        // The table of lines is the first of those that follow the bytecode.
        excerpt(buffer, method->start + method->size, bytes_after_bytecode(runtime));
        method->id = tell_code(buffer, method->id, CODE_FUNCTION, address);
    }
    if (method->id && !runtime->wanted_size)
        *recent = *method;
    return true;
}

// Reads the packed number at the walk's cursor, and moves on.
OUTLINED_1(next_packed, least_byte)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    __u64 bytes = peek_word(buffer, runtime->cursor), number = 0;
    for (int i = 0; i < PACKED_BYTES; i++, bytes >>= 8) {
        number += ((__u8)bytes - least_byte) << PACKED_BITS * i;
        runtime->cursor++;
        if ((__u8)bytes < PACKED_LAST_BELOW)
            break;
    }
    return (__u32)number;
}

// Halves the `hops` records at the cursor, among which is the first whose code is not before the offset in `link`.
static long halve_pc_records(__u32 index, struct stack_buffer **context)
{
    struct runtime_walk *runtime = runtime_of(*context);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u32 half = runtime->hops / 2;
    __u64 middle = runtime->cursor + half * layout->pc_size;
    bool is_before = (__s32)peek_word(*context, middle + layout->pc_offset) < (__s64)runtime->link;
    runtime->cursor = is_before ? middle + layout->pc_size : runtime->cursor;
    runtime->hops = is_before ? runtime->hops - half - 1 : half;
    return !runtime->hops;
}

// The first record of the nmethod that was last found whose code is not before an offset; their end if there is none.
// The nmethod must have records.
static __always_inline __u64 find_pc_record(struct stack_buffer *buffer, __s64 offset)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->link = offset;
    runtime->cursor = BLOB_PART(buffer, pcs);
    runtime->hops = (BLOB_PART(buffer, pcs_end) - runtime->cursor) / hotspot_layout_of(runtime)->pc_size;
    struct stack_buffer *context = buffer;
    bpf_loop(MAX_PC_HALVINGS, halve_pc_records, &context, 0);
    return runtime->cursor;
}
