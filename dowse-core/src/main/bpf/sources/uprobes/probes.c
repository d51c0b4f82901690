// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Probes in user code. All sites share one program, and each site's cookie says what it is for.
#include "common/goroutine_ids.h"
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"
#include "sources/uprobes/frames.h"
#include "sources/uprobes/inside.h"
#include "sources/uprobes/licence.h"
#include "sources/uprobes/parks.h"

MAP(sites, ARRAY, __u32, struct site, 1, 0);

// A goroutine's innermost frame, under a key whose frame is 0.
MAP(goroutines, LRU_HASH, struct call_key, __u64, 1, 0);

// While one binding replaces another, a hit comes through both. The kernel calls the newer first, so a thread that
// ignores bindings older than one it has seen counts each hit once.
static __always_inline bool is_bound_here(__u32 binding, struct thread *thread)
{
    if (binding == BINDING_EVERYONE || binding == thread->binding)
        return true;
    __u32 *pid = bpf_map_lookup_elem(&bindings, &binding);
    if (!pid || *pid != thread->ids.pid || binding < thread->binding)
        return false;
    thread->binding = binding;
    return true;
}

// The tracer runs a loop through an emulated site and a stepped one, to learn what each costs here.
static __always_inline void time_trial(bool stepped)
{
    __u64 now = bpf_ktime_get_ns(), took = now - shared.trial_time;
    __u64 *cost = stepped ? &shared.probe_costs[0] : &shared.probe_costs[1];
    if (shared.trial_time && (!*cost || took < *cost))
        *cost = took;
    shared.trial_time = now;
}

// A script takes nothing from a call's entry to its return, so with the trampoline its calls need not be kept.
static __always_inline bool is_unpaired(const struct probe *probe)
{
    return IS_SCRIPT && (probe->type == RECORD_HIT || settings.uses_trampoline);
}

static __always_inline int run_unpaired(struct workspace *work, const struct probe *probe)
{
    work->next_probe = probe->next;
    if (!(work->repeats && probe->flags & PROBE_ONCE))
        act_in_user_code(work, work->at_trampoline ? probe->on_return : probe->on_entry);
    return 0;
}

// Whether the call's return may depend on the trampoline, which the kernel will not give it.
static __always_inline bool is_too_deep(void)
{
    return (settings.uses_trampoline || (MAY_LICENSE && licence.lacks_exits)) &&
           current->utask->depth >= MAX_URETPROBE_DEPTH;
}

__noinline int run_probe(struct workspace *work)
{
    if (!work)
        return 0;
    __u32 id = work->next_probe;
    struct probe *probe = bpf_map_lookup_elem(&probes, &id);
    if (!probe)
        return 0;
    if (is_unpaired(probe))
        return run_unpaired(work, probe);
    struct span *span = begin_span(work, id, probe->type);
    span->flags = (probe->flags & PROBE_QUIET ? SPAN_QUIET : 0) | (probe->flags & PROBE_YIELDS ? SPAN_YIELDS : 0);
    struct call *call = call_of(span);
    call->frame = work->frame;
    call->goroutine = work->goroutine;
    call->return_address = work->return_address;
    call->cost = work->cost;
    work->next_probe = probe->next;
    bool opens_inside = settings.has_inside && probe->flags & PROBE_INSIDE;
    __u32 tls_role = READS_TLS ? probe->tls_role : TLS_NONE;
    if ((work->repeats && probe->flags & PROBE_ONCE) || (!opens_inside && !tls_role && is_not_inside()) ||
        !evaluate(work, probe->on_entry, IN_USER_CODE))
        return 0;
    if (opens_inside)
        return enter_inside_call(work->goroutine, work->frame, work->return_address, id);

    if (tls_role == TLS_GO_READ)
        return end_tls_call(work, tls_role);
    if (tls_role || (!IS_SCRIPT && settings.finds_leaks)) {
        if (!(tls_role ? begin_tls_call(work, tls_role) : begin_allocation(work, probe->block_role)))
            return 0;
        if (writes_plaintext(tls_role) && events_have_stacks() && !stack_call(work, 0, STACK_DEFERRED))
            span->flags &= ~SPAN_STACKED;
        if (is_too_deep())
            count_loss(LOSS_TOO_DEEP);
        else
            open_call(work);
        return 0;
    }

    if (settings.sends_events && !IS_SCRIPT)
        span->goroutine_id = own_goroutine_id(current);
    bool opens = probe->type != RECORD_HIT && !(probe->flags & PROBE_INLINED);
    if (events_have_stacks() && opens && is_stacked_late(span))
        span->result = work->instruction;
    else if (events_have_stacks() && is_wanted(span, 0) && !stack_call(work, 0, opens ? STACK_DEFERRED : 0))
        return 0;

    if (probe->type == RECORD_HIT)
        report_call(work, OUTCOME_RETURNED);
    else if (probe->flags & PROBE_INLINED)
        report_call(work, OUTCOME_INLINED);
    else if (!is_too_deep())
        open_call(work);
    else if (probe->flags & PROBE_QUIET)
        count_loss(LOSS_TOO_DEEP);
    else
        report_call(work, OUTCOME_TOO_DEEP);
    return 0;
}

