// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What V8's generated code does on this processor.
#pragma once
#include "common/kernel.h"

// The words of a frame, from its frame pointer.
enum {
    V8_FRAME_MARKER = -8, // twice the frame's type, or in a function's frame its context
    V8_FRAME_FUNCTION = -16,
    V8_FRAME_BYTECODE = -32,
    V8_FRAME_OFFSET = -40,
    V8_FRAME_EXIT_SP = -16,    // in an exit frame, the stack pointer with which native code was called
    V8_FRAME_OUTER_EXIT = -64, // in an entry frame, the next exit frame
};

// The interpreter's registers, by their numbers in DWARF.
enum {
    V8_OFFSET_REGISTER = 9,
    V8_BYTECODE_REGISTER = 12,
};

enum {
    V8_CODE_ALIGNMENT = 64,
    V8_LEAF_CALL_BYTES = 32, // the most code from where a call of a leaf function is noted to its return
};

// Whether optimised code is about to build its frame, or has taken it down. `code` is the four bytes before the next
// instruction, and its first four.
static __always_inline bool is_outside_v8_frame(__u64 code, __u64 offset)
{
    const __u32 pushes_and_sets_frame_pointer = 0xe5894855, restores_and_pops = 0x5de58b48;
    __u32 next = code >> 32;
    bool returns = (next & 0xfe) == 0xc2;
    return !offset || next == pushes_and_sets_frame_pointer || next << 8 == (pushes_and_sets_frame_pointer & ~0xff) ||
           (__u32)code == restores_and_pops || returns;
}

// Code that was passed more arguments than it declares drops them as it returns: it pops its return address, moves the
// stack pointer and pushes the address again. Gives the register that has the address meanwhile, and otherwise 0.
static __always_inline __u32 v8_popped_register(__u64 code)
{
    const __u32 pops = 0x5841, moves_stack_pointer = 0x248d48, pushes_and_returns = 0xc35041;
    __u32 before = (__u32)code >> 16, next = code >> 32;
    if ((before & 0xf8ff) == pops && (next & 0x3ffffd) == moves_stack_pointer)
        return 8 + (before >> 8 & 7);
    return (next & 0xfff8ff) == pushes_and_returns ? 8 + (next >> 8 & 7) : 0;
}
