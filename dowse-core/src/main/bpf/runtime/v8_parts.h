// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Sends the description of some of V8's code: a list of strings and arrays, in as many records as they take. Whoever
// finds code that the tracer does not know lists its parts, and takes its own step again once they have been sent.
#pragma once
#include "runtime/v8_heap.h"

enum v8_form {
    V8_BYTES,
    V8_BYTE_ARRAY,
    V8_WORD_ARRAY,
    V8_STRING,
    V8_UNREADABLE,
};

// The bits of a string's instance type, and its fields.
enum {
    V8_REPRESENTATION = 7,
    V8_SEQUENTIAL = 0,
    V8_CONS = 1,
    V8_EXTERNAL = 2,
    V8_SLICED = 3,
    V8_ONE_BYTE = 8,
    V8_UNCACHED = 16,
    V8_FIRST_NON_STRING = 128,

    V8_STRING_LENGTH = 12,
    V8_STRING_FIRST = 16,  // the characters, or the string that has them
    V8_STRING_SECOND = 24, // the rest of a cons string, where a slice starts, or the address of external characters
    V8_STRING_BYTES = 32,
};

enum {
    WHOLE_STRING = ~0u,
    LONGEST_V8_NAME = 1024,
    // A walk begins no description once it has sent this many times the largest part.
    PARTS_IN_WALK = 3,
    PARTS_IN_DESCRIPTION = 4,
    // A step counts as some bytes too, since strings can nest without end.
    BYTES_IN_STEP = 256,
};

// A part may take an eighth of a ring, up to 1 MB.
static __always_inline __u64 largest_part(void)
{
    return settings.wake_threshold;
}

// Begins a description, and gives the step that sends it. `then` is the step after that.
static __always_inline enum walk_step describe(struct runtime_walk *runtime, enum v8_code_kind kind, __u64 id,
                                               enum walk_step then)
{
    struct v8_description *description = &runtime->v8.description;
    description->id = id;
    description->kind = kind;
    description->then = then;
    description->earlier = description->part_count = 0;
    begin_code(runtime);
    return STEP_V8_PART;
}

// Whether some code has to be described now. Once a description has failed, the walk's other new code stays unnamed.
static __always_inline bool is_new(struct runtime_walk *runtime, __u64 *id)
{
    if (is_code_told(*id))
        return false;
    if (runtime->v8.sent > PARTS_IN_WALK * largest_part())
        *id = 0;
    return *id;
}

// Lists a part. Parts are sent from the last to the first.
__noinline int add_part(struct stack_buffer *buffer, __u32 kind, __u32 form, __u64 address, __u32 size)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_description *description = &runtime->v8.description;
    runtime->v8_parts.pending[description->part_count++ % V8_PARTS] =
        (struct v8_pending_part){.address = address, .size = size, .kind = kind, .form = form};
    return 0;
}

// Makes a part the characters of a flat string, which are at an address.
static __always_inline void aim_at_characters(struct stack_buffer *buffer, struct v8_pending_part *part, __u64 type,
                                              __u64 address)
{
    struct v8_links *links = &runtime_of(buffer)->v8_parts.links;
    bool is_wide = !(type & V8_ONE_BYTE);
    __u64 size = (__u64)part->size << is_wide;
    part->address = address + ((__u64)part->skipped << is_wide);
    part->form = type & V8_UNCACHED ? V8_UNREADABLE : V8_BYTES;
    if (part->kind != V8_PART_SOURCE) {
        part->size = size < LONGEST_V8_NAME ? size : LONGEST_V8_NAME;
        part->kind |= is_wide ? V8_PART_WIDE : 0;
        return;
    }
    links->source = part->address;
    links->is_wide = is_wide;
    part->size = size;
    // Node's own scripts are external, on pages of its file that it seldom touches.
    if (size > largest_part() || (type & V8_REPRESENTATION) == V8_EXTERNAL) {
        part->kind = V8_PART_SOURCE_ENDS;
        part->size = size < V8_SOURCE_END_BYTES ? size : V8_SOURCE_END_BYTES;
        add_part(buffer, V8_PART_SOURCE_ENDS, V8_BYTES, part->address, part->size);
        part->address += size - part->size;
    }
}

static __always_inline struct v8_pending_part *last_part(struct runtime_walk *runtime)
{
    return &runtime->v8_parts.pending[(runtime->v8.description.part_count - 1) % V8_PARTS];
}

