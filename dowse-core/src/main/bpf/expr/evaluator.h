// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Runs the routines that the tracer compiles from users' expressions and DWARF locations. The verifier sees only this
// one loop, whatever they hold. The tracer keeps them within the limits; the masks and bounds here only prove that to
// the verifier.
#pragma once
#include "common/spans.h"
#include "expr/actions.h"
#include "expr/excerpts.h"
#include "expr/plain_steps.h"
#include "expr/translation.h"
#include "expr/workspace.h"

MAP(steps, ARRAY, __u32, struct step, 1, 0);

struct arrival {
    __u64 registers[INPUT_IP];
};

// Optimised code often describes a parameter only as "what this register held on entry". No entry is ever removed: the
// next call to have that frame replaces it.
MAP(arrivals, LRU_HASH, struct call_key, struct arrival, 1, 0);

// Numbers the values that a summary is divided by, from 1.
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(key_size, GROUP_DATA);
    __uint(value_size, sizeof(__u32));
    __uint(max_entries, 1);
} groups SEC(".maps");

enum {
    PLAIN_STEPS = 6, // how many plain steps run in a row; the program holds their code that many times
};

static __always_inline struct item *item_at(struct workspace *work, __u64 offset)
{
    return (struct item *)(work->data + at_most(offset, VALUE_DATA));
}

static __always_inline void end_item(struct workspace *work, struct item *item, __u32 size, enum item_status status)
{
    item->size = size;
    item->status = status;
    work->span.data_size += sizeof(*item) + size;
}

static __always_inline void emit_number(struct workspace *work, __u64 number, enum item_status status)
{
    struct item *item = item_at(work, work->span.data_size);
    *(__u64 *)(item + 1) = number;
    end_item(work, item, sizeof(number), status);
}

// These functions give the status of a failure, with any address on the stack, or else ITEM_WHOLE.
static __always_inline int take_text(struct workspace *work, __u32 code, __u32 flags, __u64 limit, enum side side)
{
    if (!work)
        return ITEM_WHOLE;
    __u64 wanted = pop(work), address = within_reach(work, pop(work), side);
    bool counted = flags & STEP_COUNTED;
    if ((long)wanted < 0)
        return ITEM_NEGATIVE_LENGTH;
    if (!address && (wanted || !counted))
        return ITEM_NULL;
    __u64 length = wanted < limit ? wanted : limit;
    long size;
    if (code == STEP_SET_TEXT) {
        size =
            read_text(work->texts[flags & STEP_SECOND ? 1 : 0], address, at_most(length, COMPARED_TEXT), counted, side);
    } else {
        // One byte more shows whether a string goes on.
        struct item *item = item_at(work, work->span.data_size);
        size =
            read_text(item + 1, address, at_most(length + (!counted && wanted > limit), MAX_TEXT + 1), counted, side);
        bool cut = counted ? wanted > limit : size > (long)limit;
        if (size >= 0)
            end_item(work, item, cut ? limit : size, cut ? ITEM_CUT : ITEM_WHOLE);
    }
    if (size >= 0)
        return ITEM_WHOLE;
    push(work, address);
    return ITEM_UNREADABLE;
}

// Whatever reads memory comes in two copies, for user probes and for kernel hooks, since the verifier must find no way
// to sleep in a kernel hook.
__noinline int take_user_text(struct workspace *work, __u32 code, __u32 flags, __u64 limit)
{
    return take_text(work, code, flags, limit, IN_USER_CODE);
}

__noinline int take_kernel_text(struct workspace *work, __u32 code, __u32 flags, __u64 limit)
{
    return take_text(work, code, flags, limit, IN_KERNEL);
}

