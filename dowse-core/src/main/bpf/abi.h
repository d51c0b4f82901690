// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Everything that the kernel side and Java both read: records, settings and map entries.
// abi.awk turns this file into dev.dowse.abi.Abi. It expects one field or constant on a line.
#pragma once
#include <linux/types.h>

enum limit {
    ARGUMENTS = 6,
    COMM_SIZE = 16,
    MAX_COMMS = 8,
    MAX_CPUS = 8192,
    MAX_EVENT_RINGS = 8,
    PID_LIMIT = 4194304,
    PLAN_RULES = 6,
    MAX_VARIANTS = 512,
    SCRATCH_USERS = 7,
    INLINE_DATA = 384,   // what a thread can keep from a syscall's entry until its exit
    RECORD_DATA = 49152, // no chunk starts after this many bytes
    CHUNK_DATA = 16384,  // and none is longer than this
    DESCRIPTOR_SLOTS = 64,
    STACK_MEMORIES = 16,
    MAX_PATH = 4096,
    MAX_STRINGS = 1024,
    MAX_IOVECS = 32,
    MAX_MESSAGES = 8,
    MAX_CONTROL = 256,
    MAX_ERRNO = 4095,
    VALUE_DATA = 16384, // no value of a probe starts after this many bytes
    MAX_TEXT = 4096,    // and none is longer than this
    COMPARED_TEXT = 256,
    GROUP_DATA = 160,
    STACK_SLOTS = 32,
    STACK_DATA = 131072,
    MAX_KERNEL_FRAMES = 127,
    LANES = 16,
    LANE_WORDS = 8,
};

// A syscall's id is its number, moved up for the 32-bit table. All larger numbers share the last plan.
enum syscall_id {
    COMPAT_BASE = 1024,
    OTHER_SYSCALLS = 2048,
};

// ---- Records ----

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
    RECORD_WAKE,        // a header that only wakes the reader
};

struct header {
    __u8 type;
    __u8 stack; // which of its thread's remembered stacks it has, or is, from 1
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
    SPAN_ANNOUNCED = 1, // it was reported as pending
    SPAN_SPILLED = 2,   // its entry's chunks went ahead in a RECORD_SPILL
    SPAN_EARLY = 4,     // it was blocked when tracing began
    SPAN_UNSEEN = 8,    // the entry hook did not run
    SPAN_COMPAT = 16,   // a 32-bit syscall
    SPAN_QUIET = 32,    // a call that is reported only if it returns
    SPAN_ASIDE = 64,    // a call that its thread has left, for another stack or for good
    SPAN_STACKED = 128, // a stack has been sent for it while it was open
};

struct span {
    struct header header;
    __u64 start;
    __u64 result;
    __u32 id; // a syscall's number or a probe's index
    __u8 outcome;
    __u8 flags;
    __u16 data_size; // of a probe's items, or of the chunks in a pending syscall's record, which is padded

    __u64 args[ARGUMENTS];
};

// What a probe's span has in place of args.
struct call {
    __u64 frame;     // where the return address is; in Go, relative to the top of the goroutine's stack
    __u64 goroutine; // or 0
    __u64 return_address;
    __u64 outer; // the frame of the call around it, or 0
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
    UNBOUND_UNTIL_LOADED, // a file whose markers wait for it is about to run
};

struct life {
    struct header header;
    __u32 other;  // fork: the child; exec: the thread's id before; unbound: a waiting file's number
    __u32 status; // exit: the wait status; exec: whether an interpreter runs the file; unbound: the cause
    __u64 amount; // exit: CPU time; exec: the size of the arguments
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
    __u32 major;
    __u32 in_kernel;
};

enum stack_flag {
    STACK_CUT = 1, // there was more than fits
    STACK_HOLES = 2,
    STACK_COMPAT = 4,
    STACK_HELD = 8,    // its event comes when a call ends, and others may come between
    STACK_WALKED = 16, // in place of pieces it has the address of each frame
};

// Then the kernel's frames, the pending returns, and the two pieces: a second is the stack that a signal interrupted.
struct stack {
    struct header header;
    __u64 key; // a syscall's start, a fault's time, or what a probe's span has as its result
    __u64 registers[18];
    __u64 callee;      // a function that has just returned to there, or 0
    __u64 first_frame; // the stack pointer with which the process began
    __u64 trampoline;
    __u64 salt;        // of the keys of its process's lessons
    __u64 fingerprint; // of the addresses, if it was walked
    __u64 start[2];
    __u32 size[2];

    __u32 probe; // plus one, or 0
    __u8 kernel_depth;

    __u8 pending_returns;
    __u16 flags;
};

struct pending_return {
    __u64 slot;
    __u64 address;
};

enum lesson_constant {
    LESSON_FROM_SP = 1,
    LESSON_FROM_BP = 2,
    LESSON_LAST = 3, // the stack ends here
    LESSON_BUCKETS = 32768,
    LESSON_WAYS = 4,
    LESSON_SPREAD = 15, // a bucket is key ^ key >> this
};

