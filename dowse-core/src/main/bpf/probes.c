// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Probes in user code. All sites share two programs, and each site's cookie says what it is for.
#include "scope.h"
#include "spans.h"
#include "x86_64.h"

// For each binding whose hits count, the process that it was made for. The kernel runs a return probe for every
// process that has one pending at that site, whoever asked for it.
MAP(bindings, HASH, __u32, __u32, 1, 0);

// A call pairs with its return by its place on the stack.
struct call_key {
    __u64 task;
    __u64 frame;
    __u64 probe;
};

MAP(calls, HASH, struct call_key, struct span, 1, 0);

static __always_inline __u32 role_of(__u64 cookie)
{
    return (__u32)cookie >> ROLE_SHIFT;
}

static __always_inline __u32 probe_of(__u64 cookie)
{
    return cookie & ((1 << ROLE_SHIFT) - 1);
}

// While one binding replaces another, a hit comes through both. The kernel calls the newer first, so a thread that
// ignores bindings older than one it has seen counts each hit once.
static __always_inline bool is_bound_here(__u64 cookie, struct thread *thread)
{
    __u32 binding = cookie >> 32;
    if (binding == BINDING_EVERYONE)
        return true;
    __u32 *pid = bpf_map_lookup_elem(&bindings, &binding);
    if (!pid || *pid != thread->ids.pid || binding < thread->binding)
        return false;
    thread->binding = binding;
    return true;
}

__noinline int end_span(struct span *span, __u32 outcome)
{
    if (!span)
        return 0;
    span->outcome = outcome;
    span->header.time = bpf_ktime_get_ns();
    if (account(span, 0))
        send_event(&span->header, sizeof(*span));
    return 0;
}

static __always_inline int enter(struct pt_regs *regs)
{
    struct task_struct *task = current;
    __u64 cookie = bpf_get_attach_cookie(regs);
    __u32 role = role_of(cookie);
    bool too_deep = task->utask->depth >= MAX_URETPROBE_DEPTH;
    if (!in_scope(task) || (role == ROLE_RETURN && !too_deep))
        return 0;
    struct thread *thread = need_thread(task);
    if (!thread || !is_bound_here(cookie, thread))
        return 0;
    if (role == ROLE_RETURN) {
        count_loss(LOSS_TOO_DEEP);
        return 0;
    }

    struct span span = {.id = probe_of(cookie)};
    fill_header(&span.header, role == ROLE_HIT ? RECORD_HIT : RECORD_CALL, task, thread->ids);
    function_arguments(regs, span.args);
    if (role == ROLE_HIT)
        return end_span(&span, OUTCOME_RETURNED);

    struct call_key key = {(__u64)task, frame_on_entry(regs), span.id};
    span.start = bpf_ktime_get_ns();
    if (too_deep)
        return end_span(&span, OUTCOME_TOO_DEEP);
    if (!bpf_map_update_elem(&calls, &key, &span, BPF_NOEXIST)) {
        thread->open_calls++;
        return 0;
    }
    struct span *earlier = bpf_map_lookup_elem(&calls, &key);
    if (earlier) {
        end_span(earlier, OUTCOME_ABANDONED);
        *earlier = span;
    } else {
        count_loss(LOSS_CALLS_FULL);
    }
    return 0;
}

static __always_inline int leave(struct pt_regs *regs)
{
    struct task_struct *task = current;
    __u64 cookie = bpf_get_attach_cookie(regs);
    bool alone = role_of(cookie) == ROLE_RETURN;
    struct thread *thread = !alone ? find_thread(task) : in_scope(task) ? need_thread(task) : NULL;
    if (!thread || !shared.active || !is_bound_here(cookie, thread))
        return 0;

    if (alone) {
        struct span span = {.id = probe_of(cookie), .result = function_result(regs)};
        fill_header(&span.header, RECORD_RETURN, task, thread->ids);
        return end_span(&span, OUTCOME_RETURNED);
    }

    struct call_key key = {(__u64)task, frame_on_return(regs), probe_of(cookie)};
    struct span *open = bpf_map_lookup_elem(&calls, &key);
    if (!open)
        return 0;
    struct span span = *open;
    // Gone from the map before its record is sent, so that it cannot be announced as pending afterwards.
    bpf_map_delete_elem(&calls, &key);
    thread->open_calls--;
    span.result = function_result(regs);
    return end_span(&span, OUTCOME_RETURNED);
}

// A program is loaded for one way of attaching, so each comes twice: for uprobe_multi links and for perf events.
SEC("uprobe")
int link_entry(struct pt_regs *regs)
{
    return enter(regs);
}

SEC("uretprobe")
int link_return(struct pt_regs *regs)
{
    return leave(regs);
}

SEC("uprobe")
int perf_entry(struct pt_regs *regs)
{
    return enter(regs);
}

SEC("uretprobe")
int perf_return(struct pt_regs *regs)
{
    return leave(regs);
}

struct abandoning {
    __u64 task;
    __u32 outcome;
};

static long abandon_call(void *map, struct call_key *key, struct span *span, struct abandoning *what)
{
    if (key->task == what->task) {
        end_span(span, what->outcome);
        bpf_map_delete_elem(&calls, key);
    }
    return 0;
}

static __always_inline void abandon_calls(struct thread *thread, struct task_struct *task, enum outcome outcome)
{
    if (!settings.traces_calls || !thread->open_calls)
        return;
    struct abandoning what = {(__u64)task, outcome};
    bpf_for_each_map_elem(&calls, abandon_call, &what, 0);
    thread->open_calls = 0;
}
