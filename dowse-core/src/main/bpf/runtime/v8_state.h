// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What a walk of V8's frames keeps between its steps.
#pragma once
#include "common/scratch.h"

enum {
    V8_PARTS = 64,
    V8_RING_FULL = 1 << 30,
};

// The description that is being sent.
struct v8_description {
    __u64 id;
    __u64 earlier; // the id of the record with the parts that have been sent
    __u32 part_count;
    __u8 kind;
    __u8 then;
};

struct v8_walk {
    __u64 isolate;
    __u64 builtins;    // where the isolate has them
    __u64 exit_frame;  // the frame from which the next run has called native code, or 0
    __u64 leaf_caller; // the frame from which the first run has called a leaf function instead, or 0
    __u64 leaf_return; // the address in that frame, or one just before the call
    __u64 entry_frame; // the outermost of the thread's frames; 0 if it runs no JavaScript
    __u64 sent;        // the bytes of this walk's descriptions; V8_RING_FULL once one did not fit
    __u64 last_id;     // that of the frame before the present one

    __u64 guess;       // in a run's first frame, the next word of the stack that may have its address; otherwise 0
    __u64 popped;      // that address, if its callee has taken it off the stack; otherwise 0
    __u64 shared;      // the SharedFunctionInfo of the present frame, or 0
    __u64 offset;      // the word that has an interpreted frame's position
    __u64 scan;        // where the header of the frame's compiled code, or a leaf's return address, is looked for next
    __u64 start;       // of that code, or 0
    bool is_top;       // the thread was interrupted at the walk's address
    bool is_frameless; // the code there has no frame at the moment

    __u8 asker;      // the step that wants the `id` and the `bytecode` of the function `subject`
    bool is_builtin; // that function is not in a script
    __u32 function_count;
    __u64 subject;
    __u64 id;
    __u64 bytecode;
    struct v8_description description;
};

struct v8_pending_part {
    __u64 address;
    __u32 size;    // in characters while it is a string
    __u32 skipped; // the characters before a slice
    __u8 kind;
    __u8 form;
};

// What is too large to be undone with a step.
struct v8_parts {
    struct v8_pending_part pending[V8_PARTS];
    __u64 functions[V8_MAX_FUNCTIONS]; // those of new optimised code
    struct v8_links links;
};