static long next_probe(__u32 index, struct workspace **context)
{
    run_probe(*context);
    return false;
}

static __always_inline void run_probes(struct workspace *work, __u32 first, __u32 count)
{
    work->next_probe = first;
    struct workspace *context = work;
    if (count == 1)
        run_probe(work);
    else
        bpf_loop(count, next_probe, &context, 0);
}

// Runs the probes of a script's site that keeps no call and knows of no jump. Most sites have one probe, which then
// takes no further call.
static __always_inline void run_plain_probes(struct workspace *work, __u32 first, __u32 count)
{
    work->repeats = false;
    struct probe *only = count == 1 ? bpf_map_lookup_elem(&probes, &first) : NULL;
    if (only)
        run_unpaired(work, only);
    else
        run_probes(work, first, count);
}

static __always_inline void describe_hit(struct workspace *work, struct pt_regs *regs, const struct site *site,
                                         struct thread *thread)
{
    struct task_struct *task = current;
    fill_header(&work->header, RECORD_HIT, task, thread->ids);
    work->header.time = IS_SCRIPT && site->flags & SITE_UNTIMED ? 0 : bpf_ktime_get_ns();
    work->tgid = task->tgid;
    work->cost = thread->probe_cost;
    work->has_result = true;
    work->instruction = instruction_pointer(regs) - (work->at_trampoline ? 0 : site->moved);
    if (settings.evaluates && site->flags & SITE_READS_REGISTERS) {
        copy_registers(regs, work->inputs);
        work->inputs[INPUT_IP] = work->instruction;
        work->inputs[INPUT_THREAD_POINTER] = thread_pointer(task);
    }
    if (settings.evaluates) {
        work->inputs[INPUT_PID] = thread->ids.pid;
        work->inputs[INPUT_TID] = thread->ids.tid;
        work->inputs[INPUT_CPU] = work->header.cpu;
    }
}

// Go moves its stacks, but keeps each frame's distance from the top.
static __always_inline void find_frame(struct workspace *work, __u64 address, __u64 goroutine, struct thread *thread)
{
    __u64 top = 0;
    if (settings.has_go && goroutine && !read_user(&top, sizeof(top), goroutine + GO_STACK_TOP))
        goroutine = 0;
    work->goroutine = settings.has_go ? goroutine : 0;
    work->frame = address - top;
    work->innermost = thread->innermost;
    if (work->goroutine) {
        struct call_key key = key_of(work, 0, 0);
        __u64 *innermost = bpf_map_lookup_elem(&goroutines, &key);
        work->innermost = innermost ? *innermost : 0;
    }
}

static __always_inline void keep_innermost(struct workspace *work, struct thread *thread)
{
    struct call_key key = key_of(work, 0, 0);
    if (settings.has_go && work->goroutine)
        bpf_map_update_elem(&goroutines, &key, &work->innermost, BPF_ANY);
    else
        thread->innermost = work->innermost;
}

// Another tracer's uretprobe replaces a return address between the call's entry and its exit.
__noinline long original_return_address(__u64 frame, __u64 address)
{
    struct task_struct *task = current;
    if (address != trampoline_of(task))
        return address;
    struct return_instance *pending = READ(task, utask, return_instances);
    for (int depth = 0; pending && depth < MAX_URETPROBE_DEPTH; depth++, pending = READ(pending, next))
        if (frame_of_return(pending) == frame)
            return READ(pending, orig_ret_vaddr);
    return address;
}

static __always_inline void reach_site(struct workspace *work, struct site *site, struct pt_regs *regs,
                                       struct thread *thread)
{
    __u32 arrival = (site->probe_count || site->flags & SITE_ARRIVAL) && thread->jump_frame == work->frame
                        ? thread->jump_role
                        : ROLE_NONE;
    if (arrival)
        thread->jump_frame = 0;
    work->repeats = arrival == ROLE_JUMP_BACK;

    struct call_key key = key_of(work, work->frame, 0);
    if (settings.evaluates && site->flags & SITE_ARRIVAL && !work->repeats)
        bpf_map_update_elem(&arrivals, &key, work->inputs, BPF_ANY);

