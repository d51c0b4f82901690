// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The fields of the kernel's structures that dowse reads. libbpf finds their real offsets when it loads the programs.
#pragma once
#include "abi/casts.h"
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

enum {
    AF_UNIX = 1,
    AF_INET = 2,
    AF_INET6 = 10,
    AT_FDCWD = -100,
    CLOSE_RANGE_UNSHARE = 2,
    ENOENT = 2,
    EINTR = 4,
    E2BIG = 7,
    EEXIST = 17,
    ENOSYS = 38,
    ECONNRESET = 104,
    ERESTARTSYS = 512,
    ERESTART_RESTARTBLOCK = 516,
    IPPROTO_TCP = 6,
    IPPROTO_UDP = 17,
    MAP_ANONYMOUS = 0x20,
    MAP_FIXED = 0x10,
    MAX_URETPROBE_DEPTH = 64,
    MREMAP_DONTUNMAP = 4,
    MREMAP_FIXED = 2,
    NET_RX_SOFTIRQ = 3,
    PF_EXITING = 0x4,
    PF_IO_WORKER = 0x10,
    PF_KTHREAD = 0x200000,
    S_IFMT = 0170000,
    S_IFSOCK = 0140000,
    SCM_PIDFD = 4,
    SCM_RIGHTS = 1,
    SIGKILL = 9,
    SIGSTOP = 19,
    SIGSYS = 31,
    SIGNAL_GROUP_EXIT = 0x4,
    SOCK_STREAM = 1,
    SOCKFS_MAGIC = 0x534f434b,
    SOL_SOCKET = 1,
    TASK_UNINTERRUPTIBLE = 0x2,
    TASK_STOPPED = 0x4,
    TASK_TRACED = 0x8,
    TASK_DEAD = 0x80,
    TASK_NOLOAD = 0x400,
    TASK_FROZEN = 0x8000,
    PROT_EXEC = 4,
    VM_EXEC = 4,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
    int counter;
} atomic_t;

typedef struct {
    __u32 val;
} kuid_t;

typedef struct {
    __u32 val;
} kgid_t;

typedef struct {
    unsigned long sig[1];
} sigset_t;

// ---- Files ----

struct qstr {
    __u64 hash_len;
    const unsigned char *name;
};

struct hlist_bl_node {
    struct hlist_bl_node **pprev;
};

struct super_block {
    unsigned long s_magic;
};

struct timespec64 {
    __s64 tv_sec;
    long tv_nsec;
};

// An inode's modification time has been kept in three ways.
struct inode___before_6_7 {
    struct timespec64 i_mtime;
};

struct inode___before_6_11 {
    struct timespec64 __i_mtime;
};

struct inode {
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
    __s64 i_size;
    unsigned short i_mode;
    unsigned long i_ino;
    struct super_block *i_sb;
};

struct dentry {
    struct hlist_bl_node d_hash;
    struct dentry *d_parent;
    struct qstr d_name;
    struct inode *d_inode;
};

struct vfsmount {
    struct dentry *mnt_root;
};

struct mount {
    struct mount *mnt_parent;
    struct dentry *mnt_mountpoint;
    struct vfsmount mnt;
};

struct path {
    struct vfsmount *mnt;
    struct dentry *dentry;
};

typedef struct {
    __s64 counter;
} atomic64_t;

typedef struct {
    atomic64_t refcnt;
} file_ref_t;

struct file___before_6_13 {
    atomic64_t f_count;
};

struct file {
    file_ref_t f_ref;
    struct path f_path;
    struct inode *f_inode;
    void *private_data;
};

struct fdtable {
    unsigned int max_fds;
    struct file **fd;
};

struct files_struct {
    struct fdtable *fdt;
};

struct fs_struct {
    struct path root;
    struct path pwd;
};

// ---- Sockets ----

struct in6_addr {
};

struct sock_common {
    __u32 skc_daddr;
    __u32 skc_rcv_saddr;
    __u16 skc_dport;
    __u16 skc_num;
    unsigned short skc_family;
    struct in6_addr skc_v6_daddr;
    struct in6_addr skc_v6_rcv_saddr;
};

struct sock {
    struct sock_common __sk_common;
    __u16 sk_type;
    __u16 sk_protocol;
    struct socket *sk_socket;
};

struct tcp_sock {
    __u32 copied_seq;
    __u32 write_seq;
};

struct io_kiocb {
    struct file *file;
    __u8 opcode;
};

struct socket {
    struct file *file;
    struct sock *sk;
};

struct sockaddr_un {
    char sun_path[108];
};

struct unix_address {
    int len;
    struct sockaddr_un name[0];
};

struct unix_sock {
    struct unix_address *addr;
    struct sock *peer;
};

// ---- Tasks ----

struct upid {
    int nr;
    struct pid_namespace *ns;
};

struct pid {
    unsigned int level;
    struct upid numbers[0];
};

struct kernfs_node {
    __u64 id;
};

struct cgroup_subsys_state {
    struct cgroup_subsys_state *parent;
};

struct cgroup_root {
    int hierarchy_id;
};

struct cgroup {
    struct cgroup_root *root;
    struct cgroup_subsys_state self;
    struct kernfs_node *kn;
};

struct css_set {
    struct cgroup *dfl_cgrp;
};

struct cred {
    kuid_t uid;
    kgid_t gid;
    kuid_t fsuid;
};

struct maple_tree {
    void *ma_root;
};

struct maple_range_64 {
    unsigned long pivot[15];
    void *slot[16];
};

struct maple_arange_64 {
    unsigned long pivot[9];
    void *slot[10];
};

