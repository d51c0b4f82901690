// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Pairs each allocation with its release. A block is removed as free begins and added as malloc ends, so two threads
// that have one address in turn cannot pass each other. A stack is sent once, and blocks refer to it by an id.
#pragma once
#include "expr/workspace.h"
#include "sources/uprobes/calls.h"
#include "stack/stacks.h"

enum {
    ALLOCATOR_FRAMES = 2048, // an allocator's own frames take no more of the stack than this
};

MAP(blocks, HASH, struct block_key, struct block, 1, BPF_F_NO_PREALLOC);

// The ids of the stacks that the tracer has, each at its remainder. The tracer mirrors it.
MAP(block_stacks, ARRAY, __u32, __u64, 1, 0);

// One of the numbers that the probe has made, counted from the last.
static __always_inline __u64 last_number(struct workspace *work, __u64 back)
{
    const __u64 size = sizeof(struct item) + sizeof(__u64);
    return *(__u64 *)(work->data + at_most(work->span.data_size - (back + 1) * size + sizeof(struct item), VALUE_DATA));
}

// Gives the id of the stack of an allocation; 0 if it has none. A stack that had to be copied has an id of its own.
__noinline long identify_allocation(struct workspace *work)
{
    struct ids ids = {work ? work->header.pid : 0, work ? work->header.tid : 0};
    struct stack_buffer *buffer = work ? begin_stack(current, ids, 0, true) : NULL;
    if (!buffer)
        return 0;
    buffer->record.registers[INPUT_IP] = work->instruction;
    __u64 walked = user_stack_id(buffer);
    __u64 id = walked ? mix(walked, work->header.pid) & ~ID_SINGLE_USE
                      : mix(work->header.time, work->header.tid) | ID_SINGLE_USE;
    __u32 slot = id / 2 % BLOCK_STACK_SLOTS;
    __u64 *told = walked ? bpf_map_lookup_elem(&block_stacks, &slot) : NULL;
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

__noinline int give_block(__u64 address, __u64 pid, __u64 taken_before)
{
    struct block_key key = {address, pid};
    struct block *block = taken_before ? bpf_map_lookup_elem(&blocks, &key) : NULL;
    if (!taken_before || (block && block->time <= taken_before))
        bpf_map_delete_elem(&blocks, &key);
    return 0;
}

// Takes the entry of an allocator's function, and says whether its call is to be kept. The span's result becomes the
// id of its stack, or 0 if the block is not sampled. A block is sampled with a chance that is its share of the period.
static __always_inline bool begin_allocation(struct workspace *work, enum block_role role)
{
    if (role == BLOCK_GIVE) {
        give_block(last_number(work, 0), work->header.pid, 0);
        return false;
    }
    // One of an allocator's functions can call another, or jump to it.
    if (work->innermost - work->frame < ALLOCATOR_FRAMES)
        return false;
    work->span.flags |= SPAN_QUIET;
    if (!settings.block_period || bpf_get_prandom_u32() % settings.block_period < last_number(work, 1))
        work->span.result = identify_allocation(work) ?: ID_SINGLE_USE;
    return true;
}

// Takes the return of an allocator's function. By then another thread may have been given the old block's address.
__noinline int end_allocation(struct workspace *work, __u32 role)
{
    if (!work)
        return 0;
    struct block_key key = {work->has_result ? last_number(work, 0) : 0, work->header.pid};
    struct block block = {last_number(work, 2), work->span.result, work->header.time};
    if (role == BLOCK_MOVE && (key.address || !block.size || !work->has_result))
        give_block(last_number(work, 1), key.pid, work->span.start);
    if (!work->has_result) {
        const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
        key.address = role == BLOCK_CLEAR && !second_argument(regs) ? first_argument(regs) : 0;
        if (!key.address)
            count_loss(LOSS_NO_BLOCK);
    }
    if (key.address && block.stack && bpf_map_update_elem(&blocks, &key, &block, BPF_ANY))
        count_loss(LOSS_BLOCKS_FULL);
    return 0;
}
