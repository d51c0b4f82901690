// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// System calls. The entry is kept with its thread, and one record is sent when the call ends.
#include "common/goroutine_ids.h"
#include "common/programs.h"
#include "common/scope.h"
#include "common/spans.h"
#include "common/threads.h"
#include "sources/syscalls/filters.h"
#include "sources/syscalls/holdings.h"
#include "sources/syscalls/rules.h"
#include "sources/uprobes/inside.h"
#include "stack/stacks.h"

enum {
    SHORT_INPUTS = 48
};

MAP(last_sample, PERCPU_ARRAY, __u32, __u64, 1, 0);

static __always_inline bool is_sampled(__u64 now)
{
    if (!settings.sample_period)
        return true;
    __u32 zero = 0;
    __u64 *last = bpf_map_lookup_elem(&last_sample, &zero);
    __u64 then = last ? ONCE(*last) : 0;
    // A thread that has preempted this one may have taken a later time, or may take this turn.
    return last && (!then || (__s64)(now - then) >= (__s64)settings.sample_period) &&
           __sync_val_compare_and_swap(last, then, now) == then;
}

static __always_inline void open_syscall(struct thread *thread, struct task_struct *task, const struct pt_regs *regs,
                                         __u64 now, __u8 flags)
{
    struct span *span = &thread->syscall;
    bool compat = in_compat_syscall(task);
    span->start = now;
    span->id = syscall_number(regs);
    span->flags = flags | (compat ? SPAN_COMPAT : 0);
    thread->caller = settings.may_skip ? caller_fingerprint(regs) : 0;
    thread->data_size = 0;
    thread->faulted = thread->described = thread->wants_stack = false;
    fill_header(&span->header, RECORD_SYSCALL, task, thread->ids);
    if (settings.sends_events || settings.filters_syscalls)
        syscall_arguments(regs, compat, span->args);
}

static __always_inline void copy_inputs(struct scratch *scratch, struct thread *thread, const struct plan *plan)
{
    scratch->now = thread->syscall.start;
    follow_rules(scratch, thread, plan->on_entry, 0, 0);
    thread->faulted = scratch->faulted;

    __u64 size = used(scratch);
    if (size <= INLINE_DATA) {
        // A few moves cost less than a call.
        if (size <= SHORT_INPUTS)
            for (int i = 0; i < SHORT_INPUTS / 8; i++)
                ((__u64 *)thread->data)[i] = ((__u64 *)scratch->data)[i];
        else
            bpf_probe_read_kernel(thread->data, size, scratch->data);
        thread->data_size = size;
        return;
    }
    scratch->span = thread->syscall;
    scratch->span.header.type = RECORD_SPILL;
    scratch->span.header.time = scratch->span.start;
    thread->syscall.flags |= SPAN_SPILLED;
    if (!try_send(&scratch->span.header, sizeof(struct span) + size))
        forget_descriptors(thread);
}

static __always_inline void keep_inputs(struct thread *thread, const struct plan *plan)
{
    if (!plan->on_entry[0].operation)
        return;
    struct scratch *scratch = take_scratch();
    // Without a scratch buffer the inputs are read on exit, like those that could not be read.
    thread->faulted = true;
    if (scratch) {
        copy_inputs(scratch, thread, plan);
        GIVE_BACK(scratch);
    }
}

static __always_inline __u64 kept_size(const struct thread *thread)
{
    return sizeof(struct span) + at_most(thread->data_size, INLINE_DATA);
}

// Ends the thread's open syscall without a result.
__noinline int abandon_syscall(struct thread *thread, __u32 outcome)
{
    if (!thread)
        return 0;
    __u8 state = thread->syscall_state;
    thread->syscall_state = SYSCALL_NONE;
    if (state != SYSCALL_OPEN && state != SYSCALL_TIMED)
        return 0;
    struct span *span = &thread->syscall;
    span->outcome = outcome;
    span->header.time = bpf_ktime_get_ns();
    if (awaits_filter(thread) || !account(span, 0, thread->task) || state != SYSCALL_OPEN ||
        !send_event_of(thread->task, &span->header, kept_size(thread)))
        forget_descriptors(thread);
    return 0;
}

