// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The blocks, mappings and descriptors that a process has taken, and has not given back.
#pragma once
#include "limits.h"

enum holding_limit {
    MAX_BLOCKS = 1048576,
    MAX_HELD_MAPPINGS = 262144,
    MAX_HELD_DESCRIPTORS = 262144,
    TAKER_SLOTS = 32768,
    HELD_DESCRIPTION = 416, // with its key and the kernel's header, a descriptor then fills 512 bytes
    HELD_PEER_OFFSET = 288, // no socket's description is longer
};

// What a probe's function does. Its last items are the size and the old block, and on return the new block.
enum block_role {
    BLOCK_NONE,
    BLOCK_TAKE,
    BLOCK_CLEAR, // as calloc, which may end by jumping to memset
    BLOCK_MOVE,  // as realloc: it gives the old block back, unless it fails
    BLOCK_GIVE,
};

// What a syscall does to mappings or descriptors.
enum pairing {
    PAIRING_NONE,
    PAIRING_MAP,
    PAIRING_UNMAP,
    PAIRING_REMAP,
    PAIRING_OPEN,
    PAIRING_DUPLICATE, // it may give back its first argument, or redirect a standard stream
    PAIRING_OPEN_TWO,  // the first rule on exit says where they are
    PAIRING_CLONE,
    PAIRING_CLONE3,
    PAIRING_RECEIVE,
    PAIRING_RECEIVE_MANY,
    PAIRING_CONNECT,
    PAIRING_CLOSE,
    PAIRING_CLOSE_RANGE,
};

// The levels of mappings end at 63. Entries at higher ones hold no mapping.
enum mapping_level {
    LEVEL_OF_REGIONS = 64, // plus a level: some mapping of that level has been in a region
    LEVEL_OF_EXEC = 128,   // its time is that of the process's last exec
};

struct holding_key {
    __u64 number; // a block's address, a mapping's cell, or a descriptor
    __u32 pid;
    __u32 level; // 0 but for a mapping
};

// The time is 0 for a descriptor that has been closed.
struct taking {
    __u64 stack; // the key of a stack's record, or 0
    __u64 time;
};

struct block {
    struct taking taking;
    __u64 size;
};

struct held_mapping {
    struct taking taking;
    __u64 start;
    __u64 end;
};

struct held_descriptor {
    struct taking taking;
    __u64 peer_size;             // that of the address that it was connected to, which is in `data` too
    __u8 data[HELD_DESCRIPTION]; // a chunk with its description
};
