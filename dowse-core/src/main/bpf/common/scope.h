// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Whose events count. Every hook asks here first: the kernel's own pid filters only decide where breakpoints go.
#pragma once
#include "common/state.h"

enum {
    MARK_BITS = 8,
    MARKS_IN_WORD = 64 / MARK_BITS,
    ALL_MARKS = (1 << MARK_BITS) - 1,
    MEMBER_MARKS = MARK_PROCESS | MARK_THREAD | MARK_WAITING,
};

// Marks for every id that the kernel can give out. Unlike a hash it cannot fill up, and a bystander pays one load.
struct marks {
    __u64 words[PID_LIMIT / MARKS_IN_WORD];
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(struct marks));
    __uint(max_entries, 1);
} marks SEC(".maps");

static __always_inline __u64 *mark_word(__u32 id)
{
    __u32 zero = 0;
    struct marks *all = bpf_map_lookup_elem(&marks, &zero);
    return all ? &all->words[id % PID_LIMIT / MARKS_IN_WORD] : NULL;
}

static __always_inline __u32 mark_shift(__u32 id)
{
    return id % MARKS_IN_WORD * MARK_BITS;
}

static __always_inline __u32 marks_of(__u32 id)
{
    __u64 *word = mark_word(id);
    return word ? *word >> mark_shift(id) & ALL_MARKS : 0;
}

// Sets and clears an id's marks, keeps the count of members, and returns the marks that it had.
__noinline int change_marks(__u32 id, __u64 set, __u64 clear)
{
    __u64 *word = mark_word(id);
    if (!word)
        return 0;
    __u32 shift = mark_shift(id);
    __u32 before = (set ? __sync_fetch_and_or(word, set << shift) : ONCE(*word)) >> shift & ALL_MARKS;
    if (set & MEMBER_MARKS && !(before & MEMBER_MARKS))
        __sync_fetch_and_add(&shared.members, 1);
    if (!clear)
        return before;
    __u32 now = __sync_fetch_and_and(word, ~(clear << shift)) >> shift & ALL_MARKS;
    if (now & MEMBER_MARKS && !(now & ~clear & MEMBER_MARKS))
        __sync_fetch_and_add(&shared.members, -1);
    return now;
}

static __always_inline __u32 marks_of_task(struct task_struct *task)
{
    __u32 found = marks_of(task->tgid) & ~(MARK_THREAD | MARK_DOUBTED);
    // The kernel may have skipped the hook that lets a command in as it executes.
    if (found & MARK_WAITING && task->self_exec_id != shared.waiting_program && !is_executing(task))
        found = (found & ~MARK_WAITING) | MARK_PROCESS;
    return settings.marks_threads ? found | (marks_of(task->pid) & MARK_THREAD) : found;
}

// The ids of the cgroups in scope, with all those below them; see cgroups.c.
MAP(cgroups, HASH, __u64, bool, 1, 0);

__noinline int is_chosen_cgroup(__u64 group)
{
    __u64 id = READ((struct cgroup *)group, kn, id);
    return !!bpf_map_lookup_elem(&cgroups, &id);
}

static __always_inline bool is_in_chosen_cgroup(struct task_struct *task)
{
    return is_chosen_cgroup((__u64)READ(task, cgroups, dfl_cgrp));
}

static __always_inline bool has_wanted_name(struct task_struct *task)
{
    if (!settings.comm_count)
        return true;
    __u64 comm[2] = {};
    // What follows a name's end in the task is left over from its earlier names.
    bpf_probe_read_kernel_str(comm, sizeof(comm), task->comm);
    for (__u32 i = 0; i < settings.comm_count && i < MAX_COMMS; i++)
        if (comm[0] == settings.comms[2 * i] && comm[1] == settings.comms[2 * i + 1])
            return true;
    return false;
}

static __always_inline bool on_wanted_cpu(struct task_struct *task)
{
    __u32 cpu = task->thread_info.cpu % MAX_CPUS;
    return settings.scope != SCOPE_CPUS || settings.cpus[cpu / 8] >> cpu % 8 & 1;
}

// A JVM that traces itself leaves out only the threads that work for a tracer, any tracer, which their names tell.
static __always_inline bool is_tracer(struct task_struct *task)
{
    if ((__u32)task->tgid != shared.own_tgid)
        return false;
    const char *name = task->comm;
    return !settings.traces_self ||
           (name[0] == 'd' && name[1] == 'o' && name[2] == 'w' && name[3] == 's' && name[4] == 'e' && name[5] == '-');
}

enum standing {
    OUTSIDE,
    INSIDE,
    WAITING, // a command's process, still running the launcher's code
};

// Whether a task is in scope, leaving out its CPU, which can change at any moment.
static __always_inline enum standing standing_of(struct task_struct *task)
{
    __u32 found = marks_of_task(task);
    // An addition's hooks come after the one that unmarks a process as it ends.
    if (settings.scope == SCOPE_MARKED && !(found & (MEMBER_MARKS | (is_addition() ? MARK_ENDED : 0))))
        return OUTSIDE;
    if (found & MARK_EXCLUDED || !is_active() || is_tracer(task))
        return OUTSIDE;
    if (settings.scope == SCOPE_USER && task->real_cred->uid.val != settings.scope_user)
        return OUTSIDE;
    if (settings.scope == SCOPE_CGROUP && !is_in_chosen_cgroup(task))
        return OUTSIDE;
    return !has_wanted_name(task) ? OUTSIDE : found & MARK_WAITING ? WAITING : INSIDE;
}

static __always_inline bool in_scope(struct task_struct *task)
{
    return standing_of(task) == INSIDE && on_wanted_cpu(task) && !(task->flags & PF_KTHREAD);
}
