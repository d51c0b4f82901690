// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Puts the marks right after the kernel has skipped a hook for an exec or an exit. The tracer runs these three in turn:
// it doubts every member, finds those that live, and drops the rest. A member that is born meanwhile is not doubted.
#include "common/programs.h"
#include "common/scope.h"
#include "common/threads.h"

enum step_of_recovery {
    DOUBT,
    DROP,
};

__noinline int revise_word(__u32 first_id, __u32 step)
{
    for (__u32 id = first_id, i = 0; i < MARKS_IN_WORD; id++, i++) {
        __u32 found = marks_of(id);
        if (step == DOUBT && found & MEMBER_MARKS)
            change_marks(id, MARK_DOUBTED, 0);
        if (step == DROP && found & MARK_DOUBTED)
            change_marks(id, 0, ALL_MARKS);
    }
    return 0;
}

static long next_word(__u32 index, __u32 *step)
{
    __u64 *word = mark_word(index * MARKS_IN_WORD);
    if (word && *word)
        revise_word(index * MARKS_IN_WORD, *step);
    return false;
}

static __always_inline int revise_marks(__u32 step)
{
    bpf_loop(PID_LIMIT / MARKS_IN_WORD, next_word, &step, 0);
    return 0;
}

PROGRAM("raw_tp", doubt_members, void)
{
    return revise_marks(DOUBT);
}

// A task gets its exit state only after the tracepoint of its exit.
PROGRAM("iter/task", find_members, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task || task->exit_state)
        return 0;
    struct thread *thread = find_thread(task);
    if (thread && task->pid == task->tgid && thread->ids.pid == visible_ids(task).pid)
        move_thread_mark(task, thread->kernel_tid);
    change_marks(task->pid, 0, MARK_DOUBTED);
    change_marks(task->tgid, 0, MARK_DOUBTED);
    return 0;
}

PROGRAM("raw_tp", drop_doubted, void)
{
    return revise_marks(DROP);
}
