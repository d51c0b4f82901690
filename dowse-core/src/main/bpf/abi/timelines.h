// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The records of waits and samples.
#pragma once
#include "records.h"

// The tracer keeps a stack in each of a thread's slots, and a record names one as its header's `stack`.
enum slot {
    SLOT_FIRST_WAIT, // a wait that the thread was found in, or born in
    SLOT_ODD_WAIT,   // a wait whose place cannot be recognised
    SLOT_SAMPLE,
    SLOT_WAKER,
    SLOT_PARK,   // the stack of the goroutine that the thread has last set aside
    SLOT_PLACES, // the first slot of the places where the thread has lately waited
    WAIT_PLACES = 16,
    AWAITED_PATH = 256,
    TITLE_WORDS = 12,
};

enum wait_state {
    WAIT_RUNNABLE,
    WAIT_SLEEPING,
    WAIT_DISK,
    WAIT_STOPPED,
};

enum subject_kind {
    SUBJECT_NONE,
    SUBJECT_DESCRIPTOR,
    SUBJECT_ADDRESS,
    SUBJECT_PATH,
    SUBJECT_POLL, // an array of pollfd, then its length
    // What a futex turns out to stand for. A chunk follows with the name of the class.
    SUBJECT_JAVA_OBJECT,
    SUBJECT_JAVA_CLASS,
};

enum wait_purpose {
    WAITS_FOR_ANYTHING,
    WAITS_FOR_LOCKS, // the syscall is one of those that wait for locks
    WAITS_FOR_WORK,  // it is an event loop's poll
};

// What a syscall waits for.
struct subject {
    __u8 kind;
    __u8 argument;
    __u8 purpose;
};

// Where a thread waits. This record fills a slot, after the record of its stack. A chunk follows for a descriptor or a
// path.
struct wait_place {
    struct header header;
    __u64 subject;
    __u64 name;        // where the name of a Java class is
    __u64 earlier;     // how long the wait had lasted at least when tracing began
    __u32 number;      // the syscall's number
    __u32 inside_call; // a probe plus one, or 0
    __u8 state;
    __u8 subject_kind;
    __u8 in_syscall;
    __u8 compat;
    __u8 is_new; // the thread has not run yet
    __u8 may_lock;
    __u8 is_on_stack; // the subject is an address in the thread's innermost frames
    __u8 name_size;
};

enum waker_kind {
    WAKER_NONE,
    WAKER_THREAD,
    WAKER_INTERRUPT,
};

struct waker {
    __u32 pid;
    __u32 tid;
    __u64 comm[2];
    __u32 kind;
    __u32 has_stack;
};

struct wait_sum {
    __u64 count;
    __u64 duration;
    __u64 runnable;
    __u64 start; // the start of the last wait
    struct waker waker;
};

struct waits {
    struct header header;
    struct wait_sum sum;
    __u32 is_long;      // if set, the sum is a single long wait
    __u32 switches;     // how often the thread had blocked before that
    __u64 goroutine_id; // 0 unless the sum is a single long wait of a goroutine
};

struct running {
    struct header header;
    __u64 time;
    __u32 inside_call;
};

struct sample {
    struct running running;
    __u64 goroutine_id; // or 0
};

// The start of the arguments of a thread's process, as they are now.
struct title {
    struct header header;
    __u64 text[TITLE_WORDS];
};

enum park_step {
    PARK_BEGUN, // comes after the record of the goroutine's stack
    PARK_ENDED,
    PARK_VOID,
};

// A goroutine's time without a thread. The header names the thread that saw it begin.
struct park {
    struct header header;
    __u64 goroutine;
    __u64 goroutine_id;
    __u64 start; // 0 while the goroutine has a thread
    __u64 woken;
    __u32 inside_call;
    __u8 is_blocked;
    __u8 step;
};
