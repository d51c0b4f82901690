// Pairs calls with their returns by their frames, by the rules of the BPF programs' frames.h. The open calls are the
// process's and not a thread's, since a fiber can go on in another thread.
#pragma once
#include "reports.h"
#include "values.h"

enum {
    WAYS = 8,
    // Frames this close are on one stack: no stack is left with less room than a signal's frame takes.
    NEAR = 2048,
    MAX_SHARERS = (1 << PATCH_KEY_SHIFT) - 1,
};

static inline __u64 key_of(__u64 frame, __u32 ordinal)
{
    return frame << PATCH_KEY_SHIFT | ordinal;
}

static inline __u32 home_of(__u64 key)
{
    return hash(key) * WAYS % PATCH_CALLS;
}

static inline struct patch_call *find_call(struct patch_area *area, __u64 key)
{
    for (__u32 home = home_of(key), at = home; at < home + WAYS; at++)
        if (ONCE(area->keys[at]) == key)
            return &area->calls[at];
    return NULL;
}

static inline struct patch_call *claim_call(struct patch_area *area, __u64 key)
{
    for (__u32 home = home_of(key), at = home; at < home + WAYS; at++)
        if (!ONCE(area->keys[at]) && __sync_bool_compare_and_swap(&area->keys[at], 0, PATCH_KEY_CLAIMED))
            return &area->calls[at];
    return NULL;
}

static inline __u64 *key_place(struct patch_area *area, const struct patch_call *call)
{
    return &area->keys[call - area->calls];
}

// Whoever takes the key away reports the call: this thread, a handler that has interrupted it, or the tracer.
static inline void close_call(struct hit *hit, const struct patch_call *call, __u64 key, enum outcome outcome)
{
    struct patch_span span;
    copy_span(&span, &call->span);
    __u32 on_return = call->on_return;
    bool returned = outcome == OUTCOME_RETURNED, is_quiet = call->is_quiet, is_aside = call->is_aside;
    if (!__sync_bool_compare_and_swap(key_place(hit->area, call), key, 0))
        return;
    span.end = time_of(hit);
    bool is_wanted = returned ? evaluate(hit, &span, on_return) : !is_quiet;
    // A new thread has been given the stack of one that ended inside this call.
    if (!returned && !is_aside && span.tid != hit->tid)
        outcome = OUTCOME_THREAD_ENDED;
    if (is_wanted && span.end - span.start >= agent.min_duration)
        report(hit, &span, outcome, returned);
    else
        send_brace(hit, &span, OUTCOME_DROPPED);
}

// Ends the calls of a frame, the latest first.
static void close_frame(struct hit *hit, const struct patch_call *first, __u64 frame, enum outcome outcome)
{
    for (__u32 ordinal = first->sharers; ordinal-- > 0;) {
        const struct patch_call *call = ordinal ? find_call(hit->area, key_of(frame, ordinal)) : first;
        if (call)
            close_call(hit, call, key_of(frame, ordinal), outcome);
    }
}

// A deeper frame has been left by an exception or a longjmp, or else belongs to a fiber that may yet return. Its stack
// may be gone, so the agent does not look at it.
static inline void unwind(struct hit *hit)
{
    for (__u64 frame; (frame = hit->thread->innermost) && frame < hit->frame;) {
        struct patch_call *first = find_call(hit->area, key_of(frame, 0));
        hit->thread->innermost = first && first->outer > frame ? first->outer : 0;
        if (first && hit->frame - frame <= first->reach + NEAR)
            close_frame(hit, first, frame, OUTCOME_ABANDONED);
        else if (first)
            first->is_aside = true;
    }
}

// Ends whatever calls have the present frame: as `outcome` says, unless the frame has since become another call's.
static inline void leave_frame(struct hit *hit, enum outcome outcome)
{
    unwind(hit);
    const struct patch_call *first = find_call(hit->area, key_of(hit->frame, 0));
    if (!first)
        return;
    if (first->return_address != *(const __u64 *)hit->frame)
        outcome = OUTCOME_ABANDONED;
    // A stale frame's chain is stale too.
    if (outcome != OUTCOME_ABANDONED || hit->thread->innermost == hit->frame)
        hit->thread->innermost = first->outer;
    close_frame(hit, first, hit->frame, outcome);
}

static inline void open_call(struct hit *hit, struct patch_span *span, const struct patch_probe *probe)
{
    struct patch_area *area = hit->area;
    struct patch_call *first = find_call(area, key_of(hit->frame, 0));
    __u32 ordinal = first ? first->sharers : 0;
    __u64 key = key_of(hit->frame, ordinal), innermost = hit->thread->innermost;
    struct patch_call *call = ordinal < MAX_SHARERS ? claim_call(area, key) : NULL;
    if (!call) {
        count_loss(hit, LOSS_CALLS_FULL);
        return;
    }
    const struct patch_call *outer = first || !innermost ? NULL : find_call(area, key_of(innermost, 0));
    call->return_address = *(const __u64 *)hit->frame;
    call->outer = outer ? innermost : 0;
    call->reach = outer && innermost - hit->frame <= NEAR ? outer->reach + (innermost - hit->frame) : 0;
    call->on_return = probe->on_return;
    call->sharers = 1;
    call->is_aside = false;
    call->is_quiet = probe->flags & PROBE_QUIET;
    copy_span(&call->span, span);
    // What the agent has done so far is not the call's time.
    call->span.start = call->span.end = now();
    send_brace(hit, &call->span, OUTCOME_ENTERED);
    __atomic_store_n(key_place(area, call), key, __ATOMIC_RELEASE);
    if (first)
        first->sharers++;
    ONCE(hit->thread->innermost) = hit->frame;
}
