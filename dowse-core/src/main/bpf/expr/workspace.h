// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Where a probe's program keeps its state and builds its record.
#pragma once
#include "common/scratch.h"

struct call_key {
    __u64 frame;
    __u64 goroutine;
    __u32 tgid;    // the process and not the thread: a fiber can go on in another thread
    __u32 ordinal; // the index among calls that share a frame, through tail calls or several probes on one function
};

// Loops keep their state here and not on the stack, where the verifier would try to follow every value it takes.
struct workspace {
    __u32 taken;
    __u32 index;

    // The hit.
    struct header header;
    __u64 goroutine;
    __u64 frame;
    __u64 instruction;
    __u64 return_address;
    __u64 innermost;
    __u64 cost;
    __u32 tgid;
    __u32 next_probe;
    __u32 probes_left; // the probes still to run at a site in the kernel
    bool is_passing;
    bool inside; // the thread is in scope
    bool has_result;
    bool repeats; // the function has jumped back to its entry
    bool at_trampoline;

    // The frame that is being closed.
    struct call_key closing;
    __u32 outcome;

    // The evaluator.
    __u64 inputs[INPUTS];
    __u64 stack[STACK_SLOTS];
    __u32 depth;
    __u32 at;
    __u32 group_start;
    bool accepted;
    bool is_tentative; // a routine that cannot decide will be run again, and clears this flag
    bool reads_excerpts;
    __u64 lacked; // an address that has no excerpt yet
    __u64 texts[2][COMPARED_TEXT / 8 + 1];
    __u8 group[GROUP_DATA];

    // A script.
    __u8 wanted_stacks;
    bool is_all_sent;
    __u32 filled; // the bytes used so far in a record of map entries
    struct visit_operand visit;
    __u32 listed;   // the number of keys that a visit has come to
    __u32 key_list; // one more than the index of the list that the hit has taken; 0 if it has none
    __u32 turns;
    __u32 loop;        // the place in the text of the loop that turned last
    __u64 loop_time;   // how long the loops have run
    __u64 last_turned; // when that was last brought up to date

    struct span span;
    __u8 data[(IS_SCRIPT ? SCRIPT_MEMORY : VALUE_DATA) + sizeof(struct item) + MAX_TEXT + 8];
};

POOL(workspaces, struct workspace)

// Takes a workspace; null if all are taken, which counts as one lost event.
static __always_inline struct workspace *take_workspace(void)
{
    struct workspace *work = take_from_workspaces();
    if (!work)
        count_loss(LOSS_BUSY);
    return work;
}

// A global function's argument is plain memory to the verifier, which on 6.1 cannot be a map's key or value.
static __always_inline struct workspace *as_map_value(struct workspace *work)
{
    if (!work)
        return NULL;
    __u32 index = work->index;
    return bpf_map_lookup_elem(&workspaces, &index);
}

// A probe in user code can sleep, and reads only the target's memory. A probe in the kernel cannot sleep, and reads
// kernel memory too.
enum side {
    IN_USER_CODE,
    IN_KERNEL,
};

// A script reads kernel memory from any probe: it has curtask, and its own memory.
static __always_inline bool reads_kernel_at(__u64 address, enum side side)
{
    return (IS_SCRIPT || side == IN_KERNEL) && (long)address < 0;
}

static __always_inline bool read_bytes(void *to, __u64 size, __u64 address, enum side side)
{
    if (reads_kernel_at(address, side))
        return !bpf_probe_read_kernel(to, size, (void *)address);
    return side == IN_USER_CODE ? read_user(to, size, address) : !bpf_probe_read_user(to, size, (void *)address);
}

// Reads a text, and gives its length or a negative number. The string helper does not fault pages in, and a text lies
// on at most two pages.
static __always_inline long read_text(void *to, __u64 address, __u64 length, bool counted, enum side side)
{
    if (counted)
        return read_bytes(to, length, address, side) ? (long)length : -1;
    if (reads_kernel_at(address, side))
        return bpf_probe_read_kernel_str(to, length + 1, (void *)address) - 1;
    long size = bpf_probe_read_user_str(to, length + 1, (void *)address);
    if (side == IN_USER_CODE && size < 0 && read_user(to, 1, address)) {
        size = bpf_probe_read_user_str(to, length + 1, (void *)address);
        if (size < 0 && read_user(to, 1, (address | ((1 << PAGE_SHIFT) - 1)) + 1))
            size = bpf_probe_read_user_str(to, length + 1, (void *)address);
    }
    return size - 1;
}

static __always_inline void push(struct workspace *work, __u64 value)
{
    work->stack[work->depth++ % STACK_SLOTS] = value;
}

static __always_inline __u64 pop(struct workspace *work)
{
    return work->stack[--work->depth % STACK_SLOTS];
}

// The address of a place in a script's memory.
static __always_inline void *memory_at(struct workspace *work, __u64 place)
{
    return work->data + (place & (SCRIPT_MEMORY - sizeof(__u64)));
}

// The same for a place that need not be that of a word.
static __always_inline void *bytes_at(struct workspace *work, __u64 place)
{
    return work->data + (place & (SCRIPT_MEMORY - 1));
}

static __always_inline struct span *begin_span(struct workspace *work, __u32 probe, __u8 type)
{
    struct span *span = &work->span;
    __builtin_memset(span, 0, sizeof(*span));
    span->header = work->header;
    span->header.type = type;
    span->start = work->header.time;
    span->id = settings.first_probe + probe;
    return span;
}
