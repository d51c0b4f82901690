// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The least that any tracer has to do on the kernel's hooks, for one process.
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

struct pt_regs {
    unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax;
};

struct task_struct {
    int pid;
    int tgid;
} __attribute__((preserve_access_index));

enum {
    WRITE = 1,
    SYSCALLS = 512,
};

struct call {
    __u64 start;
    __u64 end;
    __u64 result;
    __u32 tid;
    __u32 number;
    __u64 args[6];
    char buffer[32];
};

struct sum {
    __u64 count;
    __u64 total;
};

const volatile int target SEC(".rodata.target") = 0;
__u64 writes SEC(".data.writes") = 0;

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct call);
} calls SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SYSCALLS);
    __type(key, __u32);
    __type(value, struct sum);
} sums SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 4096);
} ring SEC(".maps");

static __always_inline struct call *own_call(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    return task->tgid == target ? bpf_task_storage_get(&calls, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE) : NULL;
}

SEC("tp_btf/sys_enter")
int empty_entry(void *context)
{
    return 0;
}

SEC("tp_btf/sys_exit")
int empty_exit(void *context)
{
    return 0;
}

SEC("tp_btf/sys_enter")
int summary_entry(__u64 *context)
{
    struct call *call = own_call();
    if (call) {
        call->number = context[1];
        call->start = bpf_ktime_get_ns();
    }
    return 0;
}

SEC("tp_btf/sys_exit")
int summary_exit(void *context)
{
    struct call *call = own_call();
    struct sum *sum = call ? bpf_map_lookup_elem(&sums, &call->number) : NULL;
    if (sum) {
        sum->count++;
        sum->total += bpf_ktime_get_ns() - call->start;
        writes += call->number == WRITE;
    }
    return 0;
}

SEC("tp_btf/sys_enter")
int record_entry(__u64 *context)
{
    const struct pt_regs *regs = (const struct pt_regs *)context[0];
    struct call *call = own_call();
    if (!call)
        return 0;
    call->start = bpf_ktime_get_ns();
    call->tid = bpf_get_current_task_btf()->pid;
    call->number = context[1];
    call->args[0] = regs->di, call->args[1] = regs->si, call->args[2] = regs->dx;
    call->args[3] = regs->r10, call->args[4] = regs->r8, call->args[5] = regs->r9;
    if (call->number == WRITE)
        bpf_probe_read_user(call->buffer, call->args[2] % sizeof(call->buffer), (void *)call->args[1]);
    return 0;
}

SEC("tp_btf/sys_exit")
int record_exit(__u64 *context)
{
    struct call *call = own_call();
    if (!call)
        return 0;
    call->end = bpf_ktime_get_ns();
    call->result = context[1];
    if (!bpf_ringbuf_output(&ring, call, sizeof(*call), BPF_RB_NO_WAKEUP))
        writes += call->number == WRITE;
    return 0;
}

SEC("uprobe")
int empty_probe(void *context)
{
    return 0;
}

char LICENSE[] SEC("license") = "Dual BSD/GPL";
