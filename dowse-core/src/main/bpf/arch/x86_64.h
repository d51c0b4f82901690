// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// All that the BPF programs know of the processor: registers, calling conventions and syscall numbering. abi/limits.h
// includes it for everyone. The tracer has its counterpart in dev.dowse.arch.
#pragma once
enum {
    GENERAL_REGISTERS = 16,
    ABI_RED_ZONE = 128, // below the stack pointer; a register that has just been popped is still said to be there
};

// The program that prints the shared layouts needs only the numbers above.
#ifdef __bpf__
#include "common/kernel.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct thread_struct {
    unsigned long fsbase;
};

struct thread_info___x86 {
    __u32 status;
};

struct task_struct___x86 {
    struct thread_struct thread;
    struct thread_info___x86 thread_info;
};
#pragma clang attribute pop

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
    PAGE_SIZE = 1 << PAGE_SHIFT,
    RETURN_ADDRESS_SIZE = 8,
    FRAME_REGISTER = 6,
    STACK_REGISTER = 7,
    GOROUTINE_REGISTER = 14,
    USER32_CS = 0x23,
    RESUME_FLAG = 1 << 16,
};

// The kernel and its modules have their code from here up.
static const __u64 KERNEL_CODE = 0xffffffff80000000;

// The start of a ucontext_t, from uc_stack on.
struct signal_context {
    __u64 stack_start;
    __u64 stack_flags;
    __u64 stack_size;
    __u64 registers[15];
    __u64 stack_pointer;
};

static __always_inline bool runs_32_bit_code(const struct pt_regs *regs)
{
    return (regs->cs & 0xffff) == USER32_CS;
}

// Whether a syscall is mmap or mremap, whose result is the address of a mapping.
static __always_inline bool is_mapping(const struct pt_regs *regs)
{
    return regs->orig_ax == 9 || regs->orig_ax == 25;
}

// The address that mprotect or pkey_mprotect makes executable, or 0.
static __always_inline __u64 code_protected_by(const struct pt_regs *regs)
{
    __u64 number = regs->orig_ax, protection = regs->dx, first = regs->di;
    return (number == 10 || number == 329) && protection & PROT_EXEC ? first : 0;
}

// Where a syscall that has just succeeded may have put code, or 0.
static __always_inline __u64 code_mapped_by(const struct pt_regs *regs, __u64 result)
{
    __u64 number = regs->orig_ax, protection = regs->dx;
    return number == 25 || (number == 9 && protection & PROT_EXEC) ? result : code_protected_by(regs);
}

static __always_inline __u64 end_of_pages(__u64 start, __u64 size)
{
    return (start + size + PAGE_SIZE - 1) & -(__u64)PAGE_SIZE;
}

struct unmapping {
    __u64 start;
    __u64 end;
    int descriptor; // of a file that takes its place, or -1
};

// Whether a syscall takes away what is mapped in a range: munmap does, and mmap and mremap to a fixed address.
static __always_inline bool is_unmapping(const struct pt_regs *regs, struct unmapping *call)
{
    __u64 number = regs->orig_ax, args[] = {regs->di, regs->si, regs->dx, regs->r10, regs->r8};
    barrier();
    bool maps = number == 9 && args[3] & MAP_FIXED, remaps = number == 25 && args[3] & MREMAP_FIXED;
    call->start = remaps ? args[4] : args[0];
    call->end = end_of_pages(call->start, remaps ? args[2] : args[1]);
    call->descriptor = maps && !(args[3] & MAP_ANONYMOUS) ? args[4] : -1;
    return number == 11 || maps || remaps;
}

// Whether the task is in a 32-bit syscall, which includes "int 0x80" in a 64-bit process.
static __always_inline bool in_compat_syscall(struct task_struct *task)
{
    return ((struct task_struct___x86 *)task)->thread_info.status & TS_COMPAT;
}

static __always_inline __u32 syscall_number(const struct pt_regs *regs)
{
    return regs->orig_ax;
}

// The syscall's result. Valid in a hook of sys_exit.
static __always_inline long syscall_result(const struct pt_regs *regs)
{
    return regs->ax;
}

// A hash of all the registers that a syscall leaves as they were, which exec and sigreturn do not.
static __always_inline __u64 caller_fingerprint(const struct pt_regs *regs)
{
    // Each register has an odd factor of its own, which the compiler works out, so no product waits for another.
    __u64 sum = regs->orig_ax, factor = 1;
#define ADD(name) (factor = factor * 0x1e3779b1 % (1u << 31), sum += regs->name * factor)
    ADD(ip), ADD(sp), ADD(di), ADD(si), ADD(dx), ADD(r10), ADD(r8), ADD(r9);
    ADD(bx), ADD(bp), ADD(r12), ADD(r13), ADD(r14), ADD(r15);
#undef ADD
    return sum;
}

// Whether an exec has succeeded, in a hook of sys_exit. Only an exec leaves the stack pointer where the kernel has put
// it, and the other registers zero.
static __always_inline bool returns_to_new_program(struct task_struct *task, const struct pt_regs *regs)
{
    return regs->sp == task->mm->start_stack && !(regs->di | regs->si | regs->cx);
}