struct xol_area {
    unsigned long vaddr;
};

struct uprobes_state {
    struct xol_area *xol_area;
};

typedef struct {
    void *vdso;
} mm_context_t;

struct mm_struct {
    mm_context_t context;
    unsigned long start_code;
    unsigned long end_code;

    struct uprobes_state uprobes_state;
    struct maple_tree mm_mt;
    unsigned long start_brk;
    unsigned long brk;
    unsigned long start_stack;
    unsigned long arg_start;
    unsigned long arg_end;
};

struct vm_area_struct {
    unsigned long vm_flags;

    unsigned long vm_start;
    unsigned long vm_end;
    unsigned long vm_pgoff;
    struct mm_struct *vm_mm;
    struct file *vm_file;
    struct anon_vma *anon_vma;
};

struct signal_struct {
    atomic_t live;
    int group_exit_code;
    struct task_struct *group_exec_task;
    unsigned int flags;
    unsigned long long sum_sched_runtime;
};

struct sigpending {
    sigset_t signal;
};

struct kernel_siginfo {
    int si_code;
    union __sifields {
    } _sifields;
};

struct seccomp {
    int mode;
};

struct rq {
    __u64 clock;
    __u64 clock_task;
};

struct cfs_rq {
    struct rq *rq;
};

struct sched_entity {
    __u64 exec_start;
    __u64 sum_exec_runtime;
    struct cfs_rq *cfs_rq;
};

struct sched_info {
    __u64 run_delay;
    __u64 last_queued;
};

struct thread_info {
    __u32 cpu;
};

struct return_instance {
    unsigned long stack;
    unsigned long orig_ret_vaddr;
    struct return_instance *next;
};

struct uprobe_task {
    struct return_instance *return_instances;
    struct uprobe *active_uprobe;
    unsigned long vaddr;

    unsigned int depth;
};

struct task_struct {

    struct thread_info thread_info;
    unsigned int __state;
    void *stack;
    int on_cpu;
    unsigned in_execve : 1;
    unsigned int flags;
    struct sched_entity se;
    struct sched_info sched_info;
    struct mm_struct *mm;
    int exit_state;
    int exit_code;
    __u64 self_exec_id;
    int pid;
    int tgid;
    __u64 start_time;
    unsigned long nvcsw;
    unsigned long nivcsw;
    int prio;
    int static_prio;
    struct task_struct *real_parent;
    struct task_struct *group_leader;
    struct pid *thread_pid;
    const struct cred *real_cred;
    char comm[16];
    struct fs_struct *fs;
    struct files_struct *files;
    struct signal_struct *signal;
    struct sigpending pending;
    struct seccomp seccomp;
    struct css_set *cgroups;
    struct uprobe_task *utask;
    unsigned long jobctl;
    unsigned long sas_ss_sp;
    unsigned long sas_ss_size;
};

struct linux_binprm {
    const char *filename;
};

struct trace_event_raw_sched_process_exec {
    __u32 __data_loc_filename;
    int old_pid;
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

// Since Linux 6.8 the verifier notes which global functions live code calls, and checks no others.
struct bpf_func_info_aux {
    bool called : 1;
};

#pragma clang attribute pop

#define current bpf_get_current_task_btf()

#ifdef CASTS
// A helper's read is three calls. Since 6.2 a load can do it, but libbpf cannot pass over bpf_rdonly_cast where the
// kernel lacks it without a privilege of its own. So casts take a build of its own.
void *bpf_rdonly_cast(void *address, __u32 type) __ksym;

// Any structure that starts with a word will do, and the tracer puts the id of one in place of CAST_TYPE.
// What cannot be read is zero.
#define PEEK(type, address) (*(const volatile type *)bpf_rdonly_cast((void *)(address), CAST_TYPE))
#endif

// Reads kernel memory. The size must be a constant.
static __always_inline void read_kernel(void *to, __u32 size, const void *from)
{
#ifdef CASTS
    if (size == sizeof(__u16))
        *(__u16 *)to = PEEK(__u16, from);
    else if (size == sizeof(__u32))
        *(__u32 *)to = PEEK(__u32, from);
    else if (size % sizeof(__u64) == 0)
        for (__u32 i = 0; i < size / sizeof(__u64); i++)
            ((__u64 *)to)[i] = PEEK(__u64, from + i * sizeof(__u64));
    else
#endif
        bpf_probe_read_kernel(to, size, from);
}

// BPF_CORE_READ is built on bpf_core_read, so this makes it use read_kernel.
#undef bpf_core_read
#define bpf_core_read(to, size, from) read_kernel(to, size, __builtin_preserve_access_index(from))

// Follows fields from a kernel pointer. The copy keeps the compiler from relocating the expression that gives it.
#define READ(pointer, ...)                  \
    ({                                      \
        typeof(pointer) source = (pointer); \
        BPF_CORE_READ(source, __VA_ARGS__); \
    })

// The size of on_cpu varies, and a kernel for one CPU has no such field.
static __always_inline bool is_on_cpu(struct task_struct *task)
{
    return bpf_core_field_exists(task->on_cpu) && BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

static __always_inline bool is_executing(struct task_struct *task)
{
    return BPF_CORE_READ_BITFIELD(task, in_execve);
}

// Pages that the target has not touched yet are faulted in, unless the program reads counters and so cannot sleep.
static __always_inline bool read_user(void *to, __u64 size, __u64 address)
{
#ifdef READS_COUNTERS
    return !bpf_probe_read_user(to, size, (void *)address);
#else
    return !bpf_copy_from_user(to, size, (void *)address);
#endif
}