// The thread has ended or gone on to another syscall, so the kernel has skipped the hook at the open one's exit. The
// call is counted unless a filter might have left it out; the tracer reports the skip itself.
static __always_inline void lose_syscall(struct thread *thread)
{
    __u8 state = thread->syscall_state;
    thread->syscall_state = SYSCALL_NONE;
    if (state != SYSCALL_OPEN && state != SYSCALL_TIMED)
        return;
    forget_descriptors(thread);
    // A syscall that was found blocked may have returned just before it was found.
    bool is_certain = !(thread->syscall.flags & SPAN_EARLY) && !awaits_filter(thread) && !settings.min_duration &&
                      !settings.filters_errors;
    if (is_certain)
        count_loss(LOSS_EXIT_SKIPPED);
}

// Only a thread under seccomp has to remember a call that was passed over, to tell its exit from a denied call's.
static __always_inline void pass_over(struct task_struct *task, const struct pt_regs *regs)
{
    struct thread *thread = task->seccomp.mode ? need_thread(task) : NULL;
    if (!thread)
        return;
    lose_syscall(thread);
    thread->syscall.id = syscall_number(regs);
    thread->syscall.flags = in_compat_syscall(task) ? SPAN_COMPAT : 0;
    thread->caller = settings.may_skip ? caller_fingerprint(regs) : 0;
    thread->syscall_state = SYSCALL_SKIPPED;
}

PREEMPTIBLE_HOOK("sys_enter", syscall_entry)
{
    struct task_struct *task = current;
    enum standing standing = standing_of(task);
    if (standing == OUTSIDE)
        return;
    const struct pt_regs *regs = syscall_registers(context, is_raw);
    struct plan *plan = plan_of(syscall_number(regs), in_compat_syscall(task));
    if (!plan || !(plan->flags & PLAN_SELECTED) || (standing == WAITING && !(plan->flags & PLAN_EXECUTES)))
        return;
    if (!on_wanted_cpu(task) || is_not_inside())
        return pass_over(task, regs);
    __u64 now = bpf_ktime_get_ns();
    bool reported = settings.sends_events && is_sampled(now);
    if (!reported && !settings.summarises)
        return pass_over(task, regs);

    struct thread *thread = need_thread(task);
    if (!thread)
        return;
    lose_syscall(thread);
    open_syscall(thread, task, regs, now, 0);
    // What an allocator maps for itself is counted as the blocks that it makes of that.
    if ((settings.finds_leaks && thread->innermost && plan->pairing != PAIRING_CLOSE) ||
        !may_pass_filter(thread, plan)) {
        thread->syscall_state = SYSCALL_SKIPPED;
        return;
    }
    if (settings.finds_leaks) {
        thread->syscall_state = begin_pairing(thread, plan) ? SYSCALL_OPEN : SYSCALL_SKIPPED;
        return;
    }
    // Other stacks are taken on exit, once the filters have been passed. The stack of such a syscall will be gone by
    // then.
    if (events_have_stacks() && reported && plan->flags & (PLAN_NO_RETURN | PLAN_EXECUTES | PLAN_RESTORES)) {
        if (!take_stack(context, thread->ids, now)) {
            thread->syscall_state = SYSCALL_SKIPPED;
            return;
        }
        thread->syscall.flags |= SPAN_STACKED;
    }
    if (reported) {
        thread->syscall.goroutine_id = own_goroutine_id(task);
        keep_inputs(thread, variant_of(plan, &thread->syscall));
    }
    thread->syscall_state = reported ? SYSCALL_OPEN : SYSCALL_TIMED;
    if (plan->flags & PLAN_NO_RETURN)
        abandon_syscall(thread, OUTCOME_NO_RETURN);
}

