// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Where V8 has what is read of it, and how its code is described to the tracer.
#pragma once
#include "limits.h"

struct v8_layout {
    __u64 builtins; // their address in the file
    __u64 builtins_size;
    __u16 first_builtin; // in an isolate, as are the next four
    __u16 leaf_caller;   // the frame that is calling a leaf function, and its address
    __u16 leaf_return;
    __u16 exit_frame;
    __u16 entry_frame;
    __u16 page_flags;      // in the header of a page of the heap
    __u16 page_executable; // the number of that flag's bit
    __u16 page_heap;       // in that header if the flags do not come first, and otherwise in the page's metadata
    __u16 function_shared;
    __u16 shared_name; // in a SharedFunctionInfo, as are the next two
    __u16 shared_script;
    __u16 shared_flags; // the function's number in its script follows them
    __u16 scope_flags;  // in a ScopeInfo, as is the next
    __u16 scope_locals;
    __u16 bytecode_positions; // in a BytecodeArray, as is the next
    __u16 bytecodes;
    __u16 stream_header; // the size of what an InstructionStream has before its instructions
    __u16 code_data;     // in a Code, as are the next three; baseline code has its bytecode here
    __u16 code_positions;
    __u16 code_flags;
    __u16 code_size;     // that of the metadata follows it
    __u16 data_literals; // in DeoptimizationData, as are the next three
    __u16 data_id;
    __u16 data_shared;
    __u16 data_inlining;
    __u16 wraps_shared;  // whether `data_shared` leads to a wrapper
    __u16 baseline_kind; // Maglev's and TurboFan's kinds of code are the next two
    __u16 last_wasm_frame;
    __u16 regexp_frame;
    __u16 shared_type; // the instance types
    __u16 script_type;
    __u16 debug_type;
    __u16 scope_type;
    __u16 bytecode_type;
    __u16 positions_type;
    __u16 code_type;
};

// What the record of some code describes. Its chunks are parts, and the one at address 0 is a struct v8_links. Its
// subject is the id of the record with the parts that come before these, or 0.
enum v8_code_kind {
    V8_CODE_PARTS, // only the first parts of a description that is too large for one record
    V8_CODE_SCRIPT,
    V8_CODE_FUNCTION,
    V8_CODE_BASELINE,
    V8_CODE_MAGLEV,
    V8_CODE_TURBOFAN,
    V8_CODE_WASM,
    V8_CODE_REGEXP,
};

// The kind of a chunk. The chunks of one kind are joined, and a part is missing if one of them is unreadable.
enum v8_part {
    V8_PART_LINKS,
    V8_PART_NAME,
    V8_PART_INFERRED_NAME,
    V8_PART_SOURCE,
    V8_PART_SOURCE_ENDS, // the first and the last bytes of a source that the tracer has to read itself
    V8_PART_POSITIONS,   // for baseline code, where the code of each bytecode ends
    V8_PART_BYTECODES,
    V8_PART_SAFEPOINTS,
    V8_PART_INLINING,
    V8_PART_DEOPTIMISATIONS,
    V8_PART_TRANSLATIONS,
    V8_PART_WIDE = 128, // is added for text with two bytes to a character
};

enum v8_constant {
    V8_MAX_FUNCTIONS = 128,
    V8_SOURCE_END_BYTES = 256,
    V8_INTERRUPTED = 1 << 30, // marks a position in compiled code that is not a return address
    V8_NO_POSITION = -2,
};

struct v8_links {
    __u64 source; // where a script's characters are
    __u32 length; // how many there are
    __u32 is_wide;
    __u32 detail; // a script's line offset, or a function's flags
    __u32 count;
    __u64 ids[V8_MAX_FUNCTIONS]; // a function's script; compiled code's function, and then those that are inlined
};
