// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The hooks on fork, exec and exit, which keep the marks right and report those events.
#include "common/memory.h"
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"
#include "sources/syscalls/held_mappings.h"
#include "sources/time/timelines.h"
#include "sources/uprobes/calls.h"

// The parent comes here just after sched_process_fork, and with interrupts off, so no kernel can skip this hook.
PROGRAM("tp_btf/sched_wakeup_new", process_fork, __u64)
{
    struct task_struct *parent = current, *child = (struct task_struct *)context[0];
    bool is_process = child->pid == child->tgid;
    __u32 inherited = marks_of_task(parent), given = 0;
    if (settings.follows && inherited & (MARK_PROCESS | MARK_THREAD))
        given = is_process ? MARK_PROCESS : inherited & MARK_THREAD;
    // Whatever the id's last owner left behind goes now.
    if (given || marks_of(child->pid))
        change_marks(child->pid, given, ALL_MARKS & ~given);

    time_child(child);
    if (!is_process || !in_scope(parent))
        return 0;
    struct life record = {.other = visible_ids(child).pid};
    fill_header(&record.header, RECORD_FORK, parent, visible_ids(parent));
    if (record.header.pid)
        send_notice_of(own_task(), &record.header, sizeof(record));
    return 0;
}

// The chunks are the file's name, at address 0, and then the arguments, each ending in NUL.
static __always_inline void report_exec(struct task_struct *task, const char *filename, struct ids ids,
                                        __u32 former_tid)
{
    struct scratch *scratch = take_scratch();
    if (!scratch)
        return count_lost_notice();
    struct chunk *name = begin_chunk(scratch, 0);
    if (name)
        end_chunk(scratch, name, bpf_probe_read_kernel_str(name + 1, MAX_PATH, filename));
    __u64 size = task->mm->arg_end - task->mm->arg_start;
    copy_bytes(scratch, task->mm->arg_start, size);

    struct life *record = RECORD_IN(scratch, struct life);
    *record = (struct life){.other = former_tid, .status = cgroup_of(bpf_get_current_task()), .amount = size};
    fill_header(&record->header, RECORD_EXEC, task, ids);
    send_notice_of(own_task(), &record->header, sizeof(*record) + used(scratch));
    GIVE_BACK(scratch);
}

static __always_inline void renew_thread(struct task_struct *task, struct thread *thread, struct ids ids)
{
    thread->kernel_tid = task->pid;
    thread->ids = ids;
    if (is_active())
        end_process_calls(task, OUTCOME_EXECUTED);
    thread->innermost = 0;
    // The tracer keeps descriptions by thread id.
    __builtin_memset(thread->descriptors, 0, sizeof(thread->descriptors));
}

// A thread that calls exec takes over the id of its process.
static __always_inline void move_thread_mark(struct task_struct *task, __u32 former_id)
{
    if (former_id != (__u32)task->pid && change_marks(former_id, 0, 0) & MARK_THREAD) {
        change_marks(task->pid, MARK_THREAD, 0);
        change_marks(former_id, 0, MARK_THREAD);
    }
}

static __always_inline const char *executed_file(void *context, bool is_raw)
{
    if (is_raw)
        return ((struct linux_binprm *)((__u64 *)context)[2])->filename;
    // The low half is where the text is in the record.
    __u16 place = ((struct trace_event_raw_sched_process_exec *)context)->__data_loc_filename;
    return (const char *)plain((__u64)context) + place;
}

PREEMPTIBLE_HOOK("sched_process_exec", process_exec)
{
    struct task_struct *task = current;
    move_thread_mark(task,
                     is_raw ? ((__u64 *)context)[1] : ((struct trace_event_raw_sched_process_exec *)context)->old_pid);
    if (marks_of(task->tgid) & MARK_WAITING)
        change_marks(task->tgid, MARK_PROCESS, MARK_WAITING);
    end_timeline(task);
    if (settings.times)
        begin_timeline(task, bpf_ktime_get_ns());

    struct thread *thread = find_thread(task);
    if (!thread && standing_of(task) == OUTSIDE && !(marks_of_task(task) & MEMBER_MARKS))
        return;
    struct ids ids = visible_ids(task);
    __u32 former_tid = thread ? thread->ids.tid : ids.tid;
    if (thread)
        renew_thread(task, thread, ids);
    anchor_on_exec(task, ids);
    if (settings.finds_leaks)
        note_exec_of_holder(ids.pid);
    if (ids.pid && in_scope(task))
        report_exec(task, executed_file(context, is_raw), ids, former_tid);
    // The new program's files may need probes, which the tracer is to place at once.
    if (settings.scope == SCOPE_CGROUP && in_scope(task))
        wake_reader();
}

// Once tracing has stopped, what is still open is left for the last sweep.
static __always_inline void end_thread(struct task_struct *task, struct thread *thread, bool last, bool inside)
{
    if (thread && is_active()) {
        if (thread->caller != caller_fingerprint((const struct pt_regs *)bpf_task_pt_regs(task)))
            lose_syscall(thread);
        abandon_syscall(thread, OUTCOME_THREAD_ENDED);
        if (!last)
            end_thread_calls(task, thread);
        remove_thread(thread->task);
    }
    if (last && is_active() && (thread || inside))
        end_process_calls(task, OUTCOME_THREAD_ENDED);
}

