// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The time that a goroutine spends without a thread, in the calls that a trace stays inside. The kernel sees nothing of
// it, since the thread goes on with other work. Go's runtime.casgstatus is told of each change.
#pragma once
#include "common/goroutine_ids.h"
#include "sources/uprobes/inside.h"
#include "stack/stacks.h"

enum goroutine_status {
    GO_RUNNABLE = 1,
    GO_RUNNING = 2,
    GO_WAITING = 4,
};

// Sends a parked goroutine's stack, from the registers that the goroutine has saved, since its thread is on another
// stack by now.
__noinline int send_parked_stack(struct park *park)
{
    if (!park)
        return false;
    struct stack_buffer *buffer = begin_stack(current, (struct ids){park->header.pid, park->header.tid}, 0, true);
    if (!buffer)
        return false;
    struct stack *record = &buffer->record;
    record->owner = park->header.tid;
    record->header.stack = SLOT_PARK;
    record->registers[GOROUTINE_REGISTER] = park->goroutine;
    record->registers[STACK_REGISTER] = user_word(park->goroutine + GO_SAVED_POINTER);
    __u64 frame = park->goroutine + GO_SAVED_FRAME;
    record->registers[FRAME_REGISTER] = user_word(frame) ?: user_word(frame + sizeof(__u64));
    // The goroutine has saved a return address, and is still in the call before that.
    record->registers[INPUT_IP] = user_word(park->goroutine + GO_SAVED_INSTRUCTION) - 1;
    return send_stack(buffer);
}

static __always_inline bool send_park(struct park *park, enum park_step step)
{
    park->step = step;
    park->header.time = bpf_ktime_get_ns();
    return send_event(&park->header, sizeof(*park));
}

static __always_inline void begin_park(struct park *park, __u64 g, bool is_blocked, __u64 now)
{
    __u32 inside_call = innermost_inside_call(g, user_word(g + GO_STACK_TOP), user_word(g + GO_SAVED_POINTER));
    *park = (struct park){
        .goroutine = g, .inside_call = inside_call, .is_blocked = is_blocked, .woken = is_blocked ? 0 : now};
    if (!inside_call && !settings.inside_requests)
        return;
    fill_header(&park->header, RECORD_PARK, current, visible_ids(current));
    park->start = now;
    park->goroutine_id = id_in_goroutine(current, false, g);
    if (!send_parked_stack(park) || !send_park(park, PARK_BEGUN))
        park->start = 0;
}

// Notes a change of status as runtime.casgstatus is entered. Only the goroutine's present owner calls that, so no two
// threads change one park at once.
static __always_inline void note_goroutine_status(const struct pt_regs *regs, __u64 now)
{
    __u64 args[3];
    go_arguments(regs, args);
    __u32 before = args[1], after = args[2];
    struct inside_key key = inside_key_of(args[0]);
    struct inside_calls *all = bpf_map_lookup_elem(&inside_calls, &key);
    if (!all)
        return;
    struct park *park = &all->park;
    if (!park->start && (after == GO_WAITING || after == GO_RUNNABLE)) {
        begin_park(park, args[0], after == GO_WAITING, now);
    } else if (park->start && after == GO_RUNNABLE) {
        park->woken = now;
    } else if (park->start && after == GO_RUNNING) {
        // A goroutine that was never runnable has kept its thread, which worked for the garbage collector meanwhile.
        send_park(park, before == GO_RUNNABLE ? PARK_ENDED : PARK_VOID);
        park->start = 0;
    }
}
