// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds what is kept for a thread, by its task's address, which stays the same when exec changes its id. Task storage
// would be the usual home, but creating and finding it can fail, and these tables fail only when they are full.
//
// A lookup in a hash is several calls. So each address has a home slot in an array, whose lookup takes no call, and the
// hash is only asked while some thread has had to go elsewhere.
#pragma once
#include "common/state.h"

struct thread_slot {
    struct thread thread;
    __u64 task; // set once the thread is in `threads`
    __u32 is_taken;
    __u32 guests_elsewhere; // the threads whose home this is, and that may not be here
};

MAP(thread_slots, ARRAY, __u32, struct thread_slot, 1, 0);

// Maps each thread's task to the index of its slot.
MAP(threads, HASH, __u64, __u32, 1, 0);

static const struct thread new_thread;

static __always_inline struct thread_slot *thread_slot(__u32 index)
{
    return bpf_map_lookup_elem(&thread_slots, &index);
}

static __always_inline struct thread *thread_at(__u32 index)
{
    struct thread_slot *slot = thread_slot(index);
    return slot ? &slot->thread : NULL;
}

static __always_inline __u32 home_of(__u64 task)
{
    __u32 low;
    // The verifier allows no arithmetic on a pointer, but takes half of one for a number.
    asm("%0 = %1" : "=w"(low) : "w"((__u32)task));
    return (__u64)(low * 0x9e3779b1) * settings.threads >> 32;
}

static __always_inline struct thread *find_thread(struct task_struct *task)
{
    __u64 key = (__u64)task;
    struct thread_slot *home = thread_slot(home_of(key));
    if (!home)
        return NULL;
    // The two fields are read in this order, since add_thread writes them in the opposite order.
    __u32 elsewhere = ONCE(home->guests_elsewhere);
    if (ONCE(home->task) == key)
        return &home->thread;
    __u32 *index = elsewhere ? bpf_map_lookup_elem(&threads, &key) : NULL;
    return index ? thread_at(*index) : NULL;
}

static __always_inline void reset_thread(struct thread *thread, __u64 address, struct ids ids)
{
    bpf_probe_read_kernel(thread, sizeof(*thread), &new_thread);
    thread->kernel_tid = READ((struct task_struct *)address, pid);
    thread->task = address;
    thread->ids = ids;
}

struct slot_search {
    __u32 home;
    __u32 found;
};

static long try_thread_slot(__u32 attempt, struct slot_search *search)
{
    __u32 index = (search->home + attempt) % settings.threads;
    struct thread_slot *slot = thread_slot(index);
    if (!slot || ONCE(slot->is_taken) || __sync_lock_test_and_set(&slot->is_taken, 1))
        return false;
    search->found = index;
    return true;
}

// The index of a slot with a new thread that nobody can find yet; -1 if there is no room.
__noinline __u32 draft_thread(__u64 address, __u32 pid, __u32 tid)
{
    struct slot_search search = {home_of(address), -1};
    bpf_loop(settings.threads, try_thread_slot, &search, 0);
    struct thread *thread = thread_at(search.found);
    if (thread)
        reset_thread(thread, address, (struct ids){pid, tid});
    return search.found;
}

// Makes a slot from draft_thread findable, or frees it if its thread has been added meanwhile.
__noinline int add_thread(__u64 address, __u32 index)
{
    struct thread_slot *slot = thread_slot(index), *home = thread_slot(home_of(address));
    if (!slot || !home)
        return 0;
    __sync_fetch_and_add(&home->guests_elsewhere, 1);
    bool is_added = !bpf_map_update_elem(&threads, &address, &index, BPF_NOEXIST);
    if (is_added)
        ONCE(slot->task) = address;
    else
        ONCE(slot->is_taken) = 0;
    if (!is_added || index == home_of(address))
        __sync_fetch_and_add(&home->guests_elsewhere, -1);
    return 0;
}

__noinline int remove_thread(__u64 address)
{
    __u32 *found = bpf_map_lookup_elem(&threads, &address), index = found ? *found : -1;
    struct thread_slot *slot = thread_slot(index), *home = thread_slot(home_of(address));
    if (!slot || !home || bpf_map_delete_elem(&threads, &address))
        return 0;
    ONCE(slot->task) = 0;
    if (index != home_of(address))
        __sync_fetch_and_add(&home->guests_elsewhere, -1);
    ONCE(slot->is_taken) = 0;
    return 0;
}

// Creates the state of the current thread. Gives the index of its slot, or -1.
__noinline __u32 begin_thread(void)
{
    __u64 address = bpf_get_current_task();
    struct ids ids = visible_ids(current);
    if (!ids.pid)
        return -1;
    __u32 *index = bpf_map_lookup_elem(&threads, &address);
    struct thread *earlier = index ? thread_at(*index) : NULL;
    // The entry can be that of an earlier task that had this address.
    if (earlier && earlier->kernel_tid != (__u32)current->pid)
        remove_thread(address);
    add_thread(address, draft_thread(address, ids.pid, ids.tid));
    index = bpf_map_lookup_elem(&threads, &address);
    if (!index)
        count_loss(LOSS_THREADS_FULL);
    return index ? *index : -1;
}

// Finds or creates the current task's state. Null if the tracer cannot see the task, or if there is no room, which
// counts as one lost event.
static __always_inline struct thread *need_thread(struct task_struct *task)
{
    struct thread *thread = find_thread(task);
    return thread && thread->kernel_tid == (__u32)task->pid ? thread : thread_at(begin_thread());
}
