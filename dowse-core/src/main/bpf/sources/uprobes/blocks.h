// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Pairs each allocation with its release. A block is removed as free begins and added as malloc ends, so two threads
// that have one address in turn cannot pass each other.
#pragma once
#include "expr/workspace.h"
#include "sources/uprobes/calls.h"
#include "stack/takers.h"

enum {
    ALLOCATOR_FRAMES = 2048, // an allocator's own frames take no more of the stack than this
};

MAP(blocks, HASH, struct holding_key, struct block, 1, BPF_F_NO_PREALLOC);

// One of the numbers that the probe has made, counted from the last.
static __always_inline __u64 last_number(struct workspace *work, __u64 back)
{
    const __u64 size = sizeof(struct item) + sizeof(__u64);
    return *(__u64 *)(work->data + at_most(work->span.data_size - (back + 1) * size + sizeof(struct item), VALUE_DATA));
}

__noinline int give_block(__u64 address, __u32 pid, __u64 taken_before)
{
    struct holding_key key = {address, pid, 0};
    struct block *block = taken_before ? bpf_map_lookup_elem(&blocks, &key) : NULL;
    if (!taken_before || (block && block->taking.time <= taken_before))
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
        work->span.result = identify_taker(&work->header, work->instruction);
    return true;
}

// Takes the return of an allocator's function. By then another thread may have been given the old block's address.
__noinline int end_allocation(struct workspace *work, __u32 role)
{
    if (!work)
        return 0;
    struct holding_key key = {work->has_result ? last_number(work, 0) : 0, work->header.pid, 0};
    struct block block = {{work->span.result, work->header.time}, last_number(work, 2)};
    if (role == BLOCK_MOVE && (key.number || !block.size || !work->has_result))
        give_block(last_number(work, 1), key.pid, work->span.start);
    if (!work->has_result) {
        const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
        key.number = role == BLOCK_CLEAR && !second_argument(regs) ? first_argument(regs) : 0;
        if (!key.number)
            count_loss(LOSS_NO_BLOCK);
    }
    if (key.number && block.taking.stack && bpf_map_update_elem(&blocks, &key, &block, BPF_ANY))
        count_loss(LOSS_BLOCKS_FULL);
    return 0;
}
