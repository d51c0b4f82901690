// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Notices that a program puts a copy of its code in the place of its file's pages, as it does to get huge pages. The
// copy has the breakpoints too, and the kernel answers one that is in no file with SIGTRAP.
#include "common/areas.h"
#include "common/files.h"
#include "common/programs.h"
#include "common/scope.h"

enum {
    MAX_AREAS_IN_MOVE = 4
};

struct probed_file {
    __u64 first; // the offsets between which its breakpoints are
    __u64 last;
    __u64 number;
};

// The files that have breakpoints, by the address of the inode. No device and inode number that the tracer can ask for
// identify a file on every file system.
MAP(probed_files, HASH, __u64, struct probed_file, 1, 0);

// The moves whose copies the tracer is to mend, by the id of the thread that has been stopped.
MAP(moves, HASH, __u32, struct move, MAX_MOVES, 0);

// Run by the tracer, with an address at which it has mapped a file, and a `struct probed_file`. Gives 0 if no file is
// found there.
PROGRAM("raw_tp", guard_file, __u64)
{
    __u64 inode = (__u64)READ(file_at(context[0]), f_inode);
    struct probed_file file = {context[1], context[2], context[3]};
    return inode && !bpf_map_update_elem(&probed_files, &inode, &file, BPF_ANY);
}

// Run by the tracer before it closes such a file, whose inode's address can then become another's.
PROGRAM("raw_tp", unguard_file, __u64)
{
    __u64 inode = (__u64)READ(file_at(context[0]), f_inode);
    bpf_map_delete_elem(&probed_files, &inode);
    return !!inode;
}

// Narrows a range to its part in one mapping. False unless that part may have breakpoints.
static __always_inline bool find_breakpoints(struct vm_area_struct *area, struct move *move)
{
    // A breakpoint is in a private copy of its page, and a mapping that never had one has no anon_vma.
    if (!(READ(area, vm_flags) & VM_EXEC) || !READ(area, anon_vma))
        return false;
    __u64 inode = (__u64)READ(area, vm_file, f_inode);
    struct probed_file *file = bpf_map_lookup_elem(&probed_files, &inode);
    if (!file)
        return false;
    __u64 base = READ(area, vm_start), limit = READ(area, vm_end);
    __u64 start = move->start > base ? move->start : base, end = move->end < limit ? move->end : limit;
    __u64 offset = (READ(area, vm_pgoff) << PAGE_SHIFT) + (start - base);
    if (offset > file->last || offset + (end - start) <= file->first)
        return false;
    *move = (struct move){start, end, offset, file->number, in_scope(current)};
    return true;
}

// A loader unmaps a library whole, and never the program. It also maps a file's segments over its first mapping of it.
static __always_inline bool is_loaders_work(const struct unmapping *call, struct vm_area_struct *area)
{
    struct task_struct *task = current;
    struct file *file = READ(area, vm_file);
    if (call->descriptor >= 0 && READ(file_of(task, call->descriptor), f_inode, i_size) == READ(file, f_inode, i_size))
        return true;
    return (call->start >= READ(task, mm, end_code) || call->end <= READ(task, mm, start_code)) &&
           file_at(call->start - 1) != file && file_at(call->end) != file;
}

// The thread holds the lock of its mappings, so it cannot wait here. It stops as its syscall returns.
static __always_inline void stop_mover(struct move *move)
{
    __u32 tid = visible_ids(current).tid;
    if (!tid || bpf_map_update_elem(&moves, &tid, move, BPF_NOEXIST))
        return;
    bpf_send_signal_thread(SIGSTOP);
    __sync_fetch_and_add(&shared.moves, 1);
}

// Stops a thread that unmaps code with breakpoints. This runs while the old mappings are still there.
static __always_inline int look_for_move(void)
{
    struct task_struct *task = current;
    struct unmapping call;
    if (!is_unmapping((const struct pt_regs *)bpf_task_pt_regs(task), &call) || in_compat_syscall(task))
        return 0;
    __u64 address = call.start;
    for (int i = 0; i < MAX_AREAS_IN_MOVE && address < call.end; i++) {
        struct vm_area_struct *area = (struct vm_area_struct *)area_of_current(address);
        struct move move = {.start = call.start, .end = call.end};
        if (!area)
            break;
        if (find_breakpoints(area, &move)) {
            if (!is_loaders_work(&call, area))
                stop_mover(&move);
            break;
        }
        address = READ(area, vm_end);
    }
    return 0;
}

// This hooks the mmap lock, since a hook on syscalls would slow every one of them, on the whole machine.
PROGRAM("tp_btf/mmap_lock_acquire_returned", move_at_lock, __u64)
{
    return look_for_move();
}

// The hook for kernels on which each page fault takes the mmap lock.
PROGRAM("tp_btf/ma_write", move_at_write, __u64)
{
    return look_for_move();
}
