// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The evaluator cannot read another process's memory. For a thread that is found blocked, a filter reads copies: each
// run notes an address that it lacks, and the next has an excerpt from there. A filter makes no items, so the excerpts
// use their room.
#pragma once
#include "expr/workspace.h"

enum {
    EXCERPTS = 8,
    UNREADABLE_ADDRESS = 1,
};

struct excerpt {
    __u64 address;
    __u64 copy; // the address of `data`, as a number
    __u8 data[COMPARED_TEXT + 8];
};

static __always_inline struct excerpt *excerpt_at(struct workspace *work, __u64 index)
{
    return (struct excerpt *)work->data + index % EXCERPTS;
}

// Where to read what the target has at an address.
static __always_inline __u64 within_reach(struct workspace *work, __u64 address, enum side side)
{
    if (side != IN_KERNEL || !settings.filters_syscalls || !work->reads_excerpts || (long)address <= 0)
        return address;
#pragma unroll
    for (int i = 0; i < EXCERPTS; i++)
        if (excerpt_at(work, i)->address == address)
            return excerpt_at(work, i)->copy;
    work->lacked = work->lacked ?: address;
    return UNREADABLE_ADDRESS;
}

static __always_inline void begin_excerpts(struct workspace *work)
{
    work->reads_excerpts = true;
#pragma unroll
    for (int i = 0; i < EXCERPTS; i++)
        excerpt_at(work, i)->address = 0;
}

// A text can end just before a page that is not there.
static __always_inline void take_excerpt(struct workspace *work, __u32 index, struct task_struct *task)
{
    struct excerpt *excerpt = excerpt_at(work, index);
    __u64 address = excerpt->address = work->lacked;
    __u64 first = at_most(PAGE_SIZE - address % PAGE_SIZE, sizeof(excerpt->data));
    bool is_read = !bpf_copy_from_user_task(excerpt->data, sizeof(excerpt->data), (void *)address, task, 0) ||
                   !bpf_copy_from_user_task(excerpt->data, first, (void *)address, task, 0);
    excerpt->copy = is_read ? plain((__u64)excerpt->data) : UNREADABLE_ADDRESS;
}
