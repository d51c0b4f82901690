// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Tracepoints and kprobes. They can come in any context, also in the middle of another of dowse's programs.
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"
#include "sources/late_entries.h"
#include "sources/uprobes/inside.h"

// The whole machine, or a CPU, includes what the kernel does for nobody: in its own threads, and while idle.
static __always_inline bool counts_in_kernel(struct task_struct *task)
{
    enum standing standing = standing_of(task);
    if (task->flags & PF_KTHREAD && settings.scope != SCOPE_MACHINE && settings.scope != SCOPE_CPUS)
        return false;
    return (standing == INSIDE || (standing == WAITING && is_executing(task))) && on_wanted_cpu(task) &&
           !is_not_inside();
}

static __always_inline struct workspace *describe_kernel_hit(struct task_struct *task)
{
    // Nothing would remove the state of a thread that is idle or has ended.
    bool is_passing = !task->pid || task->flags & PF_EXITING;
    struct thread *thread = is_passing ? find_thread(task) : need_thread(task);
    struct ids ids = thread ? thread->ids : is_passing ? visible_ids(task) : (struct ids){};
    struct workspace *work = ids.pid || !task->pid ? take_workspace() : NULL;
    if (!work)
        return NULL;
    fill_header(&work->header, RECORD_HIT, task, ids);
    work->header.time = bpf_ktime_get_ns();
    work->inputs[INPUT_PID] = ids.pid;
    work->inputs[INPUT_TID] = ids.tid;
    work->inputs[INPUT_CPU] = work->header.cpu;
    work->has_result = true;
    work->is_passing = !thread;
    return work;
}

// Takes a workspace and describes the hit in it; null if the hit does not count.
static __always_inline struct workspace *begin_kernel_hit(__u32 index)
{
    struct task_struct *task = current;
    struct site *site = counts_in_kernel(task) ? bpf_map_lookup_elem(&sites, &index) : NULL;
    struct workspace *work = site ? describe_kernel_hit(task) : NULL;
    if (work) {
        work->next_probe = site->first_probe;
        work->probes_left = site->probe_count;
    }
    return work;
}

// Leaves the span of the site's next probe in the workspace. False if it is filtered out.
__noinline int evaluate_kernel_probe(struct workspace *work)
{
    if (!work)
        return false;
    __u32 id = work->next_probe;
    struct probe *probe = bpf_map_lookup_elem(&probes, &id);
    if (!probe)
        return false;
    work->next_probe = probe->next;
    struct span *span = begin_span(work, id, probe->type);
    span->flags = work->is_passing ? SPAN_PASSING : 0;
    return evaluate(work, probe->on_entry, IN_KERNEL) && evaluate(work, probe->on_return, IN_KERNEL);
}

// Sends the hit's stack as deferred, so that it does not replace the stack of an event that the hit has interrupted.
__noinline int stack_kernel_probe(struct workspace *work, struct stack_buffer *buffer)
{
    if (!work || !buffer)
        return false;
    buffer->record.flags |= STACK_DEFERRED;
    work->span.flags |= SPAN_STACKED;
    return send_stack(buffer);
}

struct kernel_hit {
    void *context;
    struct workspace *work;
};

static long next_kernel_probe(__u32 index, struct kernel_hit *hit)
{
    struct workspace *work = hit->work;
    if (IS_SCRIPT) {
        __u32 id = work->next_probe;
        struct probe *probe = bpf_map_lookup_elem(&probes, &id);
        if (probe) {
            work->next_probe = probe->next;
            act_in_kernel(work, probe->on_entry, hit->context);
        }
        return false;
    }
    if (!evaluate_kernel_probe(work))
        return false;
    if (events_have_stacks()) {
        work->span.result = bpf_ktime_get_ns();
        struct stack_buffer *buffer =
            begin_own_stack(hit->context, (struct ids){work->header.pid, work->header.tid}, work->span.result);
        if (!buffer || !stack_kernel_probe(work, buffer))
            return false;
    }
    report_call(work, OUTCOME_RETURNED);
    return false;
}

// A result of 0 would hide the event from every other user of perf.
static __always_inline int finish_kernel_hit(void *context, struct workspace *work)
{
    if (work) {
        struct kernel_hit hit = {context, work};
        bpf_loop(work->probes_left, next_kernel_probe, &hit, 0);
        GIVE_BACK(work);
    }
    return 1;
}

static __always_inline void run_late_entry(void *context)
{
    struct thread *thread = find_thread(current);
    if (!thread || !thread->late_site)
        return;
    struct workspace *work = begin_kernel_hit(thread->late_site - 1);
    thread->late_site = 0;
    if (work)
        resume_entry(work, thread);
    finish_kernel_hit(context, work);
}

static __always_inline int hit_tracepoint(void *context, __u32 index)
{
    struct site *site = IS_SCRIPT && settings.has_late_entries ? bpf_map_lookup_elem(&sites, &index) : NULL;
    if (site && site->role == ROLE_EXIT)
        run_late_entry(context);
    struct workspace *work = site && !site->probe_count ? NULL : begin_kernel_hit(index);
    if (work)
        work->inputs[INPUT_RECORD] = plain((__u64)context);
    if (work && site && site->awaited_texts && put_off_entry(work, index, site->awaited_texts))
        work->probes_left = 0;
    return finish_kernel_hit(context, work);
}

PROGRAM("tracepoint", kernel_tracepoint, void)
{
    return hit_tracepoint(context, bpf_get_attach_cookie(context));
}

// For the entry and then the exit of each 64-bit syscall, one more than the index of its site; see SyscallTracepoints.
MAP(syscall_sites, ARRAY, __u32, __u32, 1, 0);

static __always_inline int hit_syscall_tracepoint(void *context, bool is_exit)
{
    struct task_struct *task = current;
    __u32 number = syscall_number(syscall_registers(context, false)), key = 2 * number + is_exit;
    __u32 *site = number < COMPAT_BASE && !in_compat_syscall(task) ? bpf_map_lookup_elem(&syscall_sites, &key) : NULL;
    return site && *site ? hit_tracepoint(context, *site - 1) : 1;
}

PROGRAM("tracepoint", perf_entry_tracepoints, void)
{
    return hit_syscall_tracepoint(context, false);
}

PROGRAM("tracepoint", perf_exit_tracepoints, void)
{
    return hit_syscall_tracepoint(context, true);
}

PROGRAM("kprobe", kernel_function, struct pt_regs)
{
    struct workspace *work = begin_kernel_hit(bpf_get_attach_cookie(context));
    if (work)
        copy_registers(context, work->inputs);
    return finish_kernel_hit(context, work);
}
