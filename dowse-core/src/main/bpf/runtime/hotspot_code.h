// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds what is at an address of HotSpot's code cache, and gives its methods and compiled code their ids.
#pragma once
#include "runtime/code.h"

enum {
    FREE_SEGMENT = 0xff,
    MAX_SEGMENT_HOPS = 24,
    MAX_PC_HALVINGS = 18,
    PACKED_BYTES = 5,
    PACKED_LAST_BELOW = 192, // a byte below this ends a packed number
    PACKED_BITS = 6,
};

static __always_inline const struct hotspot_layout *hotspot_layout_of(struct runtime_walk *runtime)
{
    return (void *)runtime->layout.fields;
}

// Reads where the JVM has its code. That changes while it starts, so it is read again in each epoch.
static __always_inline void survey_code_cache(struct target t)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct hotspot_walk *java = &runtime->hotspot;
    if (java->epoch == runtime->epoch)
        return;
    java->epoch = runtime->epoch;
    java->call_stub_return = peek_word(t, runtime->use.bias + layout->call_stub_return);
    __u64 stubs = peek_word(t, runtime->use.bias + layout->interpreter);
    java->interpreter = peek_word(t, stubs + layout->stubs_start);
    java->interpreter_size = (__u32)peek_word(t, stubs + layout->stubs_size);
    __u64 list = peek_word(t, runtime->use.bias + layout->heaps);
    __u32 count = peek_word(t, list + layout->list_length);
    list = peek_word(t, list + layout->list_data);
#pragma nounroll
    for (__u32 i = 0; i < CODE_HEAPS; i++) {
        java->heaps[i].size = 0;
        if (i >= count || !peek(t, runtime->object, OBJECT_BYTES, peek_word(t, list + i * sizeof(__u64))))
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

// Finds the blob of code that holds an address, and reads its header into `frame` of the walk. A heap has a byte for
// each segment, which says how far back to look for the start of its block.
OUTLINED_1(find_blob, address)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u32 number = code_heap_of(t.buffer, address);
    if (!number)
        return false;
    struct code_heap *heap = &runtime->hotspot.heaps[at_most(number - 1, CODE_HEAPS - 1)];
    __u64 segment = (address - heap->start) >> heap->shift;
    __u8 back = FREE_SEGMENT;
    for (int hop = 0; hop < MAX_SEGMENT_HOPS; hop++) {
        // The word is aligned, since the page after the map's end may be absent.
        __u64 entry = heap->map + segment;
        back = peek_word(t, entry & -sizeof(__u64)) >> entry % sizeof(__u64) * 8;
        if (!back || back == FREE_SEGMENT)
            break;
        segment -= back;
    }
    runtime->hotspot.blob = heap->start + (segment << heap->shift) + layout->block_size;
    return !back && peek_object(t, runtime->frame, layout->nmethod_size, runtime->hotspot.blob);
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

#define BLOB_PART(t, part) ((__u64)locate_part((t).buffer, *(__u32 *)&hotspot_layout_of(runtime_of((t).buffer))->part))

// Adds a symbol to the record of a method, and gives a hash that another symbol at its address would not have.
static __always_inline __u64 excerpt_symbol(struct target t, const struct hotspot_layout *layout, __u64 slot)
{
    __u64 symbol = excerpt_word(t, slot), header = excerpt_word(t, symbol);
    excerpt(t, symbol, layout->symbol_text + (__u16)(header >> layout->symbol_length % sizeof(header) * 8));
    // A symbol starts with a count of references, which changes, and then has a random number.
    return mix(symbol, header >> 16);
}

// Leaves a method's id and bytecode in `method` of the walk. The id has its class's name and its own, since the place
// of a class that is unloaded goes to another.
OUTLINED_1(identify_method, address)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    struct recent_code *method = &runtime->hotspot.method;
    struct recent_code *recent = recent_entry(runtime, address, &method->key);
    if (recent->key == method->key) {
        *method = *recent;
        return true;
    }
    begin_code(runtime);
    __u64 constant = excerpt_word(t, address + layout->const_method);
    if (!peek_object(t, runtime->object, layout->bytecodes, constant))
        return false;
    method->start = constant + layout->bytecodes;
    method->size = (__u16)field_of(runtime->object, layout->bytecodes_size);
    __u64 pool = field_of(runtime->object, layout->pool), entries = pool + layout->pool_entries;
    __u64 end = constant + (__u32)field_of(runtime->object, layout->words) * sizeof(__u64);
    if (end < method->start + method->size)
        return false;
    __u64 hash = mix(mix(address, end), method->size);
    hash = mix(hash, excerpt_symbol(t, layout, excerpt_word(t, pool + layout->holder) + layout->class_name));
    __u16 name = field_of(runtime->object, layout->name_index);
    method->id = code_id(runtime, mix(hash, excerpt_symbol(t, layout, entries + name * sizeof(__u64))));
    if (!is_code_told(method->id)) {
        excerpt(t, constant, layout->bytecodes);
        excerpt_symbol(t, layout, entries + (__u16)excerpt_word(t, pool + layout->file_index) * sizeof(__u64));
        // The table of lines is the first of those that follow the bytecode.
        excerpt(t, method->start + method->size, end - method->start - method->size);
        method->id = tell_code(t.buffer, method->id, CODE_FUNCTION, address);
    }
    if (method->id)
        *recent = *method;
    return true;
}

// Reads the packed number at the walk's cursor, and moves on.
OUTLINED_1(next_packed, least_byte)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    __u64 bytes = 0, number = 0;
    peek(t, &bytes, PACKED_BYTES, runtime->cursor);
    for (int i = 0; i < PACKED_BYTES; i++, bytes >>= 8) {
        number += ((__u8)bytes - least_byte) << PACKED_BITS * i;
        runtime->cursor++;
        if ((__u8)bytes < PACKED_LAST_BELOW)
            break;
    }
    return (__u32)number;
}

// The first record of the nmethod that was last found whose code is not before an offset; its end if there is none.
static __always_inline __u64 find_pc_record(struct target t, __s64 offset)
{
    const struct hotspot_layout *layout = hotspot_layout_of(runtime_of(t.buffer));
    __u64 first = BLOB_PART(t, pcs), count = (BLOB_PART(t, pcs_end) - first) / layout->pc_size;
    for (int i = 0; i < MAX_PC_HALVINGS && count; i++) {
        __u64 half = count / 2;
        // A mask takes the place of a branch, which would double the verifier's work in each round.
        __s64 is_before = (__s32)peek_word(t, first + half * layout->pc_size + layout->pc_offset) - offset;
        barrier_var(is_before);
        is_before >>= 63;
        barrier_var(is_before);
        first += (half + 1) * layout->pc_size & is_before;
        count = half + ((count - 2 * half - 1) & is_before);
    }
    return first;
}
