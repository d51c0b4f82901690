// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Tells the tracer what a runtime's code is called, the first time that a walk meets it. The names are copied here and
// now, because the code can be freed, or its process can end, long before the tracer reads the stack.
#pragma once
#include "common/rings.h"
#include "runtime/target.h"

// The ids that the tracer knows, in pairs. It keeps a table of the same shape, so its memory is bounded as this is.
struct told_pair {
    __u64 ids[2];
};

MAP(told_code, ARRAY, __u32, struct told_pair, 1, 0);

static __always_inline struct told_pair *told_pair_of(__u64 id)
{
    __u32 index = (id >> 1) % (CODE_SLOTS / 2);
    return bpf_map_lookup_elem(&told_code, &index);
}

// Makes a hash the id of some code, which is never 0.
static __always_inline __u64 code_id(const struct runtime_walk *runtime, __u64 hash)
{
    return mix(hash, runtime->use.instance) | 1;
}

static __always_inline bool is_code_told(__u64 id)
{
    struct told_pair *pair = told_pair_of(id);
    return pair && (ONCE(pair->ids[0]) == id || ONCE(pair->ids[1]) == id);
}

static __always_inline void begin_code(struct runtime_walk *runtime)
{
    runtime->excerpts_size = 0;
}

static __always_inline struct chunk *next_excerpt(struct runtime_walk *runtime)
{
    return (struct chunk *)(runtime->excerpts + at_most(runtime->excerpts_size, 2 * MAX_EXCERPT));
}

// Adds a piece of the target's memory to the record of some code, and gives its first word. The tracer tries itself to
// read what is left out, or is on a page that the target has not touched.
OUTLINED_2(excerpt, address, size)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct chunk *chunk = next_excerpt(runtime);
    size = at_most(size, MAX_EXCERPT);
    *(__u64 *)(chunk + 1) = 0;
    if (runtime->excerpts_size > 2 * MAX_EXCERPT || runtime->excerpts_size + size > settings.stack_bytes ||
        !peek(buffer, chunk + 1, size, address))
        return 0;
    *chunk = (struct chunk){.address = address, .size = size};
    runtime->excerpts_size += sizeof(*chunk) + size;
    return *(__u64 *)(chunk + 1);
}

static __always_inline __u64 excerpt_word(struct stack_buffer *buffer, __u64 address)
{
    return excerpt(buffer, address, sizeof(__u64));
}

// Sends the record of some code. Gives its id, or 0 if the record did not fit.
__noinline long tell_code(struct stack_buffer *buffer, __u64 id, __u32 kind, __u64 subject)
{
    struct told_pair *pair = told_pair_of(id);
    if (!buffer || !pair || runtime_of(buffer)->wanted_size)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    struct code *code = &runtime->code;
    bpf_probe_read_kernel(&code->header, sizeof(code->header), &buffer->record.header);
    code->header.type = RECORD_CODE;
    code->header.time = bpf_ktime_get_ns();
    bool is_second = pair->ids[0] && (!pair->ids[1] || mix(id, code->header.time) & 1);
    code->id = id;
    code->subject = subject;
    code->slot = (id & (CODE_SLOTS - 2)) + is_second;
    code->kind = kind;
    code->layout = runtime->layout_number;
    if (!try_send(&code->header, sizeof(*code) + at_most(runtime->excerpts_size, sizeof(runtime->excerpts))))
        return 0;
    if (is_second)
        ONCE(pair->ids[1]) = id;
    else
        ONCE(pair->ids[0]) = id;
    return id;
}
