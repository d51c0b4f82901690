// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Tells the tracer where processes have code, in order with their stacks. Nothing is said of code that is unmapped: no
// frame can be there, and what takes its place is reported.
#include "common/areas.h"
#include "common/files.h"
#include "common/programs.h"
#include "common/rings.h"
#include "common/scope.h"
#include "runtime/processes.h"
#include "stack/walks.h"

enum {
    MAX_SEGMENT_STEPS = 4096,
    MAX_STORED = 8,           // mremap can split an area at each end of its old place and of its new one
    RECORD_WORD_OF_VALUE = 7, // in the record of ma_write
};

// With a wide target a process can come into scope at any time, unless it is a service's.
static __always_inline bool is_watched(struct task_struct *task)
{
    if (settings.scope == SCOPE_MARKED)
        return marks_of(task->tgid) & (MEMBER_MARKS | MARK_OWNER | MARK_LEFT);
    if (settings.starts_in_scope && !is_in_chosen_cgroup(task))
        return false;
    return (__u32)task->tgid != shared.own_tgid && !(task->flags & PF_KTHREAD);
}

static __always_inline void begin_mapping(struct mapping *record, struct task_struct *task, enum mapping_change change)
{
    invalidate_unwind_rules(task);
    struct pid *pid = READ(task, group_leader, thread_pid);
    *record = (struct mapping){.change = change, .inner_pid = READ(number_at(pid, READ(pid, level)), nr)};
    record->user = READ(task, real_cred, fsuid.val);
    fill_header(&record->header, RECORD_MAPPING, task, visible_ids(task));
}

static __always_inline void report_change(struct task_struct *task, enum mapping_change change, __u32 parent)
{
    struct mapping record;
    begin_mapping(&record, task, change);
    record.parent = parent;
    move_runtime(&record);
    if (record.header.pid && !send_notice(&record.header, sizeof(record), false))
        doubt_mappings(task);
}

static __always_inline __u64 modification_time(struct inode *inode)
{
    const __u64 second = 1000000000;
    struct inode___before_6_7 *oldest = (void *)inode;
    struct inode___before_6_11 *older = (void *)inode;
    if (bpf_core_field_exists(oldest->i_mtime))
        return READ(oldest, i_mtime.tv_sec) * second + READ(oldest, i_mtime.tv_nsec);
    if (bpf_core_field_exists(older->__i_mtime))
        return READ(older, __i_mtime.tv_sec) * second + READ(older, __i_mtime.tv_nsec);
    return READ(inode, i_mtime_sec) * second + READ(inode, i_mtime_nsec);
}

// The tracer is woken, to open the file or the folder of a perf map while the process still lives.
__noinline int report_code(struct scratch *scratch, __u64 address)
{
    struct task_struct *task = current;
    struct mm_struct *memory = READ(task, mm);
    struct vm_area_struct *area = area_at(memory, address) ?: area_at(memory, address);
    if (!scratch || !area || !(READ(area, vm_flags) & VM_EXEC))
        return 0;
    struct mapping *record = RECORD_IN(scratch, struct mapping);
    begin_mapping(record, task, MAPPING_ADDED);
    record->start = READ(area, vm_start);
    record->end = READ(area, vm_end);
    record->is_vdso = record->start == (__u64)READ(memory, context.vdso);
    scratch->size = 0;
    struct file *file = READ(area, vm_file), *before = file_at(record->start - 1);
    record->is_amid_file = before && before != file && before == file_at(record->end);
    if (file) {
        struct inode *inode = READ(file, f_inode);
        record->file_size = READ(inode, i_size);
        record->modified = modification_time(inode);
        note_runtime(record, plain((__u64)file), record->start - (READ(area, vm_pgoff) << PAGE_SHIFT));
        struct place place = place_at(&file->f_path);
        describe_file(scratch, 0, (__u64)place.mount, (__u64)place.dentry, READ(area, vm_pgoff) << PAGE_SHIFT);
    }
    if (record->header.pid && !send_notice(&record->header, sizeof(*record) + used(scratch), !record->is_vdso))
        doubt_mappings(task);
    return 0;
}

static __always_inline void lose_mapping(void)
{
    invalidate_unwind_rules(current);
    doubt_mappings(current);
    count_lost_notice();
}

static __always_inline void report_code_at(__u64 address)
{
    struct scratch *scratch = take_scratch();
    if (!scratch)
        return lose_mapping();
    report_code(scratch, address);
    GIVE_BACK(scratch);
}

static __always_inline bool is_watched_syscall(void)
{
    return is_watched(current) && !in_compat_syscall(current);
}

