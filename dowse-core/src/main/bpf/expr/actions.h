// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The steps that only scripts have. They are in a build of their own, so that no other trace pays to create the maps
// or to verify the code.
#pragma once
#include "common/rings.h"
#include "expr/workspace.h"
#include "stack/walks.h"

#ifdef RUNS_SCRIPTS
#include "expr/script_texts.h"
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

__noinline long answer(__u64 time, __u64 question)
{
    // clang-format off
    switch (question) {
    case ASK_ELAPSED:     return time - script.began;
    case ASK_USER:        return (__u32)bpf_get_current_uid_gid();
    case ASK_GROUP:       return bpf_get_current_uid_gid() >> 32;
    case ASK_TASK:        return bpf_get_current_task();
    case ASK_CGROUP:      return bpf_get_current_cgroup_id();
    case ASK_BOOT_TIME:   return bpf_ktime_get_boot_ns();
    case ASK_ATOMIC_TIME: return bpf_ktime_get_tai_ns();
    case ASK_WALL_TIME:   return time + script.wall_offset;
    case ASK_JIFFIES:     return bpf_jiffies64();
    case ASK_NODE:        return bpf_get_numa_node_id();
    case ASK_GLOBAL_IDS:  return bpf_get_current_pid_tgid();
    case ASK_PID_LEVEL:   return shared.namespace_level;
    default:              return bpf_get_prandom_u32();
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

// exit() also works before tracing is switched on, which then never happens.
static __always_inline void end_script(struct workspace *work, __u32 status)
{
    script.exit_status = script.exit_status ?: status;
    script.has_exited = true;
    shared.stopped = shared.stopped ?: bpf_ktime_get_ns();
    shared.active = false;
    work->accepted = false;
}

// A loop that has once kept a thread, or an interrupt, for this long would do so at each hit.
static __always_inline void end_at_loop(struct workspace *work)
{
    script.endless_loop = script.endless_loop ?: work->loop;
    end_script(work, 1);
}

__noinline int time_loops(struct workspace *work)
{
    if (!work)
        return ITEM_WHOLE;
    __u64 now = bpf_ktime_get_ns(), slice = now - work->last_turned;
    work->loop_time = work->turns == LOOP_TURNS ? 0 : work->loop_time + (slice < LOOP_SLICE ? slice : LOOP_SLICE);
    work->last_turned = now;
    if (work->loop_time > LOOP_TIME)
        end_at_loop(work);
    return ITEM_WHOLE;
}

// Call this after a routine, with the number of rounds that the evaluator has taken.
static __always_inline void end_acting(struct workspace *work, long rounds)
{
    if (rounds == MOST_ROUNDS)
        end_at_loop(work);
    give_back_key_list(work);
}

static __always_inline int perform_action(struct workspace *work, const struct step *step, enum side side)
{
    __u64 wanted;
    switch (step->code) {
    case STEP_REPEAT:
        work->at = step->target;
        work->loop = step->operand;
        return ++work->turns % LOOP_TURNS ? ITEM_WHOLE : time_loops(work);
    case STEP_KEEP_TEXT:
        wanted = pop(work);
        (side == IN_KERNEL ? keep_kernel_text : keep_user_text)(work, pop(work), wanted, step->size << 8 | step->flags,
                                                                step->operand);
        return ITEM_WHOLE;
    case STEP_ASK:
        push(work, answer(work->header.time, step->operand));
        return ITEM_WHOLE;
    case STEP_IDENTIFY:
        return identify_address(work);
    case STEP_WANT_STACKS:
        work->wanted_stacks = step->operand;
        return ITEM_WHOLE;
    case STEP_SEND:
        return send_action(work, step->flags & STEP_APPENDS ? *(__u64 *)memory_at(work, SCRIPT_CURSOR) : step->size,
                           step->operand);
    case STEP_EXIT:
        end_script(work, pop(work));
        return ITEM_WHOLE;
    case STEP_GENERATION:
        push(work, __sync_fetch_and_add(&script.generations[at_most(step->operand, SCRIPT_MAPS - 1)], pop(work)));
        return ITEM_WHOLE;
    case STEP_LISTED_KEY:
        return settings.key_lists ? fetch_listed_key(work, step->size, step->operand) : ITEM_WHOLE;
    case STEP_MAP_SEND:
    case STEP_MAP_ZERO:
    case STEP_MAP_LIST:
        return settings.visited_tables ? visit_map(work, step->code, step->size, step->operand) : ITEM_WHOLE;
    default:
        return use_map(work, step->code, step->flags, step->size, step->operand);
    }
}

// What cannot be read or divided spoils its statement, which goes on with a zero. Any other failure ends the hit's
// actions.
static __always_inline void recover(struct workspace *work, int failure)
{
    if (failure == ITEM_UNREADABLE) {
        pop(work);
        note_failure(work, SCRIPT_ERROR_READ);
    } else if (failure == ITEM_DIVIDED_BY_ZERO) {
        note_failure(work, SCRIPT_ERROR_DIVISION);
    } else {
        count_script_error(SCRIPT_ERROR_ABANDONED);
        work->accepted = false;
    }
    push(work, 0);
}

#else

static __always_inline void end_acting(struct workspace *work, long rounds)
{
}

static __always_inline int perform_action(struct workspace *work, const struct step *step, enum side side)
{
    return ITEM_WHOLE;
}

static __always_inline void recover(struct workspace *work, int failure)
{
}

#endif
