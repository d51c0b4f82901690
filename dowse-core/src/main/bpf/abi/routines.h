// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What to evaluate at a probe. A routine is named by its first step, and works on a stack of numbers.
#pragma once
#include "limits.h"

enum step_code {
    STEP_END,
    STEP_CONSTANT,
    STEP_INPUT,
    STEP_SAVED,   // the item at an offset, which was made on entry
    STEP_ARRIVED, // a register as it was on entering a frame
    STEP_IS_ON,   // whether the addition whose first probe is the operand is switched on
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
    STEP_SET_TEXT, // like STEP_EMIT_TEXT, into one of the two texts to compare
    STEP_SET_COMM,
    STEP_SET_WORD, // stores the operand in a text to compare, at the word that `size` counts
    STEP_COMPARE_TEXTS,
    // The steps from here to STEP_LESS_SIGNED take two numbers.
    STEP_DIVIDE,
    STEP_DIVIDE_SIGNED,
    STEP_REMAINDER,
    STEP_REMAINDER_SIGNED,
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_AND,
    STEP_OR,
    STEP_XOR,
    STEP_SHIFT_LEFT,
    STEP_SHIFT_RIGHT,
    STEP_SHIFT_RIGHT_SIGNED,
    STEP_EQUAL,
    STEP_LESS,
    STEP_LESS_SIGNED,
    // Only scripts have the steps from here on. Their `size` is a place in the script's memory.
    STEP_FETCH,
    STEP_KEEP,
    STEP_FETCH_AT,  // takes a number of bytes to add to the place
    STEP_REPEAT,    // a loop's jump back; the operand is the loop's place in the script's text
    STEP_KEEP_TEXT, // takes an address and a length; the operand is a text_operand
    STEP_ASK,       // the operand is a question
    STEP_BIT_LENGTH,
    STEP_IDENTIFY,    // takes an address in user code, whose name the tracer is to look up
    STEP_WANT_STACKS, // the routine's end follows, and the steps after that are run once the stacks have been taken
    STEP_SEND,        // sends the memory up to the place; the operand tells the tracer what to do with it
    STEP_EXIT,        // takes the exit status
    STEP_GENERATION,  // adds a number to the map's generation, and gives the old generation
    STEP_LISTED_KEY,  // takes an offset in the list of keys, and copies as many bytes as the operand says to the place
    // These three go through a whole map. Their `size` is its table, and their operand a visit_operand.
    STEP_MAP_SEND, // gives whether every entry has been sent
    STEP_MAP_ZERO,
    STEP_MAP_LIST, // takes an offset in the list of keys, copies the keys there, and gives their number
    // The steps from here on have a key at the place. Their operand is a map_operand.
    STEP_MAP_NUMBER,
    STEP_MAP_HAS,
    STEP_MAP_READ,
    STEP_MAP_WRITE,
    STEP_MAP_DELETE,
    STEP_MAP_ADD,
    STEP_MAP_RAISE, // raises the entry to a number, if that is greater when compared as unsigned
};

enum routine_limit {
    MAX_STEPS = 20000,     // in one routine; without a loop, the evaluator needs no more rounds than that
    MOST_ROUNDS = 8388608, // with a script's loops; bpf_loop allows no more
};

enum step_flag {
    STEP_IMMEDIATE = 1, // the operand is the second number
    STEP_COUNTED = 2,   // a text does not end at a NUL
    STEP_SECOND = 4,    // the step uses the second of the two texts to compare
    STEP_TALLIES = 8,   // a read gives the entry's count in place of its number; a write updates both
    STEP_GIVES = 16,    // the step gives the entry's number before the addition, or whether it has deleted one
    STEP_LENIENT = 32,  // a failure only jumps to the step's target, and makes no item; a kept text may be cut
    STEP_IN_PLACE = 64, // the step writes into the existing entry; a walk can miss an entry that is replaced
    STEP_APPENDS = 128, // the step's place is the one that SCRIPT_CURSOR holds
};

struct step {
    __u8 code;
    __u8 flags;
    __u16 size;
    __u32 target; // where to go on, after a jump or a failure; a failure with none rejects the event
    __u64 operand;
};

// An input below INPUT_IP is a register, by its DWARF number.
enum input {
    INPUT_SYSCALL_RESULT, // a syscall's filter has the result and the arguments in place of registers
    INPUT_SYSCALL_ARGUMENTS,
    INPUT_IP = GENERAL_REGISTERS,
    INPUT_FLAGS,
    INPUT_THREAD_POINTER,
    INPUT_PID,
    INPUT_TID,
    INPUT_CPU,
    INPUT_DURATION,
    INPUT_RECORD, // the address of a tracepoint's fields
    INPUT_TIME,   // the inputs from here on are for scripts
    INPUT_MEMORY,
    INPUT_USER_STACK,
    INPUT_KERNEL_STACK,
    INPUTS = 32,
};

enum item_status {
    ITEM_WHOLE,
    ITEM_CUT,
    ITEM_UNREADABLE, // the item's data is the address
    ITEM_NULL,
    ITEM_DIVIDED_BY_ZERO,
    ITEM_NEGATIVE_LENGTH,
    ITEM_TOO_LONG,
    ITEM_NO_RESULT,
    ITEM_NO_ARRIVAL,
};

// The header of one number or text, whose data follows.
struct item {
    __u16 size;
    __u16 status;
};
