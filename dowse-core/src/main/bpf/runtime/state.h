// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What a walk of a runtime's frames keeps between its steps. It is part of a stack's buffer, and means something
// only if the stack's record has a layout.
#pragma once
#include "runtime/v8_state.h"
#include "stack/walks.h"

enum {
    RECENT_CODES = 512,
    OBJECT_BYTES = 512,
    THREAD_KEYS = 32,
    CODE_HEAPS = 4,
};

// A walk is one loop over these, since the verifier allows few nested calls. Each step gives the next.
enum walk_step {
    STEP_DONE,
    STEP_TOO_DEEP,
    STEP_MACHINE,
    STEP_NATIVE,
    STEP_SEARCH,
    STEP_CHAIN,
    STEP_KEY,
    STEP_PYTHON_THREAD,
    STEP_PYTHON,
    STEP_PYTHON_CODE,
    STEP_JAVA_SURVEY,
    STEP_JAVA_NAME,
    STEP_JAVA_LOCK,
    STEP_JAVA_ANCHOR,
    STEP_JAVA,
    STEP_JAVA_TOP,
    STEP_JAVA_INTERPRETED,
    STEP_JAVA_UNBUILT,
    STEP_JAVA_SITE,
    STEP_JAVA_SCOPE,
    STEP_V8_ISOLATE,
    STEP_V8_ANCHOR,
    STEP_V8,
    STEP_V8_FRAME,
    STEP_V8_GUESS,
    STEP_V8_SCAN,
    STEP_V8_COMPILED,
    STEP_V8_FUNCTION,
    STEP_V8_BASELINE,
    STEP_V8_OPTIMISED,
    STEP_V8_PART,
    STEP_V8_STRING,
    STEP_V8_NAMED,
};

// What a method or a return address has lately been found to be. Its key holds only for one epoch.
struct recent_code {
    __u64 key;
    __u64 id;
    __u64 start; // of a method's bytecode; for a thread, where it has its name; for V8, a frame's position
    __u64 size;  // of that bytecode, or of a compiled frame; for a thread, what it had there; for V8, a frame_kind
};

struct python_walk {
    __u64 frame;
    __u64 c_frame;
    __u64 file; // the last name of a file that this walk has hashed, and its hash
    __u64 file_hash;
    __u64 window; // the address of what `frame` of the walk has, and how far it begins before its last frame
    __u64 window_before;
    __u64 address; // of the present frame's code object, whose fields follow
    __u64 type;
    __u64 name;
    __u64 lines;
    struct recent_code code; // its `start` is that of the bytecode which runs once the frame is complete
};

// What the frame before the present one was, which says how far the present one's address can be trusted.
enum callee {
    CALLEE_NATIVE, // or a stub; such a call may have no record in compiled code
    CALLEE_JAVA,
    CALLEE_NONE,      // the thread was interrupted in the frame
    CALLEE_FRAMELESS, // the same, before the frame was built or after it was taken down
};

struct code_heap {
    __u64 start;
    __u64 size;
    __u64 map;
    __u64 shift;
};

struct hotspot_walk {
    __u64 epoch; // when the fields up to `heaps` were read
    __u64 interpreter;
    __u64 interpreter_size;
    __u64 call_stub_return;
    struct code_heap heaps[CODE_HEAPS];

    __u64 anchor; // where the JVM has noted the next run of frames, or 0
    __u64 blob;
    __u64 site;  // the id of the compiled frame that is being described
    __u64 scope; // the offset of that frame's next scope
    __u64 frame_size;
    __u64 name_field;
    __u32 name_way;
    __u32 scope_count;
    bool needs_scopes;
    bool is_lasting; // the frame's return address alone decides what it is
    __u8 callee;
    struct recent_code method;
};

// What a Java thread is parked for: a monitor, or a blocker in the heap.
struct java_lock {
    __u64 address;
    __u64 name; // where the name of the object's class is
    __u16 name_size;
    bool is_class; // the object is a Class, and the name is that of the class that it stands for
};

enum {
    UNDONE_BYTES = 576
};

struct runtime_walk {
    __u8 kind;
    bool is_other;        // the thread is not the current one; see replay.h
    bool has_interpreted; // an interpreter's frames have been walked
    bool is_walked;       // so have all others
    bool wants_all;       // the frames are to be sent, so an id from the cache does not do
    __u8 then;            // the step that follows the last of an interpreter's
    __u32 layout_number;
    __u64 cached_hash; // of the native frames, if the cache has spared their walk
    struct runtime_use use;
    __u64 epoch;  // a hash of the process and of the present millisecond
    __u64 thread; // the thread's own block
    __u64 thread_start;
    __u64 wanted_address;
    __u32 wanted_size;
    __u32 logged;
    __u32 replayed;

    union {
        struct {
            __u8 step;
            __u8 after_key;
            bool needs_copy; // a native frame had no unwind rule
            __u32 count;     // of the walked frames
            __u64 hash;      // of what decides the runtime's frames
            __u64 last_begin;
            __u64 last_resume;
            __u64 link; // the search along frame pointers
            __u32 scanned;
            __u32 hops;
            __u64 cursor;       // where the next packed number is
            __u64 key_instance; // the process whose threads have the runtime's state under `thread_key`
            __u64 thread_key;
            __u64 thread_state;
            struct python_walk python;
            union {
                struct hotspot_walk hotspot;
                struct v8_walk v8;
            };
        };
        __u8 undone[UNDONE_BYTES];
    };
    struct scope scopes[MAX_SCOPES];
    __u8 saved[UNDONE_BYTES];
    __u8 saved_walk[__builtin_offsetof(struct walk, cache)];

    struct java_lock lock;
    struct v8_parts v8_parts;
    struct runtime_layout layout;
    __u8 object[OBJECT_BYTES + sizeof(__u64)];
    __u8 frame[OBJECT_BYTES + sizeof(__u64)];
    struct recent_code recent[RECENT_CODES];

    __u64 excerpts_size;
    struct code code;
    __u8 excerpts[3 * MAX_EXCERPT + 2 * sizeof(struct chunk)];
};

_Static_assert(__builtin_offsetof(struct runtime_walk, scopes) - __builtin_offsetof(struct runtime_walk, step) ==
                   UNDONE_BYTES,
               "all that a step changes has to be undone");