// Opens a syscall at its exit, if its entry was not seen: seccomp denied the call, it was under way when tracing began,
// or the kernel skipped the hook.
static __always_inline struct thread *open_late(struct task_struct *task, const struct pt_regs *regs, long result)
{
    if (!has_syscall_number(regs) || !in_scope(task))
        return NULL;
    struct plan *plan = plan_of(syscall_number(regs), in_compat_syscall(task));
    // A child's first return belongs to its parent's call.
    if (!plan || !(plan->flags & PLAN_SELECTED) || (plan->flags & PLAN_FORKS && !result) || is_not_inside())
        return NULL;
    bool may_be_passed_over = settings.scope == SCOPE_CPUS || (settings.sample_period && !settings.summarises);
    if (may_be_passed_over && !task->seccomp.mode)
        return NULL;
    __u64 now = bpf_ktime_get_ns();
    bool reported = settings.sends_events && (!settings.sample_period || (task->seccomp.mode && is_sampled(now)));
    if (!reported && !settings.summarises)
        return NULL;

    // If there was no room for this thread on entry, the loss was counted then.
    if (!find_thread(task) && shared.lost[LOSS_THREADS_FULL] && !task->seccomp.mode)
        return NULL;
    struct thread *thread = need_thread(task);
    if (thread) {
        open_syscall(thread, task, regs, now, SPAN_UNSEEN);
        thread->syscall.goroutine_id = own_goroutine_id(task);
        defer_filter(thread, plan->filter);
        thread->syscall_state = reported ? SYSCALL_OPEN : SYSCALL_TIMED;
    }
    return thread;
}

static __always_inline bool is_pending(struct task_struct *task, int signal)
{
    return task->pending.signal.sig[0] >> (signal - 1) & 1;
}

static __always_inline bool is_interruption(__u32 error)
{
    return error == EINTR || (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK);
}

static __always_inline enum outcome outcome_of(struct task_struct *task, const struct span *span, __u32 error)
{
    if (is_interruption(error) && is_pending(task, SIGKILL))
        return OUTCOME_THREAD_ENDED;
    // When seccomp raises SIGSYS it puts the call's number back where the result would be.
    if (span->flags & SPAN_UNSEEN && span->result == span->id && is_pending(task, SIGSYS))
        return OUTCOME_TRAPPED;
    return OUTCOME_RETURNED;
}

static __always_inline bool lacks_inputs(const struct span *span)
{
    return span->flags & (SPAN_EARLY | SPAN_UNSEEN);
}

__noinline int send_with_more(struct thread *thread, const struct plan *plan, __u32 error, __u32 retries)
{
    if (!thread || !plan)
        return false;
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return false;
    }
    struct span *span = &thread->syscall;
    bpf_probe_read_kernel(&scratch->span, kept_size(thread), span);
    scratch->size = thread->data_size;
    scratch->now = span->header.time;
    if (retries) {
        scratch->kind = lacks_inputs(span) ? CHUNK_ENTRY : CHUNK_RETRY;
        follow_rules(scratch, thread, plan->on_entry, RULE_ONCE, 0);
    }
    if (span->outcome == OUTCOME_RETURNED && (!error || is_interruption(error))) {
        scratch->kind = CHUNK_EXIT;
        follow_rules(scratch, thread, plan->on_exit, RULE_INTERRUPTED, error ? RULE_INTERRUPTED : 0);
    }
    bool sent = send_event_of(thread->task, &scratch->span.header, sizeof(struct span) + used(scratch));
    GIVE_BACK(scratch);
    return sent;
}

static __always_inline bool send_syscall(struct thread *thread, const struct plan *plan, __u32 error)
{
    struct span *span = &thread->syscall;
    // After a successful exec the same addresses belong to another program.
    bool retries = (lacks_inputs(span) || thread->faulted) && !(plan->flags & PLAN_EXECUTES && !error);
    if (retries || plan->on_exit[0].operation)
        return send_with_more(thread, plan, error, retries);
    return send_event_of(thread->task, &span->header, kept_size(thread));
}