// Where syscalls are traced their own hook calls this.
static __always_inline void note_mapped_code(const struct pt_regs *regs, __u64 result)
{
    __u64 address = code_mapped_by(regs, result);
    if (address && result < (__u64)-MAX_ERRNO && is_watched_syscall())
        report_code_at(address);
}

// The hook for kernels on which each page fault takes the mmap lock.
PREEMPTIBLE_HOOK("sys_exit", mappings_syscall)
{
    const struct pt_regs *regs = syscall_registers(context, is_raw);
    note_mapped_code(regs, syscall_result(regs));
}

// A hook on syscalls slows every one of them, on the whole machine. The next two run only when mappings change. The
// first notes where mmap or mremap stores code in the process's tree of areas, since neither has a result yet. The
// second reports what is there once the change is complete.
struct stored_code {
    __u64 count;
    __u64 addresses[MAX_STORED];
};

MAP(stored_code, HASH, __u64, struct stored_code, 1, 0);
static const struct stored_code no_stored_code;

PREEMPTIBLE_HOOK("ma_write", mappings_store)
{
    struct task_struct *task = current;
    __u64 value = is_raw ? ((__u64 *)context)[3] : ((__u64 *)context)[RECORD_WORD_OF_VALUE];
    struct vm_area_struct *area = (struct vm_area_struct *)plain(value);
    if (!is_watched_syscall() || !is_mapping((const struct pt_regs *)bpf_task_pt_regs(task)))
        return;
    if (!area || !(READ(area, vm_flags) & VM_EXEC) || READ(area, vm_mm) != READ(task, mm))
        return;
    __u64 key = bpf_get_current_task(), address = READ(area, vm_start);
    bpf_map_update_elem(&stored_code, &key, &no_stored_code, BPF_NOEXIST);
    struct stored_code *stored = bpf_map_lookup_elem(&stored_code, &key);
    if (!stored || stored->count == MAX_STORED)
        return lose_mapping();
    // The tracepoint comes several times for one store.
    if (!stored->count || stored->addresses[at_most(stored->count - 1, MAX_STORED - 1)] != address)
        stored->addresses[at_most(stored->count++, MAX_STORED - 1)] = address;
}

PREEMPTIBLE_HOOK("mmap_lock_released", mappings_unlock)
{
    if (!is_watched_syscall())
        return;
    const struct pt_regs *regs = (const struct pt_regs *)bpf_task_pt_regs(current);
    __u64 key = bpf_get_current_task(), protected = code_protected_by(regs);
    if (protected)
        return report_code_at(protected);
    struct stored_code *stored = is_mapping(regs) ? bpf_map_lookup_elem(&stored_code, &key) : NULL;
    if (!stored)
        return;
    for (__u32 i = 0; i < MAX_STORED && i < stored->count; i++)
        report_code_at(stored->addresses[i]);
    bpf_map_delete_elem(&stored_code, &key);
}

// A program can have several segments of code, with gaps between them.
static long next_segment(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct mm_struct *memory = READ(current, mm);
    __u64 address = scratch->list.next;
    struct vm_area_struct *area = area_at(memory, address);
    if (area)
        report_code(scratch, address);
    scratch->list.next = area ? READ(area, vm_end) : address + (1 << PAGE_SHIFT);
    return scratch->list.next >= READ(memory, end_code);
}

PREEMPTIBLE_HOOK("sched_process_exec", mappings_exec)
{
    struct task_struct *task = current;
    if (!is_watched(task))
        return;
    report_change(task, MAPPING_EXECUTED, 0);
    struct scratch *scratch = take_scratch(), *state = scratch;
    if (!scratch)
        return lose_mapping();
    scratch->list.next = task->mm->start_code;
    bpf_loop(MAX_SEGMENT_STEPS, next_segment, &state, 0);
    // Reports the program's loader, and the vDSO.
    report_code(scratch, instruction_pointer((const struct pt_regs *)bpf_task_pt_regs(task)));
    report_code(scratch, plain((__u64)READ(task, mm, context.vdso)));
    GIVE_BACK(scratch);
}

// The comment on process_fork says why this tracepoint is used.
PROGRAM("tp_btf/sched_wakeup_new", mappings_fork, __u64)
{
    struct task_struct *parent = current, *child = (struct task_struct *)context[0];
    if (child->pid == child->tgid && is_watched(parent) && (settings.scope != SCOPE_MARKED || settings.follows))
        report_change(child, MAPPING_FORKED, visible_ids(parent).pid);
    return 0;
}

// Reports the end of a process's mappings. It is called by the thread that then unmarks the process. A hook of its own
// could find the process unmarked already, since threads that end together each run their hooks in turn.
__noinline int end_mappings(void)
{
    struct task_struct *task = current;
    if (is_watched(task))
        report_change(task, MAPPING_ENDED, 0);
    return 0;
}