// How to reach the caller of the code at one address. The return address is just below the caller's stack pointer.
struct lesson {
    __u8 kind;
    __u8 saved_bp; // how many words below the caller's stack pointer, or 0 if it is unchanged
    __u32 frame;   // from a register to the caller's stack pointer
};

// A key is the salt ^ a return address, or ^ ~any other. Its check is key ^ mix(0, rule).
struct lessons {
    __u64 checks[LESSON_WAYS];
    __u64 rules[LESSON_WAYS];
};

enum mapping_change {
    MAPPING_ADDED, // of code
    MAPPING_FORKED,
    MAPPING_EXECUTED,
    MAPPING_ENDED,
};

struct mapping {
    struct header header;
    __u64 start;
    __u64 end;
    __u64 file_size;
    __u64 modified;  // the file's time, in nanoseconds
    __u32 inner_pid; // as the process itself sees it
    __u32 parent;
    __u32 change;
    __u32 is_vdso;
};

// ---- Chunks: pieces of the target's memory and descriptions of its files, one after another ----

enum chunk_kind {
    CHUNK_ENTRY,      // memory, as it was on entry
    CHUNK_RETRY,      // an input that could only be read on exit
    CHUNK_EXIT,       // memory, as it was on exit
    CHUNK_DESCRIPTOR, // description; the address is the descriptor
    CHUNK_NEW_DESCRIPTOR,
    CHUNK_MAPPING, // description; the address is one inside the mapping
};

struct chunk {
    __u64 address;
    __u16 size;
    __u8 kind;
    __u8 unreadable;
} __attribute__((packed));

enum description_kind {
    DESCRIBES_NOTHING,
    DESCRIBES_PATH,   // then the path's components, last first, each ending in NUL
    DESCRIBES_PSEUDO, // then the file's name
    DESCRIBES_SOCKET, // then endpoints, then a Unix socket's name
    DESCRIBES_ANONYMOUS,
    DESCRIBES_HEAP,
    DESCRIBES_STACK,
};

struct description {
    __u8 kind;
    __u8 deleted;
    __u8 cut;
    __u32 magic; // of the file system
    __u64 inode;
    __u64 offset; // of a mapping's address, in its file
} __attribute__((packed));

struct endpoints {
    __u16 family;
    __u16 type;
    __u16 protocol;
    __u16 local_port;
    __u16 remote_port; // big-endian
    __u16 reserved[3];
    __u64 local[2];
    __u64 remote[2]; // for a Unix socket, the peer's inode
};

// ---- Plans: what to copy for each syscall ----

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
    OPERAND_POINTEE, // plus an argument's index: the 32-bit number that it points to
};

enum rule_flag {
    RULE_ONCE = 1,        // the kernel overwrites it, so it cannot be read again on exit
    RULE_INTERRUPTED = 2, // an output that is written when the call is interrupted, not when it succeeds
};

struct rule {
    __u8 operation;
    __u8 subject;
    __u8 count;
    __u8 flags;
    __u16 unit;
    __u16 limit; // in bytes
};

enum plan_flag {
    PLAN_SELECTED = 1,
    PLAN_NO_RETURN = 2,
    PLAN_EXECUTES = 4,
    PLAN_FORKS = 8,
    PLAN_RESTORES = 16, // its result is a restored register, never an error
};

struct plan {
    __u16 flags;
    __u16 command;      // the argument that chooses a variant
    __u32 command_mask; // 0 if there are no variants
    struct rule on_entry[PLAN_RULES];
    struct rule on_exit[PLAN_RULES];
};

struct variant_key {
    __u32 id;
    __u32 command;
};

// ---- Probes ----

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
};

// One breakpoint.
struct site {
    __u32 first_probe;
    __u32 guard; // a routine that says whether the role applies this time, or 0
    __u16 probe_count;
    __u8 role;
    __u8 flags;
};

enum probe_flag {
    PROBE_ONCE = 1, // for each call, and not each time that a loop comes back to it
    PROBE_INLINED = 2,
    PROBE_QUIET = 4,
};

struct probe {
    __u32 next;     // at the same site
    __u32 on_entry; // routines, or 0
    __u32 on_return;
    __u8 type; // of its records
    __u8 flags;
};

// ---- Routines: what to evaluate at a probe. Each is named by its first step, and works on a stack of numbers ----

