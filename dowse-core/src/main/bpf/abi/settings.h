// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The settings, and the state that is shared with the tracer.
#pragma once
#include "limits.h"
#include "sockets.h"

enum scope_kind {
    SCOPE_MARKED,
    SCOPE_CGROUP,
    SCOPE_USER,
    SCOPE_CPUS,
    SCOPE_MACHINE,
};

enum mark {
    MARK_PROCESS = 1,
    MARK_THREAD = 2,
    MARK_WAITING = 4, // a command that has not executed yet
    MARK_EXCLUDED = 8,
    MARK_ENDED = 16,    // the process's exit has been reported
    MARK_OWNER = 32,    // the process has a thread that is marked, or about to be
    MARK_LEFT = 64,     // the process has been taken out of scope, perhaps in the middle of a call
    MARK_DOUBTED = 128, // the task's end may have been missed, and the tracer is looking for it
};

// The settings are constant once loaded, so the verifier removes the code that a request does not need.
struct settings {
    __u32 scope;
    __u32 follows;
    __u64 scope_user;
    __u64 min_duration;
    __u64 sample_period;
    __u64 wake_threshold;
    __u64 max_pause;
    __u64 long_wait;
    __u64 reports_open_waits; // whether a sweep reports each long wait that goes on, from its start
    __u32 finds_leaks;
    __u32 block_period; // the bytes for each block that is sampled, on average; 0 if all are taken
    __u32 event_rings;
    __u32 sends_events;
    __u32 summarises;
    __u32 grouping;
    __u32 groups_by_cgroup;
    __u32 starts_in_scope; // whether a process comes into its cgroup before it executes its program
    __u32 filters_syscalls;
    __u32 filters_errors;
    __u32 traces_calls;
    __u32 uses_trampoline;
    __u32 evaluates;
    __u32 has_go;
    __u32 nests;
    __u32 kept_data; // the room for items in an open call
    __u32 workspaces;
    __u32 scratches;
    __u32 threads;
    __u32 call_slots;
    __u32 is_translated;
    __u32 stack_buffers; // 0 if no stacks are taken
    __u32 stack_bytes;
    __u32 follows_mappings;
    __u32 max_frames;
    __u32 user_stacks; // whether events have user stacks; waits and samples always have both kinds
    __u32 kernel_stacks;
    __u32 times; // whether waits or samples are taken
    __u32 times_waits;
    __u32 sums_waits; // whether waits that are not long are summed
    __u32 sums_running;
    __u32 waker_stacks;
    __u32 has_inside;
    __u32 inside_requests; // whether the tracer keeps only what happens during some requests
    __u32 reads_tls;
    __u32 binds_probes;
    __u32 contexts;
    __u32 counter_count;
    __u32 thread_counters; // a bit for each counter that counts for a thread and not for a CPU
    __u32 first_probe;     // not 0 for events that are added to a running trace
    __u32 script_tables;
    __u32 visited_tables; // a bit for each table of which a step goes through all entries
    __u32 key_lists;
    __u32 key_list_size;
    __u32 has_late_entries;
    __u32 marks_threads;
    __u32 traces_self;
    __u32 comm_count;
    __u32 may_skip; // whether the kernel can skip a hook for syscalls, execs or exits
    __u32 may_license;
    __u32 times_locks; // whether each wait for a lock is long, and only those have wakers' stacks
    __u32 times_last;  // whether each wait that the end of tracing cuts is long
    __u32 never;       // always 0, which the compiler cannot know
    __u64 comms[MAX_COMMS * 2];
    __u8 errors[(MAX_ERRNO + 1) / 8];
    __u8 cpus[MAX_CPUS / 8];
    __u8 socket_calls[SOCKET_CALL_TABLE]; // an enum socket_call for each syscall
};

enum loss {
    LOSS_RING_FULL,
    LOSS_THREADS_FULL,
    LOSS_CALLS_FULL,
    LOSS_TOO_DEEP,
    LOSS_SUMMARY_FULL,
    LOSS_BUSY,
    LOSS_EXIT_SKIPPED,
    LOSS_BLOCKS_FULL,
    LOSS_NO_BLOCK,
    LOSS_HOLDINGS_FULL,
    LOSS_NO_RELEASE,
    LOSS_REASONS,
};

// The state of a trace, which is mapped into the tracer.
struct shared {
    __u32 active;
    __u32 epoch;
    __u32 own_tgid;
    __u32 namespace_level;
    __u64 namespace;
    __u64 began;
    __u64 stopped;
    __u64 lost_total;
    __u64 lost[LOSS_REASONS];
    __u64 lost_notices;
    __u64 probe_costs[2]; // the cost of one hit: emulated, then stepped
    __u64 trial_time;
    __u64 waiting_program; // the self_exec_id of a command's process while it runs the launcher's code
    __u32 mappings_missed; // how often the tracer has found that it may have missed a change to some process's code
    __u32 has_runtimes;    // whether any process has had a runtime
    __u32 moves;           // how many moves of code have been announced
    __u32 additions[ADDITION_SLOTS];         // the first probe of each addition that is on, at that number's remainder
    __u64 dismissed[DISMISSALS];             // see enum dismissal
    __u64 lasting_cgroup[CGROUP_PATH_WORDS]; // the path at which a new cgroup is in scope
    __u64 apart[8];                          // the fields below change often, and get a cache line of their own
    __s64 members;
    __u64 connections; // how many have had an id
    __u32 reader_sleeps;
    __u32 wanted_mark; // the mark that mark_task is to set
    __u32 marked;      // whether mark_task or mark_children has set a mark
    __u32 sweep_unfinished;
    __u64 undecided; // events whose filter could not be evaluated
    __u32 groups;
    __u32 wants_stacks;                // whether a sweep wants the stacks of blocked threads
    __u64 running[LANES * LANE_WORDS]; // running probe programs by lane and epoch; they can sleep, so RCU cannot tell
};
