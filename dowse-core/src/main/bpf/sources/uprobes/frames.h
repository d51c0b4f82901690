// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Pairs calls with their returns. A call is known by its frame (see frame_on_entry), which is the same at
// its entry and at each exit, its tail calls' included. Each thread or goroutine chains its frames, innermost first.
#pragma once
#include "expr/evaluator.h"
#include "expr/script_stacks.h"
#include "sources/uprobes/blocks.h"
#include "sources/uprobes/calls.h"
#include "sources/uprobes/tls.h"
#include "stack/stacks.h"

MAP(probes, ARRAY, __u32, struct probe, 1, 0);

enum {
    // Frames this close are on one stack: no stack is left with less room than a signal's frame takes.
    NEAR = 2048,
    REACH_UNIT = 256,
    MAX_REACH = 65535,
    MAX_SHARERS = 65535,
    MAX_UNWOUND = 1 << 20,
};

static __always_inline struct call_key key_of(const struct workspace *work, __u64 frame, __u32 ordinal)
{
    return (struct call_key){frame, work->goroutine, work->tgid, ordinal};
}

static __always_inline struct span *first_call(const struct workspace *work, __u64 frame)
{
    struct call_key key = key_of(work, frame, 0);
    return find_call(&key);
}

// Sends the stack of the span in the workspace, and gives the span its key. With an `entry`, the call is returning, and
// gets the stack that it began with. False if its event is to be dropped.
__noinline int stack_call(struct workspace *work, __u64 entry, __u32 flags)
{
    if (!work)
        return false;
    struct span *span = &work->span;
    span->result = bpf_ktime_get_ns();
    struct stack_buffer *buffer =
        begin_stack(current, (struct ids){span->header.pid, span->header.tid}, span->result, settings.user_stacks);
    if (!buffer)
        return false;
    buffer->record.flags |= flags;
    buffer->record.probe = span->id + 1;
    span->flags |= flags & STACK_DEFERRED ? SPAN_STACKED : 0;
    if (entry && work->at_trampoline) {
        buffer->record.callee = entry;
    } else {
        buffer->record.registers[INPUT_IP] = entry ?: work->instruction;
    }
    return send_stack(buffer);
}

// A call that may be filtered out as it ends pays for a stack only then.
static __always_inline bool is_stacked_late(const struct span *span)
{
    return span->flags & SPAN_QUIET || settings.min_duration;
}

__noinline int report_call(struct workspace *work, __u32 outcome)
{
    if (work)
        report_span(&work->span, outcome, sizeof(work->data));
    return 0;
}

// What is left to do for a call, once begin_closing has returned.
enum {
    NEEDS_STACK = 1,
    HAS_PLAINTEXT = 2, // times the role of its probe
};

// Ends the next call that is being closed, or says what is left to do for it.
__noinline int begin_closing(struct workspace *work)
{
    if (!work)
        return false;
    work->closing.ordinal--;
    struct call_key key = work->closing;
    struct span *open = find_call(&key), *span = &work->span;
    if (!open)
        return false;
    copy_call(span, open);
    // The call is removed before its record is sent, so that it cannot be announced as pending afterwards.
    if (!remove_call(&key))
        return false;

    __u64 duration = work->header.time - span->start;
    // What other threads spent on probes within a fiber's call is not known.
    __u64 cost = span->header.tid == work->header.tid ? work->cost - call_of(span)->cost : shared.probe_costs[0];
    call_of(span)->cost = cost < duration ? cost : duration;
    span->header.time = work->header.time;
    work->inputs[INPUT_DURATION] = duration;
    if (span->header.type == RECORD_RETURN) {
        span->header = work->header;
        span->header.type = RECORD_RETURN;
    }
    __u32 id = span->id - settings.first_probe;
    struct probe *probe = bpf_map_lookup_elem(&probes, &id);
    bool returned = work->outcome == OUTCOME_RETURNED;
    if (IS_SCRIPT)
        return probe && returned && begin_acting(work, probe->on_return, IN_USER_CODE);
    bool wanted = !returned || (probe && evaluate(work, probe->on_return, IN_USER_CODE));
    if (!IS_SCRIPT && settings.finds_leaks) {
        if (returned && probe)
            end_allocation(work, probe->block_role);
        return false;
    }
    if (READS_TLS && probe && probe->tls_role) {
        if (!returned)
            report_dropped(span);
        return returned ? probe->tls_role * HAS_PLAINTEXT : 0;
    }
    if (events_have_stacks() && wanted && returned && is_stacked_late(span) && is_wanted(span, 0))
        return NEEDS_STACK;
    if (wanted)
        report_span(span, work->outcome, sizeof(work->data));
    else
        report_dropped(span);
    return false;
}

__noinline int drop_call(struct workspace *work)
{
    if (work)
        report_dropped(&work->span);
    return 0;
}