enum step_code {
    STEP_END,
    STEP_CONSTANT,
    STEP_INPUT,
    STEP_SAVED,   // the item at an offset, which was made on entry
    STEP_ARRIVED, // a register as it was on entering a frame
    STEP_LOAD,
    STEP_JUMP,
    STEP_JUMP_IF_ZERO,
    STEP_REQUIRE,
    STEP_EMIT,
    STEP_EMIT_TEXT, // takes an address and a length; the operand is the limit
    STEP_EMIT_COMM,
    STEP_BEGIN_GROUP,
    STEP_END_GROUP,
    STEP_CLEAR_TEXTS,
    STEP_HOLD_TEXT, // like STEP_EMIT_TEXT, into one of the two texts to compare
    STEP_HOLD_COMM,
    STEP_HOLD_WORD, // the operand, at the word that `size` counts
    STEP_COMPARE_TEXTS,
    // These take two numbers.
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_DIVIDE_SIGNED,
    STEP_REMAINDER,
    STEP_REMAINDER_SIGNED,
    STEP_AND,
    STEP_OR,
    STEP_XOR,
    STEP_SHIFT_LEFT,
    STEP_SHIFT_RIGHT,
    STEP_SHIFT_RIGHT_SIGNED,
    STEP_EQUAL,
    STEP_LESS,
    STEP_LESS_SIGNED,
};

enum step_flag {
    STEP_IMMEDIATE = 1, // the operand is the second number
    STEP_COUNTED = 2,   // a text does not end at a NUL
    STEP_SECOND = 4,    // of the two texts
};

struct step {
    __u8 code;
    __u8 flags;
    __u16 size;
    __u32 target; // where to go on, after a jump or a failure; a failure with none rejects the event
    __u64 operand;
};

// The inputs below these are the registers, by their DWARF numbers.
enum input {
    INPUT_IP = 16,
    INPUT_FLAGS,
    INPUT_THREAD_POINTER,
    INPUT_PID,
    INPUT_TID,
    INPUT_CPU,
    INPUT_DURATION,
    INPUTS = 32,
};

enum item_status {
    ITEM_WHOLE,
    ITEM_CUT,
    ITEM_UNREADABLE, // its data is the address
    ITEM_NULL,
    ITEM_DIVIDED_BY_ZERO,
    ITEM_NEGATIVE_LENGTH,
    ITEM_TOO_LONG,
    ITEM_NO_RESULT,
    ITEM_NO_ARRIVAL,
};

// One number or text, whose data follows.
struct item {
    __u16 size;
    __u16 status;
};

// ---- Summaries ----

enum summary_constant {
    BUCKET_BITS = 3, // each power of two is split in 2^BUCKET_BITS buckets
    BUCKET_UNTIMED = 65535,
    GROUP_NOTHING = 0,
    GROUP_PROCESS = 1,
    GROUP_THREAD = 2,
    GROUP_VALUE = 3, // a probe's owner is a number from the map `groups`, or 0 if that was full
};

struct cell_key {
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

// ---- Settings and shared state ----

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
    MARK_HELD = 4, // a command that has not executed yet
    MARK_EXCLUDED = 8,
    MARK_ENDED = 16, // its exit has been reported
    MARK_OWNER = 32, // of a thread that is marked
};

// Constant once loaded, so the verifier removes the code that a request does not need.
struct settings {
    __u32 scope;
    __u32 follows;
    __u64 scope_value; // a cgroup's id or a uid
    __u64 min_duration;
    __u64 sample_period;
    __u64 wake_threshold;
    __u64 max_hold;
    __u32 event_rings;
    __u32 sends_events;
    __u32 summarises;
    __u32 grouping;
    __u32 filters_errors;
    __u32 traces_calls;
    __u32 uses_trampoline;
    __u32 evaluates;
    __u32 has_go;
    __u32 nests;
    __u32 kept_data; // the room for items in an open call
    __u32 workspaces;
    __u32 stack_buffers; // 0 if no stacks are taken
    __u32 stack_bytes;
    __u32 max_frames;
    __u32 user_stacks;
    __u32 kernel_stacks;
    __u32 binds_probes;
    __u32 marks_threads;
    __u32 comm_count;
    __u64 comms[MAX_COMMS * 2];
    __u8 errors[(MAX_ERRNO + 1) / 8];
    __u8 cpus[MAX_CPUS / 8];
};

enum loss {
    LOSS_RING_FULL,
    LOSS_THREADS_FULL,
    LOSS_CALLS_FULL,
    LOSS_TOO_DEEP,
    LOSS_SUMMARY_FULL,
    LOSS_BUSY,
    LOSS_REASONS,
};

// Mapped into the tracer.
struct shared {
    __u32 active;
    __u32 epoch;
    __u32 own_tgid;
    __u32 namespace_level;
    __u64 namespace;
    __u64 began;
    __u64 lost_total;
    __u64 lost[LOSS_REASONS];
    __u64 lost_notices;
    __u64 probe_costs[2]; // of one hit, emulated and stepped
    __u64 trial_time;
    __u64 apart[1]; // the fields below change often, and get a cache line of their own
    __s64 members;
    __u32 reader_sleeps;
    __u32 wanted_mark; // for mark_task
    __u32 marked;      // by mark_task
    __u32 sweep_unfinished;
    __u64 undecided; // events whose filter could not be evaluated
    __u32 groups;
    __u32 wants_stacks;                // of threads that are blocked
    __u64 running[LANES * LANE_WORDS]; // probe programs, for each lane by epoch; they can sleep, so RCU does not tell
};
