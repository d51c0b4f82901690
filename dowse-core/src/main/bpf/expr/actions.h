// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The steps that only scripts have. They are in a build of their own, so that no other trace pays to create the maps
// or to verify the code.
#pragma once
#include "common/rings.h"
#include "expr/workspace.h"
#include "stack/walks.h"

#ifdef RUNS_SCRIPTS
#include "expr/whole_maps.h"

// The ids that the tracer has been told of. An id that is evicted is merely sent again.
MAP(told_ids, LRU_HASH, __u64, bool, 1, 0);

static __always_inline bool is_told(__u64 id)
{
    return bpf_map_lookup_elem(&told_ids, &id);
}

// Notes that the tracer knows an id. Call it only after the id's record has been sent, so that no use of the id can
// come before that record.
static __always_inline void note_told(__u64 id)
{
    bool told = true;
    bpf_map_update_elem(&told_ids, &id, &told, BPF_ANY);
}

static __always_inline int keep_text(struct workspace *work, __u32 flags, __u64 place, __u64 packed, enum side side)
{
    if (!work)
        return ITEM_WHOLE;
    struct text_operand operand;
    __builtin_memcpy(&operand, &packed, sizeof(operand));
    __u64 wanted = pop(work), address = pop(work), limit = at_most(operand.limit, MAX_TEXT);
    bool counted = flags & STEP_COUNTED;
    void *to = memory_at(work, place);
    bpf_probe_read_kernel(to, at_most(operand.room, sizeof(zeros)), zeros);
    long size = read_text(to, address, at_most(wanted < limit ? wanted : limit, MAX_TEXT), counted, side);
    char next = counted;
    if (size < 0)
        note_failure(work, SCRIPT_ERROR_READ);
    else if (wanted > limit && size == (long)limit && (counted || read_bytes(&next, 1, address + limit, side)) && next)
        count_script_error(SCRIPT_ERROR_CUT);
    return ITEM_WHOLE;
}

__noinline int keep_user_text(struct workspace *work, __u32 flags, __u64 place, __u64 packed)
{
    return keep_text(work, flags, place, packed, IN_USER_CODE);
}

__noinline int keep_kernel_text(struct workspace *work, __u32 flags, __u64 place, __u64 packed)
{
    return keep_text(work, flags, place, packed, IN_KERNEL);
}

__noinline long answer(__u64 time, __u64 question)
{
    // clang-format off
    switch (question) {
    case ASK_ELAPSED: return time - script.began;
    case ASK_USER:    return (__u32)bpf_get_current_uid_gid();
    case ASK_GROUP:   return bpf_get_current_uid_gid() >> 32;
    case ASK_TASK:    return bpf_get_current_task();
    case ASK_CGROUP:  return bpf_get_current_cgroup_id();
    default:          return bpf_get_prandom_u32();
    }
    // clang-format on
}

// The tracer names the address as it reads the record, when it knows what the process had there.
__noinline int identify_address(struct workspace *work)
{
    if (!work)
        return ITEM_WHOLE;
    struct symbol record = {.header = work->header, .address = pop(work)};
    record.header.type = RECORD_SYMBOL;
    record.id = mix(salt_of(current), record.address) & ~ID_SINGLE_USE;
    if (!is_told(record.id) && try_send(&record.header, sizeof(record)))
        note_told(record.id);
    push(work, record.id);
    return ITEM_WHOLE;
}

__noinline int send_action(struct workspace *work, __u64 size, __u32 action)
{
    if (work)
        send_memory(work, size, action);
    return ITEM_WHOLE;
}

static __always_inline int perform_action(struct workspace *work, const struct step *step, enum side side)
{
    switch (step->code) {
    case STEP_KEEP_TEXT:
        return (side == IN_KERNEL ? keep_kernel_text : keep_user_text)(work, step->flags, step->size, step->operand);
    case STEP_ASK:
        push(work, answer(work->header.time, step->operand));
        return ITEM_WHOLE;
    case STEP_IDENTIFY:
        return identify_address(work);
    case STEP_WANT_STACKS:
        work->wanted_stacks = step->operand;
        return ITEM_WHOLE;
    case STEP_SEND:
        return send_action(work, step->size, step->operand);
    case STEP_EXIT:
        // exit() also works before tracing is switched on, which then never happens.
        script.has_exited = true;
        shared.stopped = shared.stopped ?: bpf_ktime_get_ns();
        shared.active = false;
        work->accepted = false;
        return ITEM_WHOLE;
    case STEP_GENERATION:
        push(work, __sync_fetch_and_add(&script.generations[at_most(step->operand, SCRIPT_MAPS - 1)], pop(work)));
        return ITEM_WHOLE;
    case STEP_MAP_SEND:
    case STEP_MAP_ZERO:
        return settings.visited_maps ? visit_map(work, step->code, step->operand) : ITEM_WHOLE;
    default:
        return use_map(work, step->code, step->flags, step->size, step->operand);
    }
}

// What cannot be read or divided spoils its statement, which goes on with a zero. Any other failure ends the hit's
// actions.
static __always_inline void recover(struct workspace *work, __u32 code, int failure)
{
    if (failure == ITEM_UNREADABLE)
        pop(work);
    if (failure == ITEM_UNREADABLE || failure == ITEM_NULL) {
        note_failure(work, SCRIPT_ERROR_READ);
    } else if (failure == ITEM_DIVIDED_BY_ZERO) {
        note_failure(work, SCRIPT_ERROR_DIVISION);
    } else {
        count_script_error(SCRIPT_ERROR_ABANDONED);
        work->accepted = false;
    }
    if (code != STEP_SET_TEXT)
        push(work, 0);
}

#else

static __always_inline int perform_action(struct workspace *work, const struct step *step, enum side side)
{
    return ITEM_WHOLE;
}

static __always_inline void recover(struct workspace *work, __u32 code, int failure)
{
}

#endif
