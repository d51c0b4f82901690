// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The settings, the memory shared with the tracer, and what is kept for each traced thread.
#pragma once
#include "abi.h"
#include "common/kernel.h"

// A map that is declared with 1 entry gets its real size from the tracer before loading.
#define MAP(name, kind, key_type, value_type, entries, flags) \
    struct {                                                  \
        __uint(type, BPF_MAP_TYPE_##kind);                    \
        __type(key, key_type);                                \
        __type(value, value_type);                            \
        __uint(max_entries, entries);                         \
        __uint(map_flags, flags);                             \
    } name SEC(".maps")

#ifdef RUNS_SCRIPTS
#define IS_SCRIPT true
#else
#define IS_SCRIPT false
#endif

#define ONCE(place) (*(volatile typeof(place) *)&(place))

const volatile struct settings settings SEC(".rodata.settings") = {};
struct shared shared SEC(".data.shared") = {};

// Events that are added to a running trace get a copy of these programs, which shares the trace's scope and rings.
__u64 addition_began SEC(".data.addition") = 0;

static __always_inline bool is_addition(void)
{
    return settings.first_probe;
}

static __always_inline bool is_on(__u32 first_probe)
{
    return ONCE(shared.additions[first_probe % ADDITION_SLOTS]) == first_probe;
}

static __always_inline bool is_active(void)
{
    return ONCE(shared.active) && (!is_addition() || is_on(settings.first_probe));
}

enum syscall_state {
    SYSCALL_NONE,
    SYSCALL_OPEN,    // the syscall will be reported
    SYSCALL_TIMED,   // the syscall will only be counted in the summary
    SYSCALL_SKIPPED, // the syscall was passed over
};

struct ids {
    __u32 pid;
    __u32 tid;
};

struct thread {
    __u32 kernel_tid;
    struct ids ids;
    __u32 binding;   // the newest binding through which a probe has fired
    __u64 innermost; // the frame of an open call, or 0
    __u64 probe_cost;
    __u64 task;
    __u64 jump_frame; // the frame of the jump that the thread is about to make to a probed entry
    __u8 jump_role;
    bool has_called;
    bool is_late;     // the open syscall has returned after tracing had stopped
    bool wants_stack; // a sweep wants the stack of the open syscall
    __u8 syscall_state;
    bool faulted;   // an input could not be read on entry
    bool described; // the open syscall has changed `descriptors`
    __u32 filter;   // a routine that the open syscall has yet to pass
    __u32 data_size;
    __u32 late_site;                     // the site, plus one, whose probes wait for the open syscall's exit
    __u64 caller;                        // the fingerprint of the registers with which the open syscall was made
    __u32 descriptors[DESCRIPTOR_SLOTS]; // fingerprints of the files that the tracer has been told of
    __u64 stacks[STACK_MEMORIES];        // fingerprints of the stacks that the tracer has been told of
    struct span syscall;
    __u8 data[INLINE_DATA];
};

static __always_inline void count_losses(enum loss reason, __u64 count)
{
    __sync_fetch_and_add(&shared.lost[reason], count);
    __sync_fetch_and_add(&shared.lost_total, count);
}

static __always_inline void count_loss(enum loss reason)
{
    count_losses(reason, 1);
}

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

// The number of significant bits. It uses no branch, which would double the verifier's work at each step.
static __always_inline __u64 bit_length(__u64 number)
{
    __u64 length = 0;
#pragma unroll
    for (int step = 32; step; step /= 2) {
        __u64 negated = -(number >> length >> step);
        barrier_var(negated);
        length += (negated >> 63) * step;
    }
    return length + (number >> length);
}

// Makes the verifier forget that a number was a pointer, so that it can be compared or passed to a global function.
static __always_inline __u64 plain(__u64 pointer)
{
    __u64 number = 0;
    bpf_probe_read_kernel(&number, sizeof(number), &pointer);
    return number;
}

static __always_inline struct upid *number_at(struct pid *pid, __u64 level)
{
    return (void *)pid + bpf_core_field_offset(pid->numbers) + level * bpf_core_type_size(struct upid);
}

// The number by which the tracer's pid namespace knows this task, or 0.
__noinline __u32 visible_id(__u64 address)
{
    struct task_struct *task = (struct task_struct *)address;
    struct pid *pid = READ(task, thread_pid);
    __u64 level = shared.namespace_level;
    if (READ(pid, level) < level)
        return 0;
    struct upid *entry = number_at(pid, level);
    return (__u64)READ(entry, ns) == shared.namespace ? READ(entry, nr) : 0;
}

static __always_inline struct ids visible_ids(struct task_struct *task)
{
    return (struct ids){visible_id((__u64)READ(task, group_leader)), visible_id(plain((__u64)task))};
}

static __always_inline __u64 cgroup_of(__u64 task)
{
    return READ((struct task_struct *)task, cgroups, dfl_cgrp, kn, id);
}

static __always_inline void copy_comm(__u64 *comm, struct task_struct *task)
{
    const __u64 *words = (const __u64 *)task->comm;
    comm[0] = words[0];
    comm[1] = words[1];
}

static __always_inline void fill_header(struct header *header, __u8 type, struct task_struct *task, struct ids ids)
{
    header->type = type;
    header->stack = 0;
    header->cpu = task->thread_info.cpu;
    header->pid = ids.pid;
    header->tid = ids.tid;
    copy_comm(header->comm, task);
}