// Whether the call that returns is the one that the thread has open, and not a later one whose entry was skipped.
static __always_inline bool ends_open_syscall(struct thread *thread, struct task_struct *task,
                                              const struct pt_regs *regs)
{
    if (!settings.may_skip || thread->caller == caller_fingerprint(regs))
        return true;
    struct plan *plan = plan_of(thread->syscall.id, thread->syscall.flags & SPAN_COMPAT);
    if (plan && plan->flags & PLAN_RESTORES)
        return !has_syscall_number(regs);
    return plan && plan->flags & PLAN_EXECUTES && returns_to_new_program(task, regs);
}

PREEMPTIBLE_HOOK("sys_exit", syscall_exit)
{
    const struct pt_regs *regs = syscall_registers(context, is_raw);
    long result = syscall_result(regs);
    struct task_struct *task = current;
    if (settings.follows_mappings && !is_addition())
        note_mapped_code(regs, result);
    if (settings.scope == SCOPE_MARKED && !(marks_of_task(task) & (MEMBER_MARKS | MARK_LEFT)))
        return;
    // A call that was admitted gets its exit, even if it has changed the thread's user, name or CPU.
    struct thread *thread = find_thread(task);
    if (!is_active()) {
        if (thread)
            thread->is_late = true;
        return;
    }
    if (thread && thread->syscall_state != SYSCALL_NONE && !ends_open_syscall(thread, task, regs))
        lose_syscall(thread);
    if (!thread || thread->syscall_state == SYSCALL_NONE)
        thread = open_late(task, regs, result);
    if (!thread)
        return;
    __u8 state = thread->syscall_state;
    thread->syscall_state = SYSCALL_NONE;
    struct span *span = &thread->syscall;
    struct plan *plan = plan_of(span->id, span->flags & SPAN_COMPAT);
    if (state == SYSCALL_SKIPPED || !plan)
        return;

    span->header.time = span->flags & SPAN_UNSEEN ? span->start : bpf_ktime_get_ns();
    span->result = span->flags & SPAN_COMPAT && (__u32)result >= (__u32)-MAX_ERRNO ? (__s32)result : result;
    __u32 error = plan->flags & PLAN_RESTORES ? 0 : error_of(span->result);
    span->outcome = outcome_of(task, span, error);
    if (span->outcome != OUTCOME_RETURNED)
        error = 0;
    if (settings.finds_leaks) {
        if (span->outcome == OUTCOME_RETURNED && passes_filter(thread))
            end_pairing(thread, plan, error);
        return;
    }
    if (!passes_filter(thread) || !account(span, error, thread->task) || state != SYSCALL_OPEN ||
        !(span->flags & SPAN_STACKED || recall_stack(context, thread)) ||
        !send_syscall(thread, variant_of(plan, span), error))
        forget_descriptors(thread);
}

// Run once, as tracing begins: opens the syscalls in which threads are already blocked.
PROGRAM("iter.s/task", find_blocked, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task || !task->__state || task->flags & (PF_EXITING | PF_IO_WORKER) || !in_scope(task))
        return 0;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(task);
    struct plan *plan = plan_of(syscall_number(regs), in_compat_syscall(task));
    if (!plan || !(plan->flags & PLAN_SELECTED) || !waits_in_syscall(regs) || find_thread(task))
        return 0;

    // The thread's state is built aside and added whole, because the thread may wake at any moment and make its own
    // entry.
    struct ids ids = visible_ids(task);
    __u32 index = ids.pid ? draft_thread(plain((__u64)task), ids.pid, ids.tid) : -1;
    struct thread *thread = thread_at(index);
    if (!thread)
        return 0;
    thread->syscall_state = settings.sends_events ? SYSCALL_OPEN : SYSCALL_TIMED;
    open_syscall(thread, task, regs, is_addition() ? addition_began : shared.began, SPAN_EARLY);
    thread->syscall.goroutine_id = other_goroutine_id(task);
    filter_blocked(thread, task, plan);
    add_thread(thread->task, index);
    return 0;
}