// Takes the last part, which is a string, one step towards its characters. What is no string counts as empty.
STEP(step_v8_string)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_pending_part *part = last_part(runtime);
    __u64 type = v8_type(buffer, part->address), representation = type & V8_REPRESENTATION;
    if (type < V8_FIRST_NON_STRING)
        peek_object(buffer, representation == V8_SEQUENTIAL ? V8_STRING_FIRST : V8_STRING_BYTES,
                    part->address - V8_TAG);
    if (runtime->wanted_size)
        return STEP_V8_PART;
    __u64 first = field_of(runtime->object, V8_STRING_FIRST), second = field_of(runtime->object, V8_STRING_SECOND);
    if (part->size == WHOLE_STRING)
        part->size = field_of(runtime->object, V8_STRING_LENGTH);
    if (type >= V8_FIRST_NON_STRING || !part->size) {
        runtime->v8.description.part_count--;
    } else if (representation == V8_SEQUENTIAL || representation == V8_EXTERNAL) {
        aim_at_characters(buffer, part, type,
                          representation == V8_EXTERNAL ? second : part->address - V8_TAG + V8_STRING_FIRST);
    } else if (representation == V8_CONS) {
        part->address = second;
        part->size = WHOLE_STRING;
        add_part(buffer, part->kind, V8_STRING, first, WHOLE_STRING);
    } else {
        part->address = first;
        part->skipped += representation == V8_SLICED ? smi(second) : 0;
    }
    return STEP_V8_PART;
}

// Sends what has been collected: the whole rest of the description if `is_last`.
static __always_inline enum walk_step send_parts(struct stack_buffer *buffer, bool is_last)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_walk *v8 = &runtime->v8;
    struct v8_description *description = &v8->description;
    if (is_last) {
        struct chunk *chunk = next_excerpt(runtime);
        __u64 size = __builtin_offsetof(struct v8_links, ids) +
                     at_most(runtime->v8_parts.links.count, V8_MAX_FUNCTIONS) * sizeof(__u64);
        *chunk = (struct chunk){.size = size};
        bpf_probe_read_kernel(chunk + 1, size, &runtime->v8_parts.links);
        runtime->excerpts_size += sizeof(*chunk) + size;
    }
    __u64 id = is_last ? description->id : mix(description->earlier, bpf_ktime_get_ns() ^ description->id) | 1;
    description->earlier = tell_code(buffer, id, is_last ? description->kind : V8_CODE_PARTS, description->earlier);
    begin_code(runtime);
    if (!description->earlier)
        v8->sent = V8_RING_FULL;
    return is_last || !description->earlier ? description->then : STEP_V8_PART;
}

// Copies the next piece of the last part.
STEP(step_v8_part)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct v8_description *description = &runtime->v8.description;
    __u64 piece = largest_part() < MAX_EXCERPT ? largest_part() : MAX_EXCERPT;
    if (!description->part_count || runtime->excerpts_size >= piece)
        return send_parts(buffer, runtime->excerpts_size < piece);
    struct v8_pending_part *part = last_part(runtime);
    runtime->v8.sent += BYTES_IN_STEP;
    bool is_readable = part->form != V8_UNREADABLE && description->part_count < V8_PARTS &&
                       runtime->v8.sent < (PARTS_IN_WALK + PARTS_IN_DESCRIPTION) * largest_part();
    if (is_readable && part->form == V8_STRING)
        return STEP_V8_STRING;
    __u64 address = part->address, left = part->size;
    if (part->form == V8_BYTE_ARRAY || part->form == V8_WORD_ARRAY) {
        left = smi(v8_field(buffer, address, V8_ARRAY_LENGTH)) * (part->form == V8_WORD_ARRAY ? sizeof(__u64) : 1);
        address += V8_ARRAY_DATA - V8_TAG;
    }
    struct chunk *chunk = next_excerpt(runtime);
    __u64 size = at_most(left, piece);
    is_readable = is_readable && left <= largest_part() && (!size || peek(buffer, chunk + 1, size, address));
    if (runtime->wanted_size)
        return STEP_V8_PART;
    if (!is_readable)
        size = left = 0;
    *chunk = (struct chunk){.address = address, .size = size, .kind = part->kind, .unreadable = !is_readable};
    runtime->excerpts_size += sizeof(*chunk) + size;
    runtime->v8.sent += size;
    part->address = address + size;
    part->size = left - size;
    part->form = V8_BYTES;
    description->part_count -= size == left;
    return STEP_V8_PART;
}
