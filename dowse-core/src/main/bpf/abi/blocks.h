// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The blocks that a process's allocator has given out, and has not got back.
#pragma once
#include "limits.h"

enum block_limit {
    MAX_BLOCKS = 1048576,
    BLOCK_STACK_SLOTS = 32768,
};

// What a probe's function does. Its last items are the size and the old block, and on return the new block.
enum block_role {
    BLOCK_NONE,
    BLOCK_TAKE,
    BLOCK_CLEAR, // as calloc, which may end by jumping to memset
    BLOCK_MOVE,  // as realloc: it gives the old block back, unless it fails
    BLOCK_GIVE,
};

struct block_key {
    __u64 address;
    __u64 pid;
};

struct block {
    __u64 size;
    __u64 stack; // the key of a stack's record, or 0
    __u64 time;
};