// Compares the two texts as strncmp does. Both are padded with NULs.
__noinline int compare_texts(struct workspace *work, __u64 length)
{
    if (!work)
        return ITEM_WHOLE;
    for (__u64 word = 0; word < COMPARED_TEXT / 8 && word * 8 < length; word++) {
        __u64 left = length - word * 8, unwanted = left < 8 ? 64 - left * 8 : 0;
        __u64 first = __builtin_bswap64(work->texts[0][word]) >> unwanted;
        __u64 second = __builtin_bswap64(work->texts[1][word]) >> unwanted;
        if (first != second) {
            push(work, first < second ? -1 : 1);
            return ITEM_WHOLE;
        }
    }
    push(work, 0);
    return length > COMPARED_TEXT && work->texts[0][COMPARED_TEXT / 8 - 1] >> 56 ? ITEM_TOO_LONG : ITEM_WHOLE;
}

__noinline int divide(struct workspace *work, __u32 code, __u64 right)
{
    if (!work)
        return ITEM_WHOLE;
    __u64 left = pop(work);
    if (!right)
        return ITEM_DIVIDED_BY_ZERO;
    // BPF divides only unsigned numbers.
    bool is_signed = code == STEP_DIVIDE_SIGNED || code == STEP_REMAINDER_SIGNED;
    __u64 left_sign = is_signed ? (long)left >> 63 : 0, right_sign = is_signed ? (long)right >> 63 : 0;
    __u64 left_size = (left ^ left_sign) - left_sign, right_size = (right ^ right_sign) - right_sign;
    if (code == STEP_DIVIDE || code == STEP_DIVIDE_SIGNED)
        push(work, (left_size / right_size ^ left_sign ^ right_sign) - (left_sign ^ right_sign));
    else
        push(work, (left_size % right_size ^ left_sign) - left_sign);
    return ITEM_WHOLE;
}

// Takes the group's items out of the record again, and leaves their number.
__noinline int end_group(struct workspace *work)
{
    if (!(work = as_map_value(work)))
        return ITEM_WHOLE;
    __builtin_memset(work->group, 0, sizeof(work->group));
    bpf_probe_read_kernel(work->group, at_most(work->span.data_size - work->group_start, GROUP_DATA),
                          item_at(work, work->group_start));
    work->span.data_size = work->group_start;
    __u32 *known = bpf_map_lookup_elem(&groups, work->group);
    if (!known) {
        __u32 number = __sync_fetch_and_add(&shared.groups, 1) + 1;
        bpf_map_update_elem(&groups, work->group, &number, BPF_NOEXIST);
        known = bpf_map_lookup_elem(&groups, work->group);
    }
    call_of(&work->span)->group = known ? *known : 0;
    return ITEM_WHOLE;
}

__noinline int take_arrived(struct workspace *work, __u64 index)
{
    if (!work)
        return ITEM_WHOLE;
    struct call_key key = {.frame = pop(work), .tgid = work->tgid};
    struct arrival *arrival = bpf_map_lookup_elem(&arrivals, &key);
    if (!arrival)
        return ITEM_NO_ARRIVAL;
    push(work, arrival->registers[index % INPUT_IP]);
    return ITEM_WHOLE;
}

