// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Leaves out of a copied stack what is the same as in the last copy from that place. Until the tracer has cached a new
// stack's unwind rules, a loop sends that stack again and again, and whole copies would fill the ring in milliseconds.
#pragma once
#include "stack/buffers.h"

struct copy_line {
    __u64 words[COPY_LINE / sizeof(__u64)];
};

// What the tracer has too. It is held until the record is sent, so both see the same order.
struct last_copy {
    __u32 taken;
    __u32 stale_lines; // the first lines, of which some were changed for a record that was then lost
    __u64 changed[COPY_LINES / 64];
    struct copy_line lines[COPY_LINES];
};

MAP(last_copies, ARRAY, __u32, struct last_copy, 1, 0);

struct comparison {
    struct stack_buffer *buffer;
    struct last_copy *last;
};

// Keeps a line of the record's data if it has changed, by moving it up to those that were kept before.
static long next_line(__u32 index, struct comparison *both)
{
    struct copy_line *lines = (struct copy_line *)both->buffer->data;
    __u64 at = at_most(index, COPY_LINES - 1), difference = both->last->stale_lines > at;
    struct copy_line *line = &lines[at], *known = &both->last->lines[at];
#pragma unroll
    for (__u32 i = 0; i < COPY_LINE / sizeof(__u64); i++)
        difference |= line->words[i] ^ known->words[i];
    if (difference) {
        *known = *line;
        lines[at_most(both->buffer->record.changed_lines++, COPY_LINES - 1)] = *known;
        both->last->changed[at / 64] |= 1ul << at % 64;
    }
    return false;
}

__noinline int leave_out_repeats(struct stack_buffer *buffer)
{
    if (!buffer || buffer->size > COPY_LINES * COPY_LINE)
        return 0;
    const __u64 *registers = buffer->record.registers;
    __u32 slot = mix(mix(0, registers[INPUT_IP]), registers[STACK_REGISTER]) % COPY_SLOTS;
    struct last_copy *last = bpf_map_lookup_elem(&last_copies, &slot);
    if (!last || __sync_lock_test_and_set(&last->taken, 1))
        return 0;
    __builtin_memset(last->changed, 0, sizeof(last->changed));
    struct comparison both = {buffer, last};
    __u32 count = (buffer->size + COPY_LINE - 1) / COPY_LINE;
    count = count > last->stale_lines ? count : last->stale_lines;
    bpf_loop(count, next_line, &both, 0);
    last->stale_lines = count;
    buffer->record.copy_slot = slot + 1;
    buffer->size = buffer->record.changed_lines * COPY_LINE;
    bpf_probe_read_kernel(stack_data_end(buffer), sizeof(last->changed), last->changed);
    buffer->size += sizeof(last->changed);
    return 0;
}

__noinline int release_last_copy(__u32 copy_slot, bool was_sent)
{
    __u32 slot = copy_slot - 1;
    struct last_copy *last = bpf_map_lookup_elem(&last_copies, &slot);
    if (last) {
        if (was_sent)
            last->stale_lines = 0;
        GIVE_BACK(last);
    }
    return 0;
}
