// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What the tracer shares with the agent, the code that it puts into a process whose functions it patches.
#pragma once
#include "settings.h"

enum patch_limit {
    PATCH_VALUES = 12,
    PATCH_THREADS = 16384,
    PATCH_CALLS = 65536,
    PATCH_CELLS = 262144,
    PATCH_JUMPS = 4,
    PATCH_KEY_SHIFT = 16, // an open call's key is its frame, moved up by this, plus its ordinal in that frame
    PATCH_KEY_CLAIMED = 1,
    PATCH_CELL_OWNER_SHIFT = 40, // a cell's key has its owner, its probe plus one, and its bucket
    PATCH_CELL_PROBE_SHIFT = 16,
    PATCH_BYTES = 8, // no jump is longer than this
};

// The start of an agent's image, which the target cannot write. The agent's code follows, and the page before it is
// the gate: it holds the address of the area, and is zero in a child.
struct agent {
    __u64 magic;
    __u64 area;
    __u64 area_size;
    __u64 clock; // the vDSO's clock_gettime
    __u64 getcpu;
    __u64 min_duration;
    __u32 size;
    __u32 sites; // this and the next three are the offsets of tables in the image
    __u32 probes;
    __u32 steps;
    __u32 journal;
    __u32 journal_count;
    __u32 pid;
    __u32 tid_offset; // where the C library keeps a thread's id, from its thread pointer
    __u32 sends_events;
    __u32 summarises;
    __u32 by_thread;
    __u32 nests;
    __u32 cell_mask;
    __u32 ring_mask;
    __u32 slot_size;
    __u32 unused;
};

// One replaced piece of code. The journal lets a later tracer undo the work of one that was killed.
struct journal_entry {
    __u64 address;
    __u32 size;
    __u32 is_island; // the piece is in padding, and has to stay until no thread is about to run it
    __u8 original[PATCH_BYTES];
    __u8 patched[PATCH_BYTES];
};

struct patch_site {
    __u64 address;
    __u32 first_probe;
    __u32 probe_count;
    __u32 guard;
    __u16 role;
    __u16 opens_calls;
};

struct patch_probe {
    __u32 id;
    __u32 on_entry;
    __u32 on_return;
    __u8 type;
    __u8 flags; // of enum probe_flag
};

// A hit or a call. A slot of the ring has room for only as many values as the plan can make.
struct patch_span {
    __u64 start;
    __u64 end;
    __u64 frame;
    __u32 id;
    __u32 tid;
    __u16 cpu;
    __u8 outcome;
    __u8 count;
    __u8 statuses[PATCH_VALUES];
    __u64 values[PATCH_VALUES];
};

struct patch_call {
    __u64 return_address;
    __u64 outer; // the frame of the enclosing call, or 0
    __u32 reach; // how far up the stack its outer calls go without a gap
    __u32 on_return;
    __u16 sharers; // in a frame's first call: how many calls have that frame
    __u8 is_aside;
    __u8 is_quiet;
    struct patch_span span;
};

struct patch_thread {
    __u64 pointer;
    __u64 innermost;
    __u32 tid;
    __u32 jump_count;
    __u64 jumps[PATCH_JUMPS]; // jumps that are about to arrive at an entry, each in the form of a key with its role
    __u64 unused;
};

struct patch_cell {
    __u64 key;
    __u64 count;
    __u64 total;
    __u64 inverted_min; // inverted, so that zero stands for none
    __u64 max;
};

enum patch_slot_state {
    PATCH_SLOT_EMPTY,
    PATCH_SLOT_WRITING,
    PATCH_SLOT_READY,
};

struct patch_slot {
    __u64 state;
    struct patch_span span;
};

// The memory that the tracer and the target both write. The ring's slots follow it.
struct patch_area {
    __u64 active;
    __u64 apart_from_active[7];
    __u64 head;
    __u64 undecided;
    __u64 apart_from_head[6];
    __u64 tail;
    __u64 apart_from_tail[7];
    __u64 lost[16]; // by enum loss
    struct patch_thread threads[PATCH_THREADS];
    __u64 keys[PATCH_CALLS];
    struct patch_call calls[PATCH_CALLS];
    struct patch_cell cells[PATCH_CELLS];
};
