// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The calls that a trace is to stay inside. Each is checked against the stack when it is asked for, so one that was
// left by an exception, or by a tail call to code without probes, ends when its frame does.
#pragma once
#include "arch/x86_64.h"
#include "expr/workspace.h"
#include "stack/goroutines.h"

enum {
    GATE_DEPTH = 8, // calls further in go by the name of the last that fitted
    LARGEST_STACK = 64 << 20,
};

struct gate {
    __u64 frame;
    __u64 return_address;
    __u64 probe;
};

struct gates {
    __u64 depth;
    struct gate open[GATE_DEPTH];
    struct park park; // of a goroutine
};

struct gate_key {
    __u64 owner; // a task or a goroutine
    __u64 tgid;
};

MAP(gates, LRU_HASH, struct gate_key, struct gates, 1, 0);
static const struct gates no_gates;

static __always_inline struct gate_key gate_key_of(__u64 goroutine)
{
    return (struct gate_key){goroutine ?: bpf_get_current_task(), current->tgid};
}

static __always_inline struct gate *gate_at(struct gates *all, __u64 index)
{
    return &all->open[at_most(index, GATE_DEPTH - 1)];
}

// Forgets the calls of a frame and of those deeper.
static __always_inline void close_gates(struct gates *all, __u64 frame)
{
    for (int i = 0; i < GATE_DEPTH && all->depth && gate_at(all, all->depth - 1)->frame <= frame; i++)
        ONCE(all->depth) = all->depth - 1;
}

__noinline int leave_gate(__u64 goroutine, __u64 frame)
{
    struct gate_key key = gate_key_of(goroutine);
    struct gates *all = bpf_map_lookup_elem(&gates, &key);
    if (all)
        close_gates(all, frame);
    return 0;
}

__noinline int enter_gate(__u64 goroutine, __u64 frame, __u64 return_address, __u32 probe)
{
    struct gate_key key = gate_key_of(goroutine);
    if (!bpf_map_lookup_elem(&gates, &key))
        bpf_map_update_elem(&gates, &key, &no_gates, BPF_NOEXIST);
    struct gates *all = bpf_map_lookup_elem(&gates, &key);
    if (!all) {
        count_loss(LOSS_CALLS_FULL);
        return 0;
    }
    close_gates(all, frame);
    if (all->depth >= GATE_DEPTH)
        return 0;
    *gate_at(all, all->depth) = (struct gate){frame, return_address, probe};
    // A sample can come at any moment.
    barrier();
    ONCE(all->depth) = all->depth + 1;
    return 0;
}

// `top` is what the frames are relative to.
__noinline int innermost_gate(__u64 goroutine, __u64 top, __u64 pointer)
{
    struct gate_key key = gate_key_of(goroutine);
    struct gates *all = bpf_map_lookup_elem(&gates, &key);
    if (!all)
        return 0;
    __u64 trampoline = READ(current, mm, uprobes_state.xol_area, vaddr), word;
    for (int i = GATE_DEPTH - 1; i >= 0; i--) {
        struct gate *gate = &all->open[i];
        if ((__u64)i >= all->depth || gate->frame + top - pointer > LARGEST_STACK)
            continue;
        // A page that cannot be read is swapped out.
        if (bpf_probe_read_user(&word, sizeof(word), (void *)(gate->frame + top)) || word == gate->return_address ||
            word == trampoline)
            return gate->probe + 1;
    }
    return 0;
}

// For a thread that runs the runtime's code or C for its goroutine, on a stack of its own.
__noinline int gate_of_left_goroutine(__u64 pointer, __u64 frame)
{
    struct task_struct *task = current;
    __u64 g = running_goroutine(task, false), top = g ? user_word(g + GO_STACK_TOP) : 0;
    return top ? innermost_gate(g, top, left_stack_at(task, false, g, top, pointer, frame) ?: pointer) : 0;
}

// The probe, plus one, of the innermost such call that the current thread is in; or 0.
static __always_inline __u32 current_gate(void)
{
    if (!settings.has_gates)
        return 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
    __u64 goroutine = settings.has_go ? current_goroutine(regs) : 0, top = 0;
    __u32 gate = 0;
    if (goroutine && !bpf_probe_read_user(&top, sizeof(top), (void *)goroutine + GO_STACK_TOP))
        gate = innermost_gate(goroutine, top, stack_pointer(regs));
    if (settings.has_go && !gate)
        gate = gate_of_left_goroutine(stack_pointer(regs), frame_pointer(regs));
    return gate ?: (__u32)innermost_gate(0, 0, stack_pointer(regs));
}

static __always_inline bool is_gated_out(void)
{
    return settings.has_gates && !current_gate();
}
