// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What scripts have beyond the evaluator: memory, maps, and names for stacks and addresses.
#pragma once
#include "records.h"

enum script_limit {
    SCRIPT_MEMORY = 32768, // for one hit: its records, variables and keys
    SCRIPT_RECORD = 16384, // the part that a record is built in
    SCRIPT_FAILED = 16384, // the word after the record, set from a failed read or division until a step clears it
    SCRIPT_CONDITION = 16392,
    SCRIPT_CURSOR = 16400, // where the next text is appended; each is followed by a NUL, and by 1 if it is cut
    SCRIPT_COMM = 16408,   // the thread's name, padded with NULs
    SCRIPT_VARIABLES = 16424,
    SCRIPT_MAPS = 512,
    SCRIPT_TABLES = 20, // with dowse's own maps, this stays within the 64 that one program can use
    SCRIPT_KEY = 4096,
    GENERATION_BITS = 48, // a generation has its map's number above these, so that maps can share a table
};

// The loops of one hit end the script when they have run for LOOP_TIME. The clock is read once in so many turns, and
// no reading adds more than LOOP_SLICE, so that the time for which a thread is preempted hardly counts.
enum loop_limit {
    LOOP_TIME = 250000000,
    LOOP_SLICE = 10000000,
    LOOP_TURNS = 64,
};

// A routine that has been translated runs with these registers, and gives what `enum translation_result` says.
enum translation {
    TRANSLATION_ROOM = 4096,       // the room for translated routines, in instructions
    TRANSLATION_MARK = 0x5ca1ab1e, // each instruction of the room moves this to r1
    STEP_REGISTER = 1,             // holds the step to begin at
    INPUTS_REGISTER = 6,           // points to the inputs, which the stack follows
    TOP_REGISTER = 7,              // holds the stack's last number, which is not in its slot
    SCRIPT_REGISTER = 8,
    MEMORY_REGISTER = 9,
    INPUTS_OFFSET = 152, // where a workspace has its inputs
};

enum translation_result {
    NOT_TRANSLATED = -1,
    RESULT_DEPTH = 63, // the mask of the result's bits that hold the stack's depth
    RESULT_ENDED = 64,
    RESULT_STEP_SHIFT = 8, // the next step is in the bits from here on
};

enum question {
    ASK_ELAPSED,
    ASK_USER,
    ASK_GROUP,
    ASK_TASK,
    ASK_CGROUP,
    ASK_BOOT_TIME,
    ASK_ATOMIC_TIME,
    ASK_WALL_TIME,
    ASK_JIFFIES,
    ASK_NODE,
    ASK_GLOBAL_IDS, // the process's and the thread's, as the first pid namespace has them
    ASK_PID_LEVEL,  // how deep the tracer's pid namespace is
    ASK_RANDOM,
};

enum wanted_stack {
    WANTS_USER_STACK = 1,
    WANTS_KERNEL_STACK = 2,
};

// An id stands for one stack or address in one process. An empty stack's is 0.
enum script_id {
    ID_SINGLE_USE = 1, // the stack was copied, so an equal one gets another id
};

enum script_error {
    SCRIPT_ERROR_READ,
    SCRIPT_ERROR_DIVISION,
    SCRIPT_ERROR_CUT,
    SCRIPT_ERROR_ABANDONED,
    SCRIPT_ERROR_BUSY,
    SCRIPT_ERROR_WAITING, // the entries of syscalls that still wait for their exits
    SCRIPT_ERRORS,
};

struct text_operand {
    __u32 limit; // a text that is longer counts as cut
    __u32 room;  // the bytes to fill; those after the text are cleared
};

struct map_operand {
    __u16 map;
    __u16 value_place;
    __u16 value_size;
    __u16 table;
};

struct visit_operand {
    __u16 map;
    __u16 key_size; // 0 if keys are only counted
    __u16 value_size;
    __u16 action; // the action of the records that are sent
};

// How every value starts. A key starts with its map's generation, and a histogram's ends with a bucket.
struct map_value {
    __u64 number;
    __u64 count;
};

// Adding an entry and deleting it again costs five times what finding it does, and scripts do that for each call that
// they time. So in some maps, a translated delete() leaves the entry with the number 0 and the count ENTRY_DELETED.
enum tombstone {
    ENTRY_LIVE = 1,
    ENTRY_DELETED = 2,
    MOST_TOMBSTONES = 1024, // in each map, which has that much more room
};

struct symbol {
    struct header header;
    __u64 id;
    __u64 address;
};

// A script's state, which is mapped into the tracer.
struct script {
    __u64 began;
    __u64 wall_offset; // what the time of day is ahead of a hit's time
    __u32 routine;     // the routine that script_tick runs
    __u32 has_exited;
    __u32 exit_status;
    __u32 endless_loop;             // the place in the text of a loop that has ended the script; otherwise 0
    __u64 generations[SCRIPT_MAPS]; // clear() begins a new generation, so no update can fall between it and a print()
    __u64 single_uses;
    __u64 errors[SCRIPT_ERRORS];
    __u64 overflows[SCRIPT_MAPS];
    __u64 tombstones[SCRIPT_MAPS];
};
