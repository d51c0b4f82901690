// Counts spans in the summary's cells, and sends them through the ring. A signal's handler can come between any two
// instructions here and do the same, or never come back, so nothing is locked and nothing waits.
#pragma once
#include "hit.h"

enum {
    CELL_PLACES = 64,
    SLOT_ATTEMPTS = 4,
};

static inline void raise_to(__u64 *bound, __u64 value)
{
    for (__u64 was; value > (was = ONCE(*bound));)
        __sync_val_compare_and_swap(bound, was, value);
}

static inline struct patch_cell *find_cell(struct patch_area *area, __u64 key)
{
    for (__u32 i = 0, home = hash(key); i < CELL_PLACES; i++) {
        struct patch_cell *cell = &area->cells[(home + i) & agent.cell_mask];
        __u64 found = ONCE(cell->key) ?: __sync_val_compare_and_swap(&cell->key, 0, key);
        if (!found || found == key)
            return cell;
    }
    return NULL;
}

static inline void summarise(const struct hit *hit, const struct patch_span *span, bool is_timed)
{
    __u64 duration = is_timed ? span->end - span->start : 0;
    __u64 shift = 63 - __builtin_clzll(duration >> BUCKET_BITS | 1);
    __u64 bucket = is_timed ? (shift << BUCKET_BITS) + (duration >> shift) : BUCKET_UNTIMED;
    __u64 owner = agent.by_thread ? span->tid : (hit->thread - hit->area->threads) % LANES;
    __u64 key = owner << PATCH_CELL_OWNER_SHIFT | (span->id + 1ul) << PATCH_CELL_PROBE_SHIFT | bucket;
    struct patch_cell *cell = find_cell(hit->area, key);
    if (!cell) {
        count_loss(hit, LOSS_SUMMARY_FULL);
        return;
    }
    raise_to(&cell->inverted_min, ~duration);
    raise_to(&cell->max, duration);
    __sync_fetch_and_add(&cell->total, duration);
    __sync_fetch_and_add(&cell->count, 1);
}

// A slot can still be held from the ring's last lap, by a writer that has stalled. The next one is taken then.
static bool try_send(struct patch_area *area, const struct patch_span *span)
{
    for (int attempt = 0; attempt < SLOT_ATTEMPTS;) {
        __u64 tail = __atomic_load_n(&area->tail, __ATOMIC_ACQUIRE), head = ONCE(area->head);
        if (head - tail > agent.ring_mask)
            return false;
        if (!__sync_bool_compare_and_swap(&area->head, head, head + 1))
            continue;
        struct patch_slot *slot = (void *)((char *)(area + 1) + (head & agent.ring_mask) * agent.slot_size);
        if (__sync_bool_compare_and_swap(&slot->state, PATCH_SLOT_EMPTY, PATCH_SLOT_WRITING)) {
            copy_span(&slot->span, span);
            __atomic_store_n(&slot->state, PATCH_SLOT_READY, __ATOMIC_RELEASE);
            return true;
        }
        attempt++;
    }
    return false;
}

// Only nesting needs to know that a call has begun, or has ended and been filtered out.
static inline void send_brace(const struct hit *hit, struct patch_span *span, enum outcome outcome)
{
    span->outcome = outcome;
    if (agent.nests)
        try_send(hit->area, span);
}

static inline void report(const struct hit *hit, struct patch_span *span, enum outcome outcome, bool is_timed)
{
    span->outcome = outcome;
    if (agent.summarises)
        summarise(hit, span, is_timed);
    if (agent.sends_events && !try_send(hit->area, span))
        count_loss(hit, LOSS_RING_FULL);
}