    bool begins = site->flags & SITE_CALLS && !work->repeats;
    // With the trampoline, the return address only shows a tail call, which needs a pending return.
    bool pairs_by_address = !settings.uses_trampoline || settings.has_inside;
    bool has_pending = settings.traces_calls && current->utask->depth;
    if (settings.traces_calls && (begins || site->role == ROLE_EXIT || site->role == ROLE_LEAVE) &&
        (pairs_by_address || has_pending)) {
        work->return_address = return_address_at_boundary(regs);
        if (!settings.uses_trampoline && has_pending)
            work->return_address = original_return_address(frame_on_entry(regs), work->return_address);
    }
    if (settings.traces_calls && begins) {
        thread->has_called = true;
        // After a tail call the kernel's trampoline is already in place.
        bool continues = settings.uses_trampoline ? has_pending && work->return_address == trampoline_of(current)
                                                  : arrival == ROLE_JUMP_ON;
        if (!continues && may_have_calls(work))
            leave_frame(work, OUTCOME_ABANDONED);
    }
    if (work->inside)
        run_probes(work, site->first_probe, site->probe_count);

    if (site->role == ROLE_NONE || !evaluate(work, site->guard, IN_USER_CODE))
        return;
    if (site->role == ROLE_JUMP_BACK || site->role == ROLE_JUMP_ON) {
        thread->jump_frame = work->frame;
        thread->jump_role = site->role;
    } else if (settings.traces_calls) {
        if (site->probe_count)
            work->header.time = bpf_ktime_get_ns();
        work->has_result = site->role == ROLE_EXIT;
        leave_frame(work, OUTCOME_RETURNED);
        if (settings.has_inside && site->role == ROLE_EXIT)
            leave_inside_call(work->goroutine, work->frame);
    }
}

static __always_inline void follow_frames(struct workspace *work, struct pt_regs *regs, struct site *site,
                                          struct thread *thread, bool inside, bool returned)
{
    __u64 address = returned ? frame_on_return(regs) : frame_on_entry(regs);
    find_frame(work, address, site->flags & SITE_GO ? current_goroutine(regs) : 0, thread);
    if (returned) {
        work->return_address = instruction_pointer(regs);
        leave_frame(work, OUTCOME_RETURNED);
        if (settings.has_inside)
            leave_inside_call(work->goroutine, work->frame);
    } else {
        work->inside = inside;
        reach_site(work, site, regs, thread);
    }
    keep_innermost(work, thread);
    thread->probe_cost += shared.probe_costs[!returned && site->flags & SITE_STEPPED ? 1 : 0];
}

static __always_inline void trace_hit(struct pt_regs *regs, __u64 cookie, bool returned)
{
    struct task_struct *task = current;
    __u32 index = cookie;
    struct site *site = bpf_map_lookup_elem(&sites, &index);
    if (MAY_LICENSE && !returned && site && site->heat.state != HEAT_IGNORED)
        watch_site(regs, site, index);
    // A call that began in scope ends wherever it does.
    bool inside = in_scope(task);
    struct thread *thread = inside ? need_thread(task) : is_active() ? find_thread(task) : NULL;
    if (!site || !thread || !is_bound_here(cookie >> 32, thread))
        return;
    struct workspace *work = take_workspace();
    if (!work)
        return;
    work->at_trampoline = returned;
    describe_hit(work, regs, site, thread);
    if ((settings.has_inside || settings.inside_requests) && settings.times_waits && !returned &&
        site->flags & SITE_SCHEDULES)
        note_goroutine_status(regs, work->header.time);
    if (IS_SCRIPT && !returned && inside && site->return_count && task->utask->depth >= MAX_URETPROBE_DEPTH)
        count_losses(LOSS_TOO_DEEP, site->return_count);
    if (IS_SCRIPT && returned)
        run_plain_probes(work, site->first_return, site->return_count);
    else if (IS_SCRIPT && site->flags & SITE_PLAIN)
        run_plain_probes(work, site->first_probe, inside ? site->probe_count : 0);
    else
        follow_frames(work, regs, site, thread, inside, returned);
    GIVE_BACK(work);
}

static __always_inline int hit(struct pt_regs *regs, bool returned)
{
    __u64 cookie = bpf_get_attach_cookie(regs);
    if ((__s32)(cookie >> 32) == BINDING_TRIAL) {
        time_trial(cookie & 1);
        return 0;
    }
    __u64 word = bpf_get_smp_processor_id() % LANES * LANE_WORDS + (ONCE(shared.epoch) & 1);
    __u64 *running = &shared.running[at_most(word, LANES * LANE_WORDS - 1)];
    __sync_fetch_and_add(running, 1);
    trace_hit(regs, cookie, returned);
    __sync_fetch_and_add(running, -1);
    return 0;
}

// A program is loaded for one way of attaching, so each comes twice: for uprobe_multi links and for perf events.
PROGRAM("uprobe" MAY_SLEEP, link_site, struct pt_regs)
{
    return hit(context, false);
}

PROGRAM("uretprobe" MAY_SLEEP, link_return, struct pt_regs)
{
    return hit(context, true);
}

PROGRAM("uprobe" MAY_SLEEP, perf_site, struct pt_regs)
{
    return hit(context, false);
}

PROGRAM("uretprobe" MAY_SLEEP, perf_return, struct pt_regs)
{
    return hit(context, true);
}
