// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Stacks, the rules for walking them, and the mappings that name them.
#pragma once
#include "records.h"

enum stack_flag {
    STACK_CUT = 1, // the stack was larger than the room for it
    STACK_HOLES = 2,
    STACK_COMPAT = 4,
    STACK_DEFERRED = 8, // the stack's event comes when a call ends, and other events may come between
    STACK_WALKED = 16,  // the record has the address of each frame in place of copied pieces, or walked frames alone
    STACK_KERNEL_ONLY = 32,
    STACK_IDENTIFIED = 64, // the record's key is the id by which a script knows the stack
    STACK_GOROUTINE = 128, // the second piece is that of a goroutine, from the red zone below where it was left
    STACK_DOUBTED = 256,   // a record of the process's mappings has been lost
};

// The record of a stack. The kernel's frames, a runtime's walked frames, the pending returns and up to two copied
// pieces follow it. The second piece is the stack that a signal, Go or a callback has left, or what is beyond generated
// frames.
struct stack {
    struct header header;
    __u64 key; // a syscall's start, a fault's time, or what a probe's span has as its result
    __u64 registers[GENERAL_REGISTERS + 2];
    __u64 callee;      // a function that has just returned to the instruction pointer, or 0
    __u64 first_frame; // the stack pointer with which the process began
    __u64 trampoline;
    __u64 salt;     // the salt in the keys of the process's unwind rules
    __u64 id;       // the id of the user frames, if they were walked; see stack/identity.h
    __u64 callback; // where the thread's own stack was left for Go, if C may have called back
    __u64 start[2];
    __u32 size[2];

    __u32 owner; // the thread whose slot the stack fills, if it is for a wait or a sample
    __u32 probe; // the probe's index plus one, or 0
    __u8 kernel_depth;
    __u8 pending_returns;
    __u16 flags;
    __u16 layout; // that of the process's runtime, or 0
    __u16 walked_frames;

    // With a slot, counted from 1, the data is divided into lines from its end. What is left over at its start follows,
    // then the lines that differ from the last copy in that slot, and then a bit for each line that says which those
    // are.
    __u16 copy_slot;
    __u16 changed_lines;
    __u32 whole_size; // of the data, before any lines were left out
};

enum copy_constant {
    COPY_SLOTS = 32,
    COPY_LINES = 512,
    COPY_LINE = 64,
};

struct pending_return {
    __u64 slot;
    __u64 address;
};

enum unwind_constant {
    UNWIND_FROM_SP = 1,
    UNWIND_FROM_BP = 2,
    UNWIND_LAST = 3, // the stack ends here
    UNWIND_BUCKETS = 32768,
    UNWIND_WAYS = 4,
    UNWIND_SPREAD = 15, // a bucket is key ^ key >> this
};

// How to reach the caller of the code at one address. The return address is just below the caller's stack pointer.
struct unwind_rule {
    __u8 kind;
    __u8 saved_bp; // how many words below the caller's stack pointer bp is saved, or 0 if it is unchanged
    __u32 frame;   // the distance from sp or bp to the caller's stack pointer
};

// A key is the salt ^ a return address, or ^ ~any other address. Its check is key ^ mix(0, rule).
struct unwind_bucket {
    __u64 checks[UNWIND_WAYS];
    __u64 rules[UNWIND_WAYS];
};

enum mapping_change {
    MAPPING_ADDED, // code has been mapped
    MAPPING_FORKED,
    MAPPING_EXECUTED,
    MAPPING_ENDED,
};

struct mapping {
    struct header header;
    __u64 start;
    __u64 end;
    __u64 file_size;
    __u64 modified;  // the file's time, in nanoseconds
    __u32 inner_pid; // the pid as the process itself sees it
    __u32 parent;
    __u32 change;
    __u16 is_vdso;
    __u16 is_amid_file; // another file's mappings are on both sides, so it is a copy of that file's code
    __u64 user;         // who owns the files that the process makes
};
