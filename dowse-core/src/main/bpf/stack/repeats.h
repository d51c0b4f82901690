// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Leaves out of a copied stack what is the same as in an earlier copy. Until the tracer has cached the unwind rules, a
// loop sends one stack again and again, and a new process sends its outer frames with each event. Whole copies would
// fill the ring in milliseconds.
#pragma once
#include "stack/buffers.h"

enum {
    LOOP_VISITS = 8
};

struct copy_line {
    __u64 words[COPY_LINE / sizeof(__u64)];
};

// What the tracer has too. It is held until the record is sent, so both see the same order.
struct last_copy {
    __u32 taken;
    __u32 shared_lines; // how many of `lines` the tracer is known to have
    __u32 place;        // the last place that could have had this slot, and how often in a row it has come
    __u32 visits;
    __u64 changed[COPY_LINES / 64];
    struct copy_line lines[COPY_LINES]; // from the copy's end, which stays where it is as a stack grows
};

MAP(last_copies, ARRAY, __u32, struct last_copy, 1, 0);

struct comparison {
    struct stack_buffer *buffer;
    struct last_copy *last;
};

static __always_inline struct copy_line *line_of(struct stack_buffer *buffer, __u64 index)
{
    return (void *)buffer->data + at_most(buffer->size % COPY_LINE + index * COPY_LINE, COPY_LINES * COPY_LINE);
}

// Keeps a line of the record's data if it has changed, by moving it up to those that were kept before.
static long next_line(__u32 index, struct comparison *both)
{
    struct stack_buffer *buffer = both->buffer;
    __u64 from_end = at_most(buffer->size / COPY_LINE - 1 - index, COPY_LINES - 1);
    __u64 difference = from_end >= both->last->shared_lines;
    struct copy_line *line = line_of(buffer, index), *known = &both->last->lines[from_end];
#pragma unroll
    for (__u32 i = 0; i < COPY_LINE / sizeof(__u64); i++)
        difference |= line->words[i] ^ known->words[i];
    if (difference) {
        *known = *line;
        *line_of(buffer, buffer->record.changed_lines++) = *known;
        both->last->changed[at_most(index, COPY_LINES - 1) / 64] |= 1ul << index % 64;
    }
    return false;
}

// A copy is most like the last one from its place if a loop keeps coming there, and otherwise like its thread's last.
// A race can only choose the worse slot.
static __always_inline __u32 slot_for(const struct stack *record)
{
    __u32 place = mix(mix(0, record->registers[INPUT_IP]), record->registers[STACK_REGISTER]);
    __u32 slot = place % COPY_SLOTS;
    struct last_copy *last = bpf_map_lookup_elem(&last_copies, &slot);
    if (!last)
        return slot;
    last->visits = last->place == place ? last->visits + 1 : 0;
    last->place = place;
    return last->visits >= LOOP_VISITS ? slot : record->header.tid % COPY_SLOTS;
}

__noinline int leave_out_repeats(struct stack_buffer *buffer)
{
    if (!buffer || buffer->size > COPY_LINES * COPY_LINE)
        return 0;
    __u32 slot = slot_for(&buffer->record);
    struct last_copy *last = bpf_map_lookup_elem(&last_copies, &slot);
    if (!last || __sync_lock_test_and_set(&last->taken, 1))
        return 0;
    __builtin_memset(last->changed, 0, sizeof(last->changed));
    struct comparison both = {buffer, last};
    bpf_loop(buffer->size / COPY_LINE, next_line, &both, 0);
    last->shared_lines = buffer->size / COPY_LINE;
    buffer->record.copy_slot = slot + 1;
    buffer->record.whole_size = buffer->size;
    buffer->size = buffer->size % COPY_LINE + buffer->record.changed_lines * COPY_LINE;
    bpf_probe_read_kernel(stack_data_end(buffer), sizeof(last->changed), last->changed);
    buffer->size += sizeof(last->changed);
    return 0;
}

__noinline int release_last_copy(__u32 copy_slot, bool was_sent)
{
    __u32 slot = copy_slot - 1;
    struct last_copy *last = bpf_map_lookup_elem(&last_copies, &slot);
    if (last) {
        if (!was_sent)
            last->shared_lines = 0;
        GIVE_BACK(last);
    }
    return 0;
}
