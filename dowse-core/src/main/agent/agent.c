// The code that a patched function's stubs call, inside the target. It makes no syscall, touches no errno and no vector
// register, and reads none of the target's memory but a thread's id and what the patched instruction would read.
#include "calls.h"

_Static_assert(sizeof(struct agent) <= 256, "agent.ld leaves this much room");
_Static_assert(LOSS_REASONS <= sizeof(gate->lost) / sizeof(*gate->lost), "each reason needs a counter");

enum {
    THREAD_PLACES = 256
};

// The C library gives an ended thread's control block to a new one, so the table stays small.
static inline struct patch_thread *find_thread(struct patch_area *area, __u64 pointer, __u32 tid)
{
    for (__u32 i = 0, home = hash(pointer); i < THREAD_PLACES; i++) {
        struct patch_thread *thread = &area->threads[(home + i) % PATCH_THREADS];
        __u64 found = ONCE(thread->pointer) ?: __sync_val_compare_and_swap(&thread->pointer, 0, pointer);
        if (found && found != pointer)
            continue;
        if (thread->tid != tid) {
            thread->innermost = thread->jump_count = 0;
            thread->tid = tid;
        }
        return thread;
    }
    return NULL;
}

// The jumps are a stack, since a signal's handler can make its own between a jump and its arrival.
static inline void note_jump(const struct hit *hit, enum role role)
{
    __u32 at = ONCE(hit->thread->jump_count)++;
    ONCE(hit->thread->jumps[at % PATCH_JUMPS]) = key_of(hit->frame, role);
}

static inline enum role take_jump(const struct hit *hit)
{
    struct patch_thread *thread = hit->thread;
    __u64 *last = &thread->jumps[(thread->jump_count - 1) % PATCH_JUMPS], jump = ONCE(*last);
    if (!thread->jump_count || jump >> PATCH_KEY_SHIFT != hit->frame)
        return ROLE_NONE;
    ONCE(*last) = 0;
    ONCE(thread->jump_count)--;
    return jump & MAX_SHARERS;
}

static inline void run_probe(struct hit *hit, const struct patch_probe *probe)
{
    struct patch_span span;
    span.start = span.end = 0;
    span.frame = hit->frame;
    span.id = probe->id;
    span.tid = hit->tid;
    span.cpu = agent.sends_events ? current_cpu() : 0;
    span.count = 0;
    if (!evaluate(hit, &span, probe->on_entry))
        return;
    if (probe->type == RECORD_CALL && !(probe->flags & PROBE_INLINED)) {
        open_call(hit, &span, probe);
    } else if (probe->type == RECORD_HIT || !agent.min_duration) {
        span.start = span.end = agent.sends_events ? now() : 0;
        report(hit, &span, probe->type == RECORD_HIT ? OUTCOME_RETURNED : OUTCOME_INLINED, false);
    }
}

static inline void run_probes(struct hit *hit)
{
    enum role arrival = take_jump(hit);
    if (hit->site->opens_calls && arrival == ROLE_NONE)
        leave_frame(hit, OUTCOME_ABANDONED);
    const struct patch_probe *probes = table(agent.probes);
    for (__u32 i = 0; i < hit->site->probe_count; i++) {
        const struct patch_probe *probe = &probes[hit->site->first_probe + i];
        if (!(arrival == ROLE_JUMP_BACK && probe->flags & PROBE_ONCE))
            run_probe(hit, probe);
    }
    hit->time = 0;
}

void reach_site(const struct registers *registers)
{
    struct patch_area *area = gate;
    if (!area || !ONCE(area->active))
        return;
    const struct patch_site *site = (const struct patch_site *)table(agent.sites) + registers->site;
    __u64 pointer = thread_pointer();
    __u32 tid = *(const __u32 *)(pointer + agent.tid_offset);
    struct hit hit = {area, find_thread(area, pointer, tid), registers, site, registers->general[STACK_POINTER], 0, tid,
                      true};
    if (!hit.thread) {
        __sync_fetch_and_add(&area->lost[LOSS_THREADS_FULL], site->probe_count);
        return;
    }
    if (site->probe_count)
        run_probes(&hit);
    struct patch_span none;
    if (site->role == ROLE_NONE || !evaluate(&hit, &none, site->guard))
        return;
    if (site->role == ROLE_JUMP_BACK || site->role == ROLE_JUMP_ON) {
        note_jump(&hit, site->role);
    } else {
        hit.has_result = site->role == ROLE_EXIT;
        leave_frame(&hit, OUTCOME_RETURNED);
    }
}
