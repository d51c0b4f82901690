// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What HotSpot's generated code does on this processor, which its tables do not say.
#pragma once
#include "common/kernel.h"

// The words of an interpreted frame, and of the stub that calls Java, from the frame pointer.
enum {
    HOTSPOT_SENDER_SP = -8,
    HOTSPOT_LAST_SP = -16,
    HOTSPOT_METHOD = -24,
    HOTSPOT_BYTECODE = -64,
    HOTSPOT_CALL_WRAPPER = -48,
};

// The interpreter's registers, by their numbers in DWARF.
enum {
    HOTSPOT_RETURN_REGISTER = 0, // has the return address while a method's locals are pushed
    HOTSPOT_SENDER_REGISTER = 3, // has the caller's stack pointer while a method returns
    HOTSPOT_BYTECODE_REGISTER = 13,
};

// Whether eight bytes of code end with a call, to an address or to one in a register.
static __always_inline bool ends_with_call(__u64 code)
{
    return (__u8)(code >> 24) == 0xe8 || (code >> 48 & 0xf8ff) == 0xd0ff;
}

// How much of a compiled frame is there if it is being built or taken down: its return address, or that and the frame
// pointer. Otherwise 0. `code` is the four bytes before the next instruction, and its first four. A whole frame is
// aligned to 16 bytes.
static __always_inline __u64 bytes_of_partial_frame(__u64 stack_pointer, __u64 code)
{
    __u32 before = code, next = code >> 32;
    if (stack_pointer % 16)
        return RETURN_ADDRESS_SIZE;
    bool sets_bp = (next & 0xffffff) == 0xec8b48, makes_room = (next & 0xfffdff) == 0xec8148;
    bool has_pushed = before >> 24 == 0x55 || before >> 8 == 0xec8b48;
    return (__u8)next == 0x5d || (has_pushed && (sets_bp || makes_room)) ? 2 * sizeof(__u64) : 0;
}

// The address in a reference. Generational ZGC keeps it above one of the bits from 12 to 15, of which one is set.
static __always_inline __u64 without_colour(__u64 reference)
{
    return reference >> 47 ? reference / ((reference & 0xf000) * 2) : reference;
}
