// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Breakpoints, and the probes at each.
#pragma once
#include "limits.h"

// A cookie is binding << 32 | the site's index.
enum cookie {
    BINDING_EVERYONE = 0,
    BINDING_TRIAL = -2,
    ANCHOR_NOT_NEEDED = 2147483647,
};

enum role {
    ROLE_NONE,
    ROLE_EXIT,      // a return instruction
    ROLE_LEAVE,     // a tail call to code whose exits are not probed
    ROLE_JUMP_BACK, // to the entry of the function that it is in
    ROLE_JUMP_ON,   // a tail call to a probed entry
};

enum site_flag {
    SITE_STEPPED = 1, // the kernel cannot emulate the instruction
    SITE_GO = 2,
    SITE_CALLS = 4, // one of its probes begins a call
    SITE_ARRIVAL = 8,
    SITE_UNTIMED = 16, // nothing there needs the clock
    SITE_READS_REGISTERS = 32,
    SITE_PLAIN = 64,      // it has no part in pairing calls or in telling jumps
    SITE_SCHEDULES = 128, // Go changes the status of a goroutine there
};

// One breakpoint.
struct site {
    __u32 first_probe;
    __u32 guard; // a routine that says whether the role applies this time, or 0
    __u16 probe_count;
    __u8 role;
    __u8 flags;
    __u32 moved;        // by so many bytes from the entry that its probes are for
    __u32 first_return; // of a script's probes on the trampoline, which are not among the others
    __u32 return_count;
    __u32 awaited_texts; // of a syscall's entry in a script: a bit for each word of its record that points to one
};

enum {
    MAX_MOVES = 256
};

// Code with breakpoints that a process has taken away, perhaps to put a copy in its place.
struct move {
    __u64 start;
    __u64 end;
    __u64 offset; // of its start, in its file
    __u32 file;   // the tracer's number for that
    __u32 is_traced;
};

enum probe_flag {
    PROBE_ONCE = 1, // for each call, and not each time that a loop comes back to it
    PROBE_INLINED = 2,
    PROBE_QUIET = 4,
    PROBE_INSIDE = 8,  // its calls are what the trace stays inside
    PROBE_YIELDS = 16, // a return can show that its call is another probe's to report
};

struct probe {
    __u32 next;     // at the same site
    __u32 on_entry; // routines, or 0
    __u32 on_return;
    __u8 type; // of its records
    __u8 flags;
};
