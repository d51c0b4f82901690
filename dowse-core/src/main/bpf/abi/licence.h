// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The licence to catch a process's busiest returns by the trampoline.
#pragma once

enum licence_state {
    LICENCE_NONE,
    LICENCE_TRIAL,    // the guards are in place, and no return address has been replaced
    LICENCE_GRANTED,  // the kernel replaces return addresses
    LICENCE_DRAINING, // it no longer does, but some may still be replaced
};

// What a guard's cookie says, and what the tracer is asked. The numbers follow those of enum unbound_cause.
enum licence_cause {
    LICENCE_HOT = 16, // a function is called often
    LICENCE_HAZARD,   // a thread is about to do what its replaced return addresses would spoil
    LICENCE_LOAD,     // the process is about to run code that has not been reviewed
    LICENCE_EXIT,     // a thread is about to end, which takes the trampoline away if it is the main thread
    LICENCE_COSTLY,   // the guards are hit often
    LICENCE_STOPPED,  // as for a hazard, but the tracer was not in time, and the process has been stopped
};

enum heat_state {
    HEAT_IGNORED,
    HEAT_WATCHED,
    HEAT_REACHED, // an entry has become hot, or a departure has been hit
};

// How often a site is hit.
struct heat {
    __u64 since;
    __u32 hits;
    __u32 state;
};

struct licence {
    __u32 state;
    __u32 is_spoilt;    // a guard was hit during the trial
    __u32 has_new_code; // code was loaded after the review
    __u32 refusals;     // how often the tracer has been unable to take hold of a thread
    __u32 lacks_exits;  // some functions have no breakpoints at their returns
    __u32 timeouts;     // how many waits have ended without the tracer
    __u32 has_ended;    // the breakpoints are back for good
    __u32 unused;
    __u64 deadline; // the time until which threads wait for the tracer, which clears it as it answers
};

struct licence_request {
    __u32 cause;
    __u32 subject;  // the site that is hot, or else the thread that waits
    __u32 timeouts; // their number so far; once it has risen, the thread may have gone on
    __u32 unused;
};
