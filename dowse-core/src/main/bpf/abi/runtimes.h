// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The frames of runtimes (CPython, HotSpot, V8), and the records that name their code.
#pragma once
#include "records.h"

enum runtime_kind {
    RUNTIME_NONE,
    RUNTIME_PYTHON,
    RUNTIME_HOTSPOT,
    RUNTIME_V8,
};

enum runtime_limit {
    RUNTIME_PROCESSES = 8192,
    RUNTIME_FILES = 1024,
    RUNTIME_LAYOUTS = 256,
    PYTHON_LAYOUTS = 32, // the first layouts are those of Python 3, by minor version
    LAYOUT_BYTES = 504,
    CODE_SLOTS = 65536,
    MAX_WALKED_FRAMES = 5120,
    MAX_EXCERPT = 16384,
    MAX_SCOPES = 128,
    LONGEST_THREAD_NAME = 128,
    LONGEST_NAME = 1024, // in characters
};

// Where one build of a runtime has what the walk reads. `fields` is a struct python_layout, for example.
struct runtime_layout {
    __u64 kind;
    __u8 fields[LAYOUT_BYTES];
};

// One version of a file, as struct mapping has it.
struct runtime_file {
    __u64 size;
    __u64 modified;
    __u64 inode; // only its low half
};

// The runtime of a process, or of any process that maps a file.
struct runtime_use {
    __u64 bias;     // what a process adds to the file's addresses; for a file, if its offset 0 were at address 0
    __u64 instance; // tells this program from all others that have had the pid
    __u64 layout;
};

enum frame_kind {
    FRAME_NATIVE,   // `code` is an address
    FRAME_RUNTIME,  // `code` is the id of a struct code, or 0 if that could not be sent; `position` is within it
    FRAME_ENTRY,    // an interpreter was entered for the frames before this, by the native frame that holds `place`
    FRAME_BEGIN,    // a run of generated frames begins at the address `code`; `position` is a run_origin
    FRAME_RESUME,   // native frames go on at the address `code`; `position` is the frame pointer less `place`
    FRAME_GAP,      // frames are missing here; `position` is a gap_reason
    FRAME_GIVEN_UP, // the run's other frames cannot be read; `position` is a gap_reason
    FRAME_BUILTIN,  // `code` is an address in the runtime's file, within a run; `position` is 1 after a call
};

enum run_origin {
    RUN_EXACT,    // `code` and `place` are the registers with which native code will return
    RUN_ANCHORED, // the runtime has noted the frame itself, and may have pushed a few words since
};

enum gap_reason {
    GAP_UNREADABLE,
    GAP_BETWEEN_FRAMES,
    GAP_TOO_DEEP,
    GAP_IN_HEAP,
};

// One entry of the walk of a runtime's thread.
struct walked_frame {
    __u64 code;
    __u64 place; // the stack pointer, where the kind has one
    __u32 position;
    __u32 kind;
};

enum code_kind {
    CODE_FUNCTION, // the subject is the runtime's object for a function
    CODE_SITE,     // a place in compiled code; the chunk at address 0 is a list of struct scope, innermost first
};

// Says what the id of a frame stands for. Chunks of the target's memory follow, which hold what names the subject.
struct code {
    struct header header;
    __u64 id;
    __u64 subject;
    __u32 slot; // the entry of `told_code` that has the id from now on
    __u16 kind;
    __u16 layout;
};

// The whole name of a thread, in Latin-1, for as long as the kernel has the same start of it.
struct thread_name {
    struct header header;
    __u64 length;
    __u8 text[LONGEST_THREAD_NAME];
};

struct scope {
    __u64 code;
    __u64 position;
};
