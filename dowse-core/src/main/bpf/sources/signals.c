// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Signals, as they reach a traced thread.
#include "common/contexts.h"
#include "common/programs.h"
#include "common/scope.h"

// In place of a siginfo, a sender can pass one of these: for a signal from the current task, or from the kernel.
enum {
    SEND_SIG_NOINFO,
    SEND_SIG_PRIV
};
enum {
    SI_USER = 0,
    SI_KERNEL = 0x80,
    TRACE_SIGNAL_DELIVERED = 0
};

static __always_inline int report_signal(struct task_struct *task, int number, __u64 address)
{
    struct kernel_siginfo *info = (struct kernel_siginfo *)address;
    struct signal_record record = {.number = number, .code = SI_KERNEL};
    if (address == SEND_SIG_NOINFO) {
        record.code = SI_USER;
        record.detail = (__u64)current->real_cred->uid.val << 32 | visible_ids(current).pid;
    } else if (address != SEND_SIG_PRIV) {
        record.code = READ(info, si_code);
        bpf_core_read(&record.detail, sizeof(record.detail), &info->_sifields);
    }
    fill_header(&record.header, RECORD_SIGNAL, task, visible_ids(task));
    if (record.header.pid)
        send_notice_of(plain((__u64)task), &record.header, sizeof(record));
    return 0;
}

PROGRAM("tp_btf/signal_deliver", signal_delivered, __u64)
{
    struct task_struct *task = current;
    int number = context[0];
    // SIGKILL is how the kernel ends each thread of a process that is going anyway.
    return number != SIGKILL && in_scope(task) ? report_signal(task, number, plain(context[1])) : 0;
}

// A signal that kills without a core dump is never delivered: its sender ends the process there and then.
PROGRAM("tp_btf/signal_generate", signal_sent, __u64)
{
    struct task_struct *task = (struct task_struct *)context[2];
    int number = context[0];
    bool kills = (int)context[4] == TRACE_SIGNAL_DELIVERED && task->signal->flags & SIGNAL_GROUP_EXIT &&
                 task->signal->group_exit_code == number;
    return kills && in_scope(task) ? report_signal(task, number, plain(context[1])) : 0;
}
