// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The cells of the BPF programs' summary.
#pragma once
#include "limits.h"

enum summary_constant {
    BUCKET_BITS = 3, // each power of two is split in 2^BUCKET_BITS buckets
    BUCKET_UNTIMED = 65535,
    GROUP_NOTHING = 0,
    GROUP_PROCESS = 1,
    GROUP_THREAD = 2,
    GROUP_VALUE = 3, // a probe's owner is a number from the map `groups`, or 0 if that was full
};

struct cell_key {
    __u64 cgroup; // or 0, unless the summary is divided by unit, container or pod
    __u32 id;
    __u32 owner;
    __u16 bucket;
    __u16 error;
    __u8 lane; // the CPU, so that CPUs do not share cells
    __u8 type;
    __u8 epoch;
    __u8 compat;
};

struct cell {
    __u64 count;
    __u64 total;
    __u64 min;
    __u64 max;
    __u64 cost; // what probes added to the total
    __u64 seen; // when the owner had this name
    __u64 comm[2];
};
