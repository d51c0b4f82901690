// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Breakpoints, and the probes at each.
#pragma once
#include "licence.h"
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
    ROLE_JUMP_BACK, // a jump to the entry of the function that the site is in
    ROLE_JUMP_ON,   // a tail call to a probed entry
};

enum site_flag {
    SITE_STEPPED = 1, // the kernel cannot emulate the instruction
    SITE_GO = 2,
    SITE_CALLS = 4, // one of the site's probes begins a call
    SITE_ARRIVAL = 8,
    SITE_UNTIMED = 16, // nothing at the site needs the clock
    SITE_READS_REGISTERS = 32,
    SITE_PLAIN = 64,      // the site has no part in pairing calls or in detecting jumps
    SITE_SCHEDULES = 128, // Go changes the status of a goroutine at the site
};

// One breakpoint.
struct site {
    __u32 first_probe;
    __u32 guard; // a routine that says whether the role applies this time, or 0
    __u16 probe_count;
    __u8 role;
    __u8 flags;
    __u32 moved;        // how many bytes the breakpoint is past the entry that its probes are for
    __u32 first_return; // the first of a script's probes on the trampoline, which are listed apart from the others
    __u32 return_count;
    __u32 awaited_texts; // at a script's syscall entry: a bit for each word of the record that points to a text
    __u32 unused;
    struct heat heat;
};

enum {
    MAX_MOVES = 256
};

// Code with breakpoints that a process has taken away, perhaps to put a copy in its place.
struct move {
    __u64 start;
    __u64 end;
    __u64 offset; // the offset of `start` in the file
    __u32 file;   // the tracer's number for the file
    __u32 is_traced;
};

enum probe_flag {
    PROBE_ONCE = 1, // the probe fires once for each call, and not each time that a loop comes back to it
    PROBE_INLINED = 2,
    PROBE_QUIET = 4,
    PROBE_INSIDE = 8,  // the trace covers only what happens inside this probe's calls (--inside)
    PROBE_YIELDS = 16, // a return can show that this probe's call is another probe's to report
};

struct probe {
    __u32 next;     // the next probe at the same site
    __u32 on_entry; // a routine, or 0; so is on_return
    __u32 on_return;
    __u8 type; // the type of the probe's records
    __u8 flags;
    __u8 block_role;
    __u8 tls_role;
};
