// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What to copy for each syscall.
#pragma once
#include "limits.h"

enum operation {
    COPY_NOTHING,
    COPY_BYTES, // count * unit bytes
    COPY_BITS,  // count bits, in whole words
    COPY_STRING,
    COPY_STRINGS,
    COPY_IOVECS,
    COPY_MESSAGE,
    COPY_MESSAGES,
    COPY_DESCRIPTOR,
    COPY_DESCRIPTOR_PAIR,
    COPY_DIRECTORY, // describes the working directory
};

// Values 0 to 5 name an argument.
enum operand {
    OPERAND_RESULT = 6,
    OPERAND_ONE,
    OPERAND_POINTEE, // plus an argument's index: the 32-bit number that the argument points to
};

enum rule_flag {
    RULE_ONCE = 1,        // the kernel overwrites the input, so it cannot be read again on exit
    RULE_INTERRUPTED = 2, // an output that is written when the call is interrupted, not when it succeeds
};

struct rule {
    __u8 operation;
    __u8 subject;
    __u8 count;
    __u8 flags;
    __u16 unit;
    __u16 limit; // the most bytes to copy
};

enum plan_flag {
    PLAN_SELECTED = 1,
    PLAN_NO_RETURN = 2,
    PLAN_EXECUTES = 4,
    PLAN_FORKS = 8,
    PLAN_RESTORES = 16, // the syscall's result is a restored register, never an error
};

enum {
    FILTER_WAITS = 0x40000000, // added to a filter's routine if it can run only on return
};

struct plan {
    __u16 flags;
    __u16 command;      // the argument that chooses a variant
    __u32 command_mask; // 0 if there are no variants
    __u32 filter;       // a routine, or 0
    __u32 pairing;      // an enum pairing, if leaks are looked for
    struct rule on_entry[PLAN_RULES];
    struct rule on_exit[PLAN_RULES];
};

struct variant_key {
    __u32 id;
    __u32 command;
};