PREEMPTIBLE_HOOK("sched_process_exit", process_exit)
{
    struct task_struct *task = current;
    struct signal_struct *signal = task->signal;
    bool last = !ONCE(signal->live.counter);
    if (last && settings.follows_mappings)
        end_mappings();
    end_timeline(task);
    struct thread *thread = find_thread(task);
    bool inside = in_scope(task);
    // With -t, the anchor is seldom the thread that is traced.
    if (!thread && !inside && !marks_of_task(task) && !settings.binds_probes)
        return;

    struct ids ids = visible_ids(task);
    anchor_on_exit(task, ids);
    end_thread(task, thread, last, inside);

    // Threads that end together can each find that none is left; the first to say so reports the process.
    bool reports_process = last && inside && !(change_marks(task->tgid, MARK_ENDED, 0) & MARK_ENDED);
    if (ids.pid && (reports_process || thread)) {
        struct life record = {
            .status = signal->flags & SIGNAL_GROUP_EXIT ? signal->group_exit_code : task->exit_code,
            .amount = signal->sum_sched_runtime + task->se.sum_exec_runtime,
        };
        // The kernel adds a thread's time to its process's when it is released, and the leader is released last.
        if (task->pid != task->tgid)
            record.amount += task->group_leader->se.sum_exec_runtime;
        fill_header(&record.header, reports_process ? RECORD_EXIT : RECORD_THREAD_EXIT, task, ids);
        send_notice_of(own_task(), &record.header, sizeof(record));
    }

    // The marks are cleared last, because the tracer stops when it sees no members.
    bool was_member = change_marks(task->pid, 0, MARK_THREAD) & MARK_THREAD;
    if (last)
        was_member |= change_marks(task->tgid, 0, MARK_PROCESS | MARK_WAITING) & (MARK_PROCESS | MARK_WAITING);
    if (was_member && !ONCE(shared.members))
        wake_reader();
}

// Run by the tracer on one task, found by its id in the tracer's own pid namespace.
PROGRAM("iter/task", mark_task, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    __u32 mark = shared.wanted_mark;
    __u32 id = mark == MARK_THREAD ? task->pid : task->tgid;
    if (mark == MARK_WAITING)
        shared.waiting_program = task->self_exec_id;
    change_marks(id, mark, mark == MARK_LEFT ? MARK_PROCESS : 0);
    if (mark == MARK_THREAD)
        change_marks(task->tgid, MARK_OWNER, 0);
    // The check follows the marking: either it sees that the task has ended, or its exit sees the mark.
    if (mark == MARK_THREAD ? task->flags & PF_EXITING : !task->signal->live.counter)
        change_marks(id, 0, mark);
    else
        shared.marked = true;
    return 0;
}

// Run by the tracer over all tasks, again and again until it marks none. A process that is born meanwhile is marked by
// process_fork if its parent is marked by then, and otherwise by a later run, since its parent has yet to be marked.
PROGRAM("iter/task", mark_children, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task || task->pid != task->tgid || (__u32)task->tgid == shared.own_tgid || !task->signal->live.counter)
        return 0;
    if (!(marks_of_task(task->real_parent) & (MARK_PROCESS | MARK_THREAD)) || marks_of(task->tgid) & MEMBER_MARKS)
        return 0;
    change_marks(task->tgid, MARK_PROCESS, 0);
    shared.marked = true;
    // As in mark_task, either this sees that the process has ended, or its exit sees the mark.
    if (!ONCE(task->signal->live.counter))
        change_marks(task->tgid, 0, MARK_PROCESS);
    return 0;
}

// Run by the tracer before anything else.
PROGRAM("raw_tp", find_tracer, void)
{
    struct task_struct *task = current;
    struct pid *pid = READ(task, thread_pid);
    __u32 level = READ(pid, level);
    shared.own_tgid = task->tgid;
    shared.namespace_level = level;
    shared.namespace = (__u64)READ(number_at(pid, level), ns);
    return 0;
}

// Run by the tracer when all sources of the trace, or of an addition to it, are attached.
PROGRAM("raw_tp", switch_on, void)
{
    if (is_addition()) {
        addition_began = bpf_ktime_get_ns();
        shared.additions[settings.first_probe % ADDITION_SLOTS] = settings.first_probe;
        return 0;
    }
    shared.began = bpf_ktime_get_ns();
    shared.active = !shared.stopped;
    return 0;
}

// Run by the tracer to stop. A hook that has found tracing on has taken its time before the stop time.
PROGRAM("raw_tp", switch_off, void)
{
    if (is_addition()) {
        shared.additions[settings.first_probe % ADDITION_SLOTS] = 0;
        return 0;
    }
    __sync_lock_test_and_set(&shared.active, false);
    shared.stopped = shared.stopped ?: bpf_ktime_get_ns();
    return 0;
}
