// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Pairs the syscalls that take mappings and descriptors with those that give them back, so that none has to be sent.
#pragma once
#include "sources/syscalls/held_descriptors.h"
#include "sources/syscalls/held_mappings.h"
#include "sources/syscalls/rules.h"
#include "stack/takers.h"

enum {
    STANDARD_ERROR = 2
};

// Takes a syscall's entry, and says whether its exit matters. Linux closes a descriptor even if it reports an error.
static __always_inline bool begin_pairing(const struct thread *thread, const struct plan *plan)
{
    const __u64 *args = thread->syscall.args;
    if (plan->pairing != PAIRING_CLOSE && plan->pairing != PAIRING_CLOSE_RANGE)
        return true;
    if (plan->pairing == PAIRING_CLOSE || !((__u32)args[2] & ~CLOSE_RANGE_UNSHARE))
        close_descriptors(thread->ids.pid, args[0], plan->pairing == PAIRING_CLOSE ? args[0] : args[1]);
    return false;
}

static __always_inline void pair_mapping(struct scratch *scratch, const struct span *span, enum pairing pairing)
{
    const __u64 *args = span->args;
    __u32 pid = span->header.pid;
    if (pairing == PAIRING_UNMAP || (pairing == PAIRING_REMAP && !(args[3] & MREMAP_DONTUNMAP)))
        cut_mappings(scratch, pid, args[0], end_of_pages(args[0], args[1]), span->start);
    if (pairing == PAIRING_UNMAP)
        return;
    __u64 end = end_of_pages(span->result, pairing == PAIRING_MAP ? args[1] : args[2]);
    cut_mappings(scratch, pid, span->result, end, -1);
    scratch->cut.rest = (struct held_mapping){{identify_taker(&span->header, 0), span->header.time}, span->result, end};
    hold_mapping(&scratch->cut.rest, pid);
}

// Says where a syscall has left descriptors in the target's memory.
static __always_inline void locate_given(struct given *given, const struct span *span, const struct plan *plan)
{
    switch (plan->pairing) {
    case PAIRING_OPEN_TWO:
        given->next = argument(span, plan->on_exit[0].subject);
        given->count = 2;
        break;
    case PAIRING_CLONE:
        given->next = span->args[2];
        given->count = 1;
        break;
    case PAIRING_CLONE3:
        given->count = !bpf_probe_read_user(&given->next, sizeof(given->next), (void *)span->args[0] + sizeof(__u64));
        break;
    case PAIRING_RECEIVE:
    case PAIRING_RECEIVE_MANY:
        given->message = span->args[1];
        given->messages = plan->pairing == PAIRING_RECEIVE ? 1 : span->result;
        break;
    }
}

static __always_inline void pair_descriptors(struct scratch *scratch, struct thread *thread, const struct plan *plan)
{
    const struct span *span = &thread->syscall;
    struct taking *taking = &scratch->given.taking;
    scratch->given = (struct given){.taking.time = span->header.time};
    if (plan->pairing != PAIRING_OPEN && plan->pairing != PAIRING_DUPLICATE) {
        locate_given(&scratch->given, span, plan);
        if (hold_given(scratch, thread)) {
            taking->stack = identify_taker(&span->header, 0);
            hold_given(scratch, thread);
        }
    } else if (plan->pairing == PAIRING_OPEN || (__u32)span->result != (__u32)span->args[0]) {
        if (plan->pairing == PAIRING_DUPLICATE && span->result <= STANDARD_ERROR)
            taking->time = 0;
        else
            taking->stack = identify_taker(&span->header, 0);
        hold_descriptor(scratch, thread, span->result);
    }
}

// Takes the exit of a syscall that has returned.
__noinline int end_pairing(struct thread *thread, const struct plan *plan, __u32 error)
{
    if (!thread || !plan)
        return 0;
    const struct span *span = &thread->syscall;
    if (plan->pairing == PAIRING_CONNECT)
        note_peer(thread->ids.pid, span->args[0], span->args[1], span->args[2]);
    if (error || plan->pairing == PAIRING_NONE || plan->pairing >= PAIRING_CONNECT)
        return 0;
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return 0;
    }
    if (plan->pairing <= PAIRING_REMAP)
        pair_mapping(scratch, span, plan->pairing);
    else
        pair_descriptors(scratch, thread, plan);
    GIVE_BACK(scratch);
    return 0;
}
