// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The records in the rings.
#pragma once
#include "limits.h"

enum record_type {
    RECORD_SYSCALL = 1, // span, then chunks
    RECORD_SPILL,       // span, then the chunks of an entry that were too large to keep
    RECORD_CALL,        // span, then items
    RECORD_HIT,         // span, then items
    RECORD_RETURN,      // span, then items
    RECORD_FAULT,       // fault, then chunks
    RECORD_FORK,        // life
    RECORD_EXEC,        // life, then chunks
    RECORD_EXIT,        // life
    RECORD_THREAD_EXIT, // life
    RECORD_SIGNAL,      // signal_record
    RECORD_UNBOUND,     // life
    RECORD_STACK,       // stack
    RECORD_MAPPING,     // mapping, then a chunk
    RECORD_WAIT_PLACE,  // wait_place, then a chunk
    RECORD_WAITS,       // waits
    RECORD_SAMPLE,      // sample
    RECORD_TITLE,       // title
    RECORD_UNSAMPLED,   // running; the last of its thread's timeline
    RECORD_WAKE,        // a header that only wakes the reader
    RECORD_ACTION,      // span, then the start of a script's memory
    RECORD_SYMBOL,      // symbol
    RECORD_PARK,        // park
    RECORD_CODE,        // code, then chunks
    RECORD_THREAD_NAME, // thread_name
    RECORD_TRANSFER,    // transfer, then chunks
    RECORD_CGROUP,      // cgroup_record
};

struct header {
    __u8 type;
    __u8 stack; // which of the thread's remembered stacks the record refers to or holds, from 1
    __u16 cpu;
    __u32 lost; // the low half of shared.lost_total, so that a loss shows where it happened
    __u64 time;
    __u32 pid;
    __u32 tid;
    __u64 comm[2];
};

enum outcome {
    OUTCOME_RETURNED,
    OUTCOME_PENDING,
    OUTCOME_NO_RETURN,
    OUTCOME_THREAD_ENDED,
    OUTCOME_EXECUTED,
    OUTCOME_STOPPED,
    OUTCOME_ABANDONED,
    OUTCOME_TOO_DEEP,
    OUTCOME_TRAPPED,
    OUTCOME_INLINED,
    OUTCOME_ENTERED, // only for nesting: a call has begun
    OUTCOME_DROPPED, // only for nesting: a call has ended, and was filtered out
};

enum span_flag {
    SPAN_ANNOUNCED = 1, // the span was reported as pending
    SPAN_SPILLED = 2,   // the entry's chunks went ahead in a RECORD_SPILL
    SPAN_EARLY = 4,     // the syscall was blocked when tracing began
    SPAN_UNSEEN = 8,    // the entry hook did not run
    SPAN_COMPAT = 16,   // a 32-bit syscall
    SPAN_YIELDS = 16,   // a call that is not announced, since another probe may report it
    SPAN_QUIET = 32,    // a call that is reported only if it returns
    SPAN_ASIDE = 64,    // a call that its thread has left, for another stack or for good
    SPAN_PASSING = 64,  // a hit in the kernel, by a thread whose end will not be reported
    SPAN_STACKED = 128, // a stack has been sent for the span while it was open
};

struct span {
    struct header header;
    __u64 start;
    __u64 result;
    __u64 goroutine_id; // or 0
    __u32 id;           // a syscall's number or a probe's index
    __u8 outcome;
    __u8 flags;
    __u16 data_size; // the size of a probe's items, or of the chunks in a pending syscall's padded record

    __u64 args[ARGUMENTS];
};

// What a probe's span has in place of args.
struct call {
    __u64 frame;     // where the return address is; in Go, relative to the top of the goroutine's stack
    __u64 goroutine; // the address of Go's g, or 0
    __u64 return_address;
    __u64 outer; // the frame of the enclosing call, or 0
    __u64 cost;  // on entry, the thread's probe_cost; at the end, what probes added to the duration
    __u32 group;
    __u16 sharers; // in a frame's first call: how many calls have that frame
    __u16 reach;   // how far up the stack its outer calls go without a gap, in units of REACH_UNIT
};

enum unbound_cause {
    UNBOUND_BEFORE_EXEC,
    UNBOUND_BEFORE_EXIT,
    UNBOUND_AFTER_EXEC,
    UNBOUND_AFTER_EXIT,
    UNBOUND_UNTIL_LOADED, // a file whose markers wait for it to be loaded is about to run
    UNBOUND_AFTER_LOAD,   // that file has gone on to run without its markers
};

struct life {
    struct header header;
    __u32 other;  // fork: the child; exec: the thread's id before; unbound: a waiting file's number
    __u32 status; // exec: the low half of its cgroup's id; exit: the wait status; unbound: the cause
    __u64 amount; // exit: CPU time; exec: the size of the arguments; unbound: settings.first_probe
};

// A cgroup that the header's thread has just made.
struct cgroup_record {
    struct header header;
    __u64 id;
    __u64 is_in_scope;
    __u64 path[CGROUP_PATH_WORDS]; // a text, which may have been cut
};

struct signal_record {
    struct header header;
    __s32 number;
    __s32 code;
    __u64 detail; // the start of siginfo's union: a pid and uid, or an address
};

struct fault {
    struct header header;
    __u64 address;
    __u64 ip;
    __u64 goroutine_id; // or 0
    __u32 major;
    __u32 in_kernel;
};
