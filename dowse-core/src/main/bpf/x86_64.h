// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// All that the kernel side knows of the processor: registers, calling conventions and syscall numbering.
#pragma once
#include "abi.h"
#include "kernel.h"

struct pt_regs {
    unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip, cs, flags, sp, ss;
};

struct bpf_perf_event_data {
    struct pt_regs regs;
    __u64 sample_period;
    __u64 addr;
};

enum {
    TS_COMPAT = 2,
    PAGE_SHIFT = 12,
    RETURN_ADDRESS_SIZE = 8,
};

// True also for "int 0x80" in a 64-bit process.
static __always_inline bool in_compat_syscall(struct task_struct *task)
{
    return task->thread_info.status & TS_COMPAT;
}

static __always_inline __u32 syscall_number(const struct pt_regs *regs)
{
    return regs->orig_ax;
}

// sigreturn erases its own number, and an interrupted thread never had one.
static __always_inline bool has_syscall_number(const struct pt_regs *regs)
{
    return (long)regs->orig_ax != -1;
}

// The result register holds -ENOSYS from a syscall's entry until it has a result. After a fault, orig_ax is -1.
static __always_inline bool waits_in_syscall(const struct pt_regs *regs)
{
    return has_syscall_number(regs) && (long)regs->ax == -ENOSYS;
}

static __always_inline void syscall_arguments(const struct pt_regs *regs, bool compat, __u64 *args)
{
    if (compat) {
        args[0] = (__u32)regs->bx;
        args[1] = (__u32)regs->cx;
        args[2] = (__u32)regs->dx;
        args[3] = (__u32)regs->si;
        args[4] = (__u32)regs->di;
        args[5] = (__u32)regs->bp;
        // Keeps the compiler from merging the branches into loads at computed offsets, which the verifier refuses.
        barrier();
    } else {
        args[0] = regs->di;
        args[1] = regs->si;
        args[2] = regs->dx;
        args[3] = regs->r10;
        args[4] = regs->r8;
        args[5] = regs->r9;
    }
}

static __always_inline void copy_registers(const struct pt_regs *regs, __u64 *inputs)
{
    const __u64 in_dwarf_order[] = {regs->ax,  regs->dx,  regs->cx,  regs->bx,  regs->si,  regs->di,
                                    regs->bp,  regs->sp,  regs->r8,  regs->r9,  regs->r10, regs->r11,
                                    regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,  regs->flags};
    __builtin_memcpy(inputs, in_dwarf_order, sizeof(in_dwarf_order));
}

static __always_inline __u64 thread_pointer(struct task_struct *task)
{
    return task->thread.fsbase;
}

static __always_inline __u64 current_goroutine(const struct pt_regs *regs)
{
    return regs->r14;
}

static __always_inline __u64 stack_pointer(const struct pt_regs *regs)
{
    return regs->sp;
}

// Where a call's return address is, or was: the same on its first instruction and after its return.
static __always_inline __u64 frame_on_entry(const struct pt_regs *regs)
{
    return regs->sp;
}

static __always_inline __u64 frame_on_return(const struct pt_regs *regs)
{
    return regs->sp - RETURN_ADDRESS_SIZE;
}

static __always_inline __u64 instruction_pointer(const struct pt_regs *regs)
{
    return regs->ip;
}

static __always_inline bool in_user_mode(const struct pt_regs *regs)
{
    return regs->cs & 3;
}
