// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// How programs are declared. Any of them may sleep or be preempted on some kernel, and another thread may then run the
// same program on the same CPU. So nothing that a program works with may belong to a CPU.
#pragma once
#include "common/state.h"

enum {
    NO_HELPER = 0xdead
};

// Since Linux 6.13 a program's stack is one for each CPU, which two threads overwrite for each other, unless the
// program holds a tail call. The kernel looks for one before it removes dead code, so this one costs nothing.
static __always_inline void keep_thread_stack(void *context)
{
    if (settings.never)
        bpf_tail_call(context, NULL, 0);
}

// The tracer puts this in the place of functions that a trace's settings keep from being called. Should the verifier
// reach it after all, a kernel that can tell refuses the program, so nothing is left out in silence.
__noinline int left_out(void)
{
    struct bpf_func_info_aux *function = NULL;
    return bpf_core_field_exists(function->called) ? ((int (*)(void))NO_HELPER)() : 0;
}

// Declares a BPF program. Its body follows the macro, and has the parameter `context`.
#define PROGRAM(section, name, context_type)                       \
    static __always_inline int name##_body(context_type *context); \
    SEC(section) int name(context_type *context)                   \
    {                                                              \
        keep_thread_stack(context);                                \
        return name##_body(context);                               \
    }                                                              \
    static __always_inline int name##_body(context_type *context)

// Declares a hook on a tracepoint where Linux 7 can preempt a program. While one is preempted, the kernel skips it for
// all other threads on that CPU. A perf event runs its program with preemption off, and costs more, so the hook comes
// in both forms.
//
// The body follows. With `is_raw` its `context` holds the tracepoint's arguments, and otherwise the tracepoint's
// record. A result of 0 would hide the event from every other user of perf.
#define PREEMPTIBLE_HOOK(tracepoint, name)                               \
    static __always_inline void name##_hook(void *context, bool is_raw); \
    PROGRAM("tp_btf/" tracepoint, name, __u64)                           \
    {                                                                    \
        name##_hook(context, true);                                      \
        return 0;                                                        \
    }                                                                    \
    PROGRAM("tracepoint", perf_##name, void)                             \
    {                                                                    \
        name##_hook(context, false);                                     \
        return 1;                                                        \
    }                                                                    \
    static __always_inline void name##_hook(void *context, bool is_raw)

// Holds the perf events of the preemptible hooks, and nothing reads it. The last holder of an event waits some 70 ms
// for RCU, one event after another. When that is a map, the kernel waits in a thread of its own, and the tracer can
// exit meanwhile.
MAP(hook_events, PERF_EVENT_ARRAY, __u32, __u32, 1, 0);

// The syscall's registers, in a hook of sys_enter or sys_exit.
static __always_inline const struct pt_regs *syscall_registers(void *context, bool is_raw)
{
    return (const struct pt_regs *)(is_raw ? ((__u64 *)context)[0] : (__u64)bpf_task_pt_regs(current));
}
