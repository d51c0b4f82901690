// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The stacks that take blocks, mappings and descriptors. Each is sent once, and what it takes refers to it by an id.
#pragma once
#include "stack/stacks.h"

// The ids of the stacks that the tracer has, each at its remainder. The tracer mirrors it.
MAP(takers, ARRAY, __u32, __u64, 1, 0);

// Gives the id of the current thread's stack, which is never 0. A stack that had to be copied has an id of its own.
// `instruction` is where a probe was hit, or 0 in a syscall.
__noinline long identify_taker(const struct header *header, __u64 instruction)
{
    if (!header)
        return ID_SINGLE_USE;
    struct stack_buffer *buffer = begin_stack(current, (struct ids){header->pid, header->tid}, 0, true);
    if (!buffer)
        return ID_SINGLE_USE;
    if (instruction)
        buffer->record.registers[INPUT_IP] = instruction;
    __u64 walked = user_stack_id(buffer);
    __u64 id = walked ? mix(walked, header->pid) & ~ID_SINGLE_USE : mix(header->time, header->tid) | ID_SINGLE_USE;
    __u32 slot = id / 2 % TAKER_SLOTS;
    __u64 *told = walked ? bpf_map_lookup_elem(&takers, &slot) : NULL;
    if (told && *told == id) {
        GIVE_BACK(buffer);
        return id;
    }
    buffer->record.key = id;
    buffer->record.flags |= STACK_IDENTIFIED;
    if (send_stack(buffer) && told)
        *told = id;
    return id;
}
