// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The ring buffers that carry records to the tracer.
#pragma once
#include "common/state.h"

#define RING(name)                          \
    struct {                                \
        __uint(type, BPF_MAP_TYPE_RINGBUF); \
        __uint(max_entries, 4096);          \
    } name SEC(".maps")

// The event rings are separate maps, because each update of an array of maps waits for an RCU grace period.
RING(events0);
RING(events1);
RING(events2);
RING(events3);
RING(events4);
RING(events5);
RING(events6);
RING(events7);

// Forks, execs, exits and signals have their own ring, so that a flood of events does not push them out.
RING(notices);

static __always_inline void *event_ring(void)
{
    if (settings.event_rings == 1)
        return &events0;
    __u32 index = bpf_get_smp_processor_id() % settings.event_rings;
    if (index < 4)
        return index < 2 ? (index < 1 ? (void *)&events0 : &events1) : (index < 3 ? (void *)&events2 : &events3);
    return index < 6 ? (index < 5 ? (void *)&events4 : &events5) : (index < 7 ? (void *)&events6 : &events7);
}

// The reader also wakes on a timer, so it is only woken when a ring is filling up.
static __always_inline __u64 wake_flags(void *ring, __u64 threshold)
{
    if (!shared.reader_sleeps || bpf_ringbuf_query(ring, BPF_RB_AVAIL_DATA) < threshold)
        return BPF_RB_NO_WAKEUP;
    shared.reader_sleeps = 0;
    return BPF_RB_FORCE_WAKEUP;
}

enum {
    SMALL_RECORD = 256
};

static __always_inline bool try_send(struct header *record, __u64 size)
{
    void *ring = event_ring();
    record->lost = shared.lost_total;
    // It is enough that one small record in eight looks at how full the ring is.
    bool looks = size > SMALL_RECORD || !(mix(0, record->time) & 7);
    return !bpf_ringbuf_output(ring, record, size,
                               looks ? wake_flags(ring, settings.wake_threshold) : BPF_RB_NO_WAKEUP);
}

static __always_inline bool send_event(struct header *record, __u64 size)
{
    bool sent = try_send(record, size);
    if (!sent)
        count_loss(LOSS_RING_FULL);
    return sent;
}

enum {
    NOTICE_WAKE_THRESHOLD = 1 << 17
};

static __always_inline void count_lost_notice(void)
{
    __sync_fetch_and_add(&shared.lost_notices, 1);
}

static __always_inline bool send_notice(struct header *record, __u64 size, bool urgent)
{
    record->time = bpf_ktime_get_ns();
    record->lost = shared.lost_total;
    bool sent = !bpf_ringbuf_output(&notices, record, size,
                                    urgent ? BPF_RB_FORCE_WAKEUP : wake_flags(&notices, NOTICE_WAKE_THRESHOLD));
    if (!sent)
        count_lost_notice();
    return sent;
}

static __always_inline void wake_reader(void)
{
    struct header record = {.type = RECORD_WAKE};
    send_notice(&record, sizeof(record), true);
}

// A sweep stops short of filling the ring; the tracer empties it and runs the sweep again. An addition's sweep does not
// stop, since other events go on, and the ring may never be empty.
static __always_inline bool ring_is_filling(void)
{
    bool is_filling = !is_addition() && bpf_ringbuf_query(event_ring(), BPF_RB_AVAIL_DATA) >= settings.wake_threshold;
    if (is_filling)
        shared.sweep_unfinished = true;
    return is_filling;
}
