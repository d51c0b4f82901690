// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The sizes that both the BPF programs and Java depend on.
#pragma once
#include "arch/x86_64.h"
#include <linux/types.h>

enum limit {
    ARGUMENTS = 6,
    COMM_SIZE = 16,
    MAX_COMMS = 8,
    CGROUP_PATH_WORDS = 32,
    MAX_CGROUPS = 8192,
    MAX_CPUS = 8192,
    MAX_EVENT_RINGS = 8,
    PID_LIMIT = 4194304,
    PLAN_RULES = 6,
    MAX_VARIANTS = 512,
    INLINE_DATA = 384,   // what a thread can keep from a syscall's entry until its exit
    RECORD_DATA = 49152, // no chunk starts after this many bytes
    CHUNK_DATA = 16384,  // no chunk is longer than this
    DESCRIPTOR_SLOTS = 64,
    STACK_MEMORIES = 16,
    MAX_PATH = 4096,
    MAX_STRINGS = 1024,
    MAX_IOVECS = 32,
    MAX_MESSAGES = 8,
    MAX_CONTROL = 256,
    MAX_ERRNO = 4095,
    VALUE_DATA = 16384, // no value of a probe starts after this many bytes
    MAX_TEXT = 4096,    // no value of a probe is longer than this
    COMPARED_TEXT = 256,
    GROUP_DATA = 160,
    STACK_SLOTS = 32,
    STACK_DATA = 131072,
    RED_ZONE = ABI_RED_ZONE,
    MAX_KERNEL_FRAMES = 127,
    CALL_SLOT_HEAD = 40, // the bytes of a call slot ahead of its span
    ADDITION_SLOTS = 4096,
    LANES = 16,
    LANE_WORDS = 8,
};

// A syscall's id is its number, moved up for the 32-bit table. All larger numbers share the last plan.
enum syscall_id {
    COMPAT_BASE = 1024,
    OTHER_SYSCALLS = 2048,
};