// sigreturn erases its own number, and an interrupted thread never had a number.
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
    // The registers go in DWARF's order.
    inputs[0] = regs->ax, inputs[1] = regs->dx, inputs[2] = regs->cx, inputs[3] = regs->bx;
    inputs[4] = regs->si, inputs[5] = regs->di, inputs[6] = regs->bp, inputs[7] = regs->sp;
    inputs[8] = regs->r8, inputs[9] = regs->r9, inputs[10] = regs->r10, inputs[11] = regs->r11;
    inputs[12] = regs->r12, inputs[13] = regs->r13, inputs[14] = regs->r14, inputs[15] = regs->r15;
    inputs[GENERAL_REGISTERS] = regs->ip, inputs[GENERAL_REGISTERS + 1] = regs->flags;
}

static __always_inline __u64 thread_pointer(struct task_struct *task)
{
    return ((struct task_struct___x86 *)task)->thread.fsbase;
}

// Reads the thread pointer of a task that the verifier knows only as a number.
static __always_inline __u64 read_thread_pointer(struct task_struct *task)
{
    return READ((struct task_struct___x86 *)task, thread.fsbase);
}

// Where Go keeps the address of the g that a thread is running on.
static __always_inline __u64 go_g_slot(struct task_struct *task)
{
    return thread_pointer(task) - sizeof(__u64);
}

// Where the C libraries keep a thread's values of pthread keys, from its thread pointer. musl has a pointer to them.
enum {
    GLIBC_KEY_VALUES = 0x318,
    GLIBC_KEY_SIZE = 16,
    MUSL_KEY_VALUES = 0x80,
};

static __always_inline __u64 current_goroutine(const struct pt_regs *regs)
{
    return regs->r14;
}

static __always_inline __u64 stack_pointer(const struct pt_regs *regs)
{
    return regs->sp;
}

static __always_inline __u64 first_argument(const struct pt_regs *regs)
{
    return regs->di;
}

static __always_inline __u64 second_argument(const struct pt_regs *regs)
{
    return regs->si;
}

static __always_inline __u64 frame_pointer(const struct pt_regs *regs)
{
    return regs->bp;
}

// Copies the first three arguments of a Go function, at its entry.
static __always_inline void go_arguments(const struct pt_regs *regs, __u64 *args)
{
    args[0] = regs->ax, args[1] = regs->bx, args[2] = regs->cx;
}

// Where a Go function saves an argument that came in a register, if it is needed after a call. Valid at its return
// instruction.
static __always_inline __u64 go_saved_argument(const struct pt_regs *regs, __u64 index)
{
    return regs->sp + RETURN_ADDRESS_SIZE + index * sizeof(__u64);
}

// The first result of a Go function, at its return instruction.
static __always_inline __u64 go_result(const struct pt_regs *regs)
{
    return regs->ax;
}

// A call is paired with its return by its frame, a number that is the same on its first instruction, on its last, and
// after its return. Here that is the address of the slot into which the call has pushed its return address.
static __always_inline __u64 frame_on_entry(const struct pt_regs *regs)
{
    return regs->sp;
}

static __always_inline __u64 frame_on_return(const struct pt_regs *regs)
{
    return regs->sp - RETURN_ADDRESS_SIZE;
}

// Where a call will return to, on its first instruction or on one that leaves it. It may sleep.
static __always_inline __u64 return_address_at_boundary(const struct pt_regs *regs)
{
    // A hardened kernel takes longer to check a copy into a map than one onto the stack.
    __u64 word;
    read_user(&word, sizeof(word), regs->sp);
    return word;
}

// Whether a frame further down the stack still has a call's return address, as it does while the call is open. This may
// sleep.
static __always_inline bool frame_returns_to(__u64 frame, __u64 return_address)
{
    __u64 word;
    return read_user(&word, sizeof(word), frame) && word == return_address;
}

// Reads the return address of an open call without sleeping. False if its page is not in memory.
static __always_inline bool peek_return_address(__u64 frame, __u64 *return_address)
{
    return !bpf_probe_read_user(return_address, sizeof(*return_address), (void *)frame);
}

// The frame of the call that one of the kernel's pending uretprobes is for.
static __always_inline __u64 frame_of_return(struct return_instance *pending)
{
    return READ(pending, stack);
}

// Changes the registers at a return instruction to those just after it.
static __always_inline void simulate_return(__u64 *registers, __u64 return_address)
{
    registers[GENERAL_REGISTERS] = return_address;
    registers[STACK_REGISTER] += RETURN_ADDRESS_SIZE;
}

// Where a function's return address is saved, given its caller's stack pointer.
static __always_inline __u64 return_address_slot(__u64 callers_stack_pointer)
{
    return callers_stack_pointer - RETURN_ADDRESS_SIZE;
}

static __always_inline __u64 instruction_pointer(const struct pt_regs *regs)
{
    return regs->ip;
}

static __always_inline bool in_user_mode(const struct pt_regs *regs)
{
    return regs->cs & 3;
}

// Whether it was an interrupt that took a thread out of user mode. A fault has no number either, but sets this flag.
static __always_inline bool was_interrupted(const struct pt_regs *regs)
{
    return !has_syscall_number(regs) && !(regs->flags & RESUME_FLAG);
}
#endif