static __always_inline int perform(struct workspace *work, const struct step *step, enum side side)
{
    __u64 *text = work->texts[step->flags & STEP_SECOND ? 1 : 0];
    struct item *item;
    __u64 number = 0, address;
    switch (step->code) {
    case STEP_INPUT: // an input that is available is handled as a plain step
        push(work, 0);
        return ITEM_NO_RESULT;
    case STEP_SAVED:
        item = item_at(work, step->operand);
        push(work, *(__u64 *)(item + 1));
        return item->status;
    case STEP_ARRIVED:
        return take_arrived(work, step->operand);
    case STEP_IS_ON:
        push(work, is_on(step->operand));
        return ITEM_WHOLE;
    case STEP_LOAD:
        address = within_reach(work, pop(work), side);
        bool readable = read_bytes(&number, at_most(step->size, sizeof(number)), address, side);
        push(work, readable ? number : address);
        return readable ? ITEM_WHOLE : ITEM_UNREADABLE;
    case STEP_REQUIRE:
        work->accepted = pop(work);
        return ITEM_WHOLE;
    case STEP_EMIT:
        emit_number(work, pop(work), ITEM_WHOLE);
        return ITEM_WHOLE;
    case STEP_EMIT_TEXT:
    case STEP_SET_TEXT:
        return (side == IN_KERNEL ? take_kernel_text : take_user_text)(work, step->code, step->flags, step->operand);
    case STEP_EMIT_COMM:
        item = item_at(work, work->span.data_size);
        end_item(work, item, bpf_probe_read_kernel_str(item + 1, COMM_SIZE, work->header.comm) - 1, ITEM_WHOLE);
        return ITEM_WHOLE;
    case STEP_BEGIN_GROUP:
        work->group_start = work->span.data_size;
        return ITEM_WHOLE;
    case STEP_END_GROUP:
        return end_group(work);
    case STEP_CLEAR_TEXTS:
        __builtin_memset(work->texts, 0, sizeof(work->texts));
        return ITEM_WHOLE;
    case STEP_SET_COMM:
        bpf_probe_read_kernel_str(text, COMM_SIZE, work->header.comm);
        return ITEM_WHOLE;
    case STEP_SET_WORD:
        text[step->size % (COMPARED_TEXT / 8)] = step->operand;
        return ITEM_WHOLE;
    case STEP_COMPARE_TEXTS:
        return compare_texts(work, step->operand);
    default:
        return divide(work, step->code, second_number(work, step));
    }
}

// Fetches the next step; null at the routine's end.
static __always_inline const struct step *next_step(struct workspace *work)
{
    __u32 at = work->at++;
    const struct step *step = bpf_map_lookup_elem(&steps, &at);
    return step && step->code != STEP_END ? step : NULL;
}

// Runs a few plain steps and one other step. False once the routine has ended.
static __always_inline bool take_steps(struct workspace *work, enum side side)
{
    if (!work)
        return false;
    const struct step *step;
    // 6.1 refuses a loop that the compiler has laid out to fall through to its start.
#pragma unroll
    for (int plain = 1; plain <= PLAIN_STEPS; plain++) {
        if (!(step = next_step(work)))
            return false;
        if (!perform_plain(work, step))
            break;
        if (plain == PLAIN_STEPS)
            return true;
    }
    int failure = IS_SCRIPT && step->code >= STEP_FETCH ? perform_action(work, step, side) : perform(work, step, side);
    if (IS_SCRIPT && failure) {
        recover(work, failure);
    } else if (failure && step->target) {
        if (!(step->flags & STEP_LENIENT))
            emit_number(work, failure == ITEM_UNREADABLE ? pop(work) : 0, failure);
        work->depth = 0;
        work->at = step->target;
    } else if (failure) {
        if (!work->is_tentative)
            __sync_fetch_and_add(&shared.undecided, 1);
        work->accepted = work->is_tentative = false;
    }
    return work->accepted && !ends_translated(work);
}

__noinline int take_user_steps(struct workspace *work)
{
    return take_steps(work, IN_USER_CODE);
}

__noinline int take_kernel_steps(struct workspace *work)
{
    return take_steps(work, IN_KERNEL);
}

static long more_user_steps(__u32 index, struct workspace **context)
{
    return !take_user_steps(*context);
}

static long more_kernel_steps(__u32 index, struct workspace **context)
{
    return !take_kernel_steps(*context);
}

// Adds items to the span in the workspace. False if the routine rejects the event.
static __always_inline bool evaluate(struct workspace *work, __u32 routine, enum side side)
{
    if (!settings.evaluates || !routine)
        return true;
    work->at = routine;
    work->depth = 0;
    work->accepted = true;
    struct workspace *context = work;
    if (!ends_translated(work))
        end_acting(work, bpf_loop(IS_SCRIPT ? MOST_ROUNDS : MAX_STEPS,
                                  side == IN_KERNEL ? more_kernel_steps : more_user_steps, &context, 0));
    return work->accepted;
}
