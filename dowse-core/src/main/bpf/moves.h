// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Notices that a program puts a copy of its code in the place of its file's pages, as it does to get huge pages. The
// copy has the breakpoints too, and the kernel answers one that is in no file with SIGTRAP.
#pragma once
#include "areas.h"
#include "scope.h"

// By the thread that waits for the tracer to mend the copy.
MAP(moves, HASH, __u32, struct move, MAX_MOVES, 0);

// Null also for what only looks like a file: shared memory and huge pages.
__noinline long own_file_at(__u64 address)
{
    struct vm_area_struct *area = area_at(READ(current, mm), address);
    return !area || READ(area, vm_flags) & (VM_SHARED | VM_HUGETLB) ? 0 : (long)READ(area, vm_file);
}

// Whether the range is in the program's code, or has the same library on both sides. A compiler's memory is neither.
static __always_inline bool is_amid_code(__u64 start, __u64 size)
{
    struct mm_struct *memory = READ(current, mm);
    if (start < READ(memory, end_code) && start + size > READ(memory, start_code))
        return true;
    long before = own_file_at(start - 1);
    return before && before == own_file_at(start + size + PAGE_SIZE - 1 & -(__u64)PAGE_SIZE);
}

// At the start of mprotect or mremap. False if the call does not put a copy of code to use.
static __always_inline bool announce_move(const struct pt_regs *regs, enum unbound_cause cause, __u32 tid)
{
    __u64 args[5];
    call_arguments(regs, args);
    struct move move = {.source = args[0], .destination = args[0], .size = args[1]};
    if (cause == UNBOUND_BY_MREMAP)
        move.destination = args[4];
    if (cause == UNBOUND_BY_MREMAP ? !(args[3] & MREMAP_FIXED) : !(args[2] & PROT_EXEC))
        return false;
    if (own_file_at(move.source) || !is_amid_code(move.destination, move.size))
        return false;
    move.is_traced = in_scope(current);
    if (bpf_map_update_elem(&moves, &tid, &move, BPF_ANY))
        return false;
    __sync_fetch_and_add(&shared.moves, 1);
    return true;
}
