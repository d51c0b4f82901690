// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Copies a text into a script's memory.
#pragma once
#include "expr/script_maps.h"

// `how` has a step's flags in its low byte, and its place above that. A tentative attempt changes no count, and gives
// false wherever one that may sleep could do better.
static __always_inline bool keep_text(struct workspace *work, __u64 address, __u64 wanted, __u64 how, __u64 packed,
                                      enum side side, bool is_tentative)
{
    if (!work)
        return false;
    struct text_operand operand;
    __builtin_memcpy(&operand, &packed, sizeof(operand));
    __u64 limit = at_most(operand.limit, MAX_TEXT);
    bool counted = how & STEP_COUNTED;
    __u64 *cursor = memory_at(work, SCRIPT_CURSOR);
    __u8 *to = bytes_at(work, how & STEP_APPENDS ? *cursor : how >> 8);
    if (operand.room)
        bpf_probe_read_kernel(to, at_most(operand.room, sizeof(zeros)), zeros);
    long size = read_text(to, address, at_most(wanted < limit ? wanted : limit, MAX_TEXT), counted, side);
    bool is_full = wanted > limit && size == (long)limit && !(how & STEP_LENIENT);
    if (is_tentative && (size < 0 || is_full))
        return false;
    char next = is_full && counted;
    if (is_full && !counted)
        read_bytes(&next, 1, address + limit, side);
    if (next)
        count_script_error(SCRIPT_ERROR_CUT);
    if (size < 0) {
        note_failure(work, SCRIPT_ERROR_READ);
        size = *to = 0;
    }
    if (how & STEP_APPENDS) {
        *(__u8 *)bytes_at(work, *cursor + size + 1) = !!next;
        *cursor += size + 2;
    }
    return true;
}

__noinline int keep_user_text(struct workspace *work, __u64 address, __u64 wanted, __u64 how, __u64 packed)
{
    return keep_text(work, address, wanted, how, packed, IN_USER_CODE, false);
}

__noinline int keep_kernel_text(struct workspace *work, __u64 address, __u64 wanted, __u64 how, __u64 packed)
{
    return keep_text(work, address, wanted, how, packed, IN_KERNEL, false);
}

// A translated routine calls this, whichever side it runs on.
__noinline int try_to_keep_text(struct workspace *work, __u64 address, __u64 wanted, __u64 how, __u64 packed)
{
    return keep_text(work, address, wanted, how, packed, IN_KERNEL, true);
}
