// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The open --inside calls, to which a trace is limited. Each is checked against the stack when it is asked for, so one
// that was left by an exception, or by a tail call to code without probes, ends when its frame does.
#pragma once
#include "expr/workspace.h"
#include "stack/goroutines.h"

enum {
    INSIDE_DEPTH = 8, // calls further in go by the name of the last that fitted
    LARGEST_STACK = 64 << 20,
};

struct inside_call {
    __u64 frame;
    __u64 return_address;
    __u64 probe;
};

struct inside_calls {
    __u64 depth;
    struct inside_call open[INSIDE_DEPTH];
    struct park park; // used only for a goroutine
};

struct inside_key {
    __u64 owner; // a task or a goroutine
    __u64 tgid;
};

MAP(inside_calls, LRU_HASH, struct inside_key, struct inside_calls, 1, 0);
static const struct inside_calls no_inside_calls;

static __always_inline struct inside_key inside_key_of(__u64 goroutine)
{
    return (struct inside_key){goroutine ?: bpf_get_current_task(), current->tgid};
}

static __always_inline struct inside_call *inside_call_at(struct inside_calls *all, __u64 index)
{
    return &all->open[at_most(index, INSIDE_DEPTH - 1)];
}

// Forgets the calls of a frame and of those deeper.
static __always_inline void close_inside_calls(struct inside_calls *all, __u64 frame)
{
    for (int i = 0; i < INSIDE_DEPTH && all->depth && inside_call_at(all, all->depth - 1)->frame <= frame; i++)
        ONCE(all->depth) = all->depth - 1;
}

__noinline int leave_inside_call(__u64 goroutine, __u64 frame)
{
    struct inside_key key = inside_key_of(goroutine);
    struct inside_calls *all = bpf_map_lookup_elem(&inside_calls, &key);
    if (all)
        close_inside_calls(all, frame);
    return 0;
}

// Gives a thread or a goroutine its entry, without which a goroutine's parks are not seen.
__noinline int follow_parks(__u64 goroutine)
{
    struct inside_key key = inside_key_of(goroutine);
    if (!bpf_map_lookup_elem(&inside_calls, &key))
        bpf_map_update_elem(&inside_calls, &key, &no_inside_calls, BPF_NOEXIST);
    return 0;
}

__noinline int enter_inside_call(__u64 goroutine, __u64 frame, __u64 return_address, __u32 probe)
{
    follow_parks(goroutine);
    struct inside_key key = inside_key_of(goroutine);
    struct inside_calls *all = bpf_map_lookup_elem(&inside_calls, &key);
    if (!all) {
        count_loss(LOSS_CALLS_FULL);
        return 0;
    }
    close_inside_calls(all, frame);
    if (all->depth >= INSIDE_DEPTH)
        return 0;
    *inside_call_at(all, all->depth) = (struct inside_call){frame, return_address, probe};
    // A sample can come at any moment.
    barrier();
    ONCE(all->depth) = all->depth + 1;
    return 0;
}

// The probe, plus one, of the innermost open --inside call, or 0. `top` is what the frames are relative to.
__noinline int innermost_inside_call(__u64 goroutine, __u64 top, __u64 pointer)
{
    struct inside_key key = inside_key_of(goroutine);
    struct inside_calls *all = bpf_map_lookup_elem(&inside_calls, &key);
    if (!all)
        return 0;
    __u64 trampoline = READ(current, mm, uprobes_state.xol_area, vaddr), word;
    for (int i = INSIDE_DEPTH - 1; i >= 0; i--) {
        struct inside_call *inside_call = &all->open[i];
        if ((__u64)i >= all->depth || inside_call->frame + top - pointer > LARGEST_STACK)
            continue;
        // A page that cannot be read is swapped out.
        if (!peek_return_address(inside_call->frame + top, &word) || word == inside_call->return_address ||
            word == trampoline)
            return inside_call->probe + 1;
    }
    return 0;
}

// Finds the --inside call of a thread that runs the runtime's code or C for its goroutine, on a stack of its own.
__noinline int inside_call_of_left_goroutine(__u64 pointer, __u64 frame)
{
    struct task_struct *task = current;
    __u64 g = running_goroutine(task, false), top = g ? user_word(g + GO_STACK_TOP) : 0;
    return top ? innermost_inside_call(g, top, left_stack_at(task, false, g, top, pointer, frame) ?: pointer) : 0;
}

// The probe, plus one, of the innermost --inside call that the current thread is in; or 0.
static __always_inline __u32 current_inside_call(void)
{
    if (!settings.has_inside)
        return 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
    __u64 goroutine = settings.has_go ? current_goroutine(regs) : 0, top = 0;
    __u32 inside_call = 0;
    if (goroutine && !bpf_probe_read_user(&top, sizeof(top), (void *)goroutine + GO_STACK_TOP))
        inside_call = innermost_inside_call(goroutine, top, stack_pointer(regs));
    if (settings.has_go && !inside_call)
        inside_call = inside_call_of_left_goroutine(stack_pointer(regs), frame_pointer(regs));
    return inside_call ?: (__u32)innermost_inside_call(0, 0, stack_pointer(regs));
}

static __always_inline bool is_not_inside(void)
{
    return settings.has_inside && !current_inside_call();
}
