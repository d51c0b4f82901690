// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The thread context that can follow a record: counters, ids and priority.
#pragma once

#include "limits.h"

enum context_limit {
    MAX_COUNTERS = 6,
    WITH_CONTEXT = 0x40, // a flag in a record's type: a context follows the record
};

struct context {
    __u64 counts[MAX_COUNTERS];
    __u64 cgroup;
    __u32 counted; // a bit for each count that could be read
    __u32 ppid;
    __u32 uid;
    __u32 gid;
    __u32 inner_pid;
    __u32 inner_tid;
    __s32 priority;
    __s32 nice;
};