// Stacks and plaintext are taken from here, and not from further in, which leaves room for their nested functions.
static __always_inline void close_call(struct workspace *work)
{
    __u32 rest = begin_closing(work);
    if (READS_TLS && rest >= HAS_PLAINTEXT)
        end_tls_call(work, rest / HAS_PLAINTEXT);
    if (rest != NEEDS_STACK || !settings.stack_buffers)
        return;
    if (IS_SCRIPT)
        resume_with_user_stack(work, FROM_EXIT);
    else if (stack_call(work, work->span.result, 0))
        report_call(work, OUTCOME_RETURNED);
    else
        drop_call(work);
}

// Arranges for the calls of a frame to be ended, the latest first, by the calls of close_call that follow.
static __always_inline void close_frame(struct workspace *work, struct span *first, enum outcome outcome)
{
    work->closing = key_of(work, call_of(first)->frame, call_of(first)->sharers);
    work->outcome = outcome;
    work->innermost = call_of(first)->outer;
}

// Ends or sets aside the innermost open frame. False when no frame is left below the present one.
__noinline int unwind_frame(struct workspace *work)
{
    if (!work || !work->innermost || work->innermost >= work->frame)
        return false;
    struct span *first = first_call(work, work->innermost);
    if (!first) {
        work->innermost = 0;
        return false;
    }
    // A deeper frame has been left by an exception or a longjmp, or else belongs to a fiber that may yet return.
    struct call *call = call_of(first);

    bool is_dead = work->goroutine || work->frame - call->frame <= (__u64)call->reach * REACH_UNIT + NEAR ||
                   (!settings.uses_trampoline && !frame_returns_to(call->frame, call->return_address));
    if (is_dead) {
        close_frame(work, first, OUTCOME_ABANDONED);
    } else {
        first->flags |= SPAN_ASIDE;
        work->innermost = call->outer;
    }
    return true;
}

// One loop both closes calls and unwinds frames, since the verifier allows only eight nested functions.
static long next_closing(__u32 index, struct workspace **context)
{
    struct workspace *work = *context;
    if (!work->closing.ordinal)
        return !unwind_frame(work);
    close_call(work);
    return false;
}

static __always_inline void unwind(struct workspace *work)
{
    struct workspace *context = work;
    if (work->closing.ordinal || (work->innermost && work->innermost < work->frame))
        bpf_loop(MAX_UNWOUND, next_closing, &context, 0);
}

// Ends whatever calls have the present frame: as `outcome` says, unless the frame has since become another call's.
__noinline int leave_frame(struct workspace *work, __u32 outcome)
{
    if (!work)
        return 0;
    work->closing.ordinal = 0;
    unwind(work);
    struct span *first = first_call(work, work->frame);
    if (!first)
        return 0;
    __u64 innermost = work->innermost;
    bool is_same = settings.uses_trampoline || call_of(first)->return_address == work->return_address;
    close_frame(work, first, is_same ? outcome : OUTCOME_ABANDONED);
    // A stale frame's chain is stale too.
    if ((!is_same || outcome == OUTCOME_ABANDONED) && innermost != work->frame)
        work->innermost = innermost;
    // Most frames have one call, which then needs no loop.
    close_call(work);
    unwind(work);
    return 0;
}

// False if leave_frame would find nothing to end.
static __always_inline bool may_have_calls(const struct workspace *work)
{
    struct call_key key = key_of(work, work->frame, 0);
    return (work->innermost && work->innermost < work->frame) || may_be_open(&key);
}

// Keeps the span that is in the workspace as an open call.
__noinline int open_call(struct workspace *work)
{
    if (!(work = as_map_value(work)))
        return 0;
    struct call *call = call_of(&work->span);
    struct span *first = first_call(work, work->frame);
    struct span *outer = first || !work->innermost ? NULL : first_call(work, work->innermost);
    if (outer && work->innermost - work->frame <= NEAR)
        call->reach = at_most(call_of(outer)->reach + (work->innermost - work->frame) / REACH_UNIT + 1, MAX_REACH);
    call->outer = outer ? work->innermost : 0;
    call->sharers = 1;

    struct call_key key = key_of(work, work->frame, first ? call_of(first)->sharers : 0);
    // What the probe has done so far is not the call's time.
    if (first || settings.evaluates || settings.nests || events_have_stacks())
        work->span.header.time = work->span.start = bpf_ktime_get_ns();
    if (settings.nests && work->span.header.type == RECORD_CALL) {
        work->span.outcome = OUTCOME_ENTERED;
        try_send(&work->span.header, sizeof(work->span) + at_most(work->span.data_size, VALUE_DATA));
    }
    if (key.ordinal == MAX_SHARERS || !add_call(&key, &work->span)) {
        count_loss(LOSS_CALLS_FULL);
        report_dropped(&work->span);
        return 0;
    }
    if (first)
        call_of(first)->sharers++;
    work->innermost = work->frame;
    return 0;
}
