// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The offsets of what is read of CPython's structures.
#pragma once
#include "limits.h"

struct python_layout {
    __u8 minor;
    __u8 thread_id; // in PyThreadState, as are the next two
    __u8 top_frame; // 0 if the innermost C frame has it
    __u8 c_frame;   // 0 if the version has no C frames, or they are not needed
    __u8 c_frame_top;
    __u8 c_frame_previous;
    __u8 frame_size; // how much of a frame is read; the next four are in that
    __u8 previous;
    __u8 code;
    __u8 instruction;
    __u8 owner;
    __u8 is_entry;
    __u8 code_size; // how much of a code object is read, which from 3.11 is where its bytecode starts
    __u8 name;
    __u8 file;
    __u8 lines;
    __u8 first_line;
    __u8 first_traceable;
    __u8 version;    // 0 if code objects have no serial number
    __u8 ascii_text; // where a string's characters start if they are ASCII
    __u8 wide_text;  // where they start otherwise
};

// What is the same in every version.
enum python_offset {
    PYTHON_TYPE = 8,
    PYTHON_LENGTH = 16,
    PYTHON_TYPE_NAME = 24,
    PYTHON_STRING_STATE = 32,
    PYTHON_BYTES = 32,
};
