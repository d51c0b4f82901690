// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Go runs the vDSO, C code and much of its runtime on the thread's own stack. This finds the goroutine that they run
// for.
#pragma once

#include "common/state.h"

// Offsets in Go's runtime.g. Its runtime.m starts with the g of the thread's own stack.
enum {
    GO_STACK_BOTTOM = 0,
    GO_STACK_TOP = 8,
    GO_THREAD = 48,
    GO_SAVED_POINTER = 56,
    GO_SAVED_INSTRUCTION = 64,
    GO_SAVED_FRAME = 96, // before Go 1.25 this word is always 0, and the next has the frame pointer
    // The running goroutine moves about in runtime.m, and is the only other g of that thread in these words.
    GO_FIRST_CANDIDATE = 20 * 8,
    GO_LAST_CANDIDATE = 26 * 8,
    VDSO_FRAMES = 4,
    GO_SIGNAL_STACK = 32768, // the size of the signal stack that Go gives each of its threads
};

// Reads a word of the current thread's memory; 0 if it cannot be read.
__noinline long user_word(__u64 address)
{
    __u64 word;
    bpf_probe_read_user(&word, sizeof(word), (void *)address);
    return word;
}

// Reads a word of any thread's memory. Reading another thread's takes a program that can sleep.
static __always_inline __u64 word_of(struct task_struct *task, bool is_other, __u64 address)
{
    __u64 word;
    if (!is_other)
        return user_word(address);
    bpf_copy_from_user_task(&word, sizeof(word), (void *)address, task, 0);
    return word;
}

#define WORD(address) word_of(task, is_other, address)

// This one comparison is all that the threads of other programs pay for goroutines' ids.
static __always_inline bool may_run_go(struct task_struct *task)
{
    return task->sas_ss_size == GO_SIGNAL_STACK;
}

// The g of the own stack of a g's thread; 0 for anything that is not a g.
static __always_inline __u64 system_g_of(struct task_struct *task, bool is_other, __u64 g)
{
    __u64 thread = g ? WORD(g + GO_THREAD) : 0, own = thread ? WORD(thread) : 0;
    return own && WORD(own + GO_THREAD) == thread ? own : 0;
}

// Go's code has its g in a register as well as in its slot. The slot is elsewhere if Go is in a library, or has been
// linked with C that has thread-local variables.
static __always_inline __u64 g_in_register(struct task_struct *task)
{
    return may_run_go(task) ? current_goroutine((const struct pt_regs *)bpf_task_pt_regs(task)) : 0;
}

// The goroutine that a thread runs for; 0 unless the thread is one of Go's, and has a goroutine.
static __always_inline __u64 running_goroutine(struct task_struct *task, bool is_other)
{
    __u64 own = system_g_of(task, is_other, WORD(go_g_slot(task))) ?: system_g_of(task, is_other, g_in_register(task));
    if (!own)
        return 0;
    __u64 thread = WORD(own + GO_THREAD);
#pragma unroll
    for (int at = GO_FIRST_CANDIDATE; at <= GO_LAST_CANDIDATE; at += sizeof(__u64)) {
        __u64 g = WORD(thread + at);
        if (g && g != own && WORD(g + GO_THREAD) == thread)
            return g;
    }
    return 0;
}

// Where the goroutine's stack was left; 0 if the thread is on it. For the vDSO only the frame pointers tell.
static __always_inline __u64 left_stack_at(struct task_struct *task, bool is_other, __u64 g, __u64 top, __u64 pointer,
                                           __u64 frame)
{
    __u64 bottom = WORD(g + GO_STACK_BOTTOM), size = top - bottom;
    if (pointer - bottom < size)
        return 0;
    __u64 in_slot = WORD(go_g_slot(task));
    if (in_slot != g) {
        // The register stays as it is in the vDSO and in C, so it cannot tell the two apart.
        __u64 running = system_g_of(task, is_other, in_slot) ? in_slot : g_in_register(task);
        frame = running == g ? 0 : WORD(g + GO_SAVED_POINTER);
    }
#pragma unroll
    for (int i = 0; i < VDSO_FRAMES; i++)
        frame = frame - bottom < size ? frame : WORD(frame);
    return frame - bottom < size ? frame : 0;
}

// The top of a g's stack, if a pointer is in it; otherwise 0. Go only estimates the bounds of a stack that it has not
// made itself, and the size of one that it has made is a power of two.
static __always_inline __u64 top_above(struct task_struct *task, bool is_other, __u64 g, __u64 pointer)
{
    __u64 bottom = WORD(g + GO_STACK_BOTTOM), size = WORD(g + GO_STACK_TOP) - bottom;
    return pointer - bottom < size && !(size & (size - 1)) ? bottom + size : 0;
}

// Where C has called back into Go, on the thread's own stack. The word there is the previous such place, which is not
// far up.
static __always_inline __u64 callback_of(struct task_struct *task, bool is_other, __u64 g)
{
    __u64 pointer = WORD(WORD(WORD(g + GO_THREAD)) + GO_SAVED_POINTER);
    return WORD(pointer) - pointer < STACK_DATA ? pointer : 0;
}
#undef WORD
