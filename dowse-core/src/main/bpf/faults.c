// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Page faults, from the kernel's software perf events, with the mappings of the address and of the instruction.
#include "files.h"
#include "scope.h"
#include "spans.h"
#include "x86_64.h"

// A pointer to a node of the tree of mappings has the node's type in its low bits.
enum {
    NODE_BITS = 0xff,
    NODE_TYPE_SHIFT = 3,
    LEAF_NODE = 1,
    NODE_WITH_GAPS = 3,
    MAX_TREE_HEIGHT = 8
};

// The child that covers an address. Each pivot is the last address of its slot, and 0 after the last slot in use.
__noinline long child_covering(__u64 tagged, __u64 address)
{
    void *node = (void *)(tagged & ~(__u64)NODE_BITS);
    struct maple_range_64 *wide = node;
    struct maple_arange_64 *narrow = node;
    bool is_narrow = (tagged >> NODE_TYPE_SHIFT & 0xf) == NODE_WITH_GAPS;
    __u64 pivots[15], child = 0;
    int count = is_narrow ? 9 : 15, slot = 0;
    bpf_probe_read_kernel(pivots, sizeof(pivots), is_narrow ? narrow->pivot : wide->pivot);
    while (slot < count && pivots[slot] && pivots[slot] < address)
        slot++;
    bpf_probe_read_kernel(&child, sizeof(child), (is_narrow ? narrow->slot : wide->slot) + slot);
    return child;
}

// bpf_find_vma works only once in a hook that has interrupts off, and a fault has two addresses. This takes no lock, so
// it checks what it finds, and finds nothing if another thread is changing the mappings there just now.
static __always_inline struct vm_area_struct *area_at(struct mm_struct *memory, __u64 address)
{
    __u64 entry = (__u64)READ(memory, mm_mt.ma_root);
    bool was_leaf = false;
    for (int level = 0; level < MAX_TREE_HEIGHT && !was_leaf; level++) {
        was_leaf = (entry >> NODE_TYPE_SHIFT & 0xf) == LEAF_NODE;
        entry = child_covering(entry, address);
    }
    struct vm_area_struct *area = (struct vm_area_struct *)entry;
    return READ(area, vm_mm) == memory && READ(area, vm_start) <= address && address < READ(area, vm_end) ? area : NULL;
}

__noinline int describe_mapping(struct scratch *scratch, __u64 address)
{
    struct mm_struct *memory = READ(current, mm);
    struct vm_area_struct *area = area_at(memory, address);
    if (!scratch || !area)
        return 0;
    struct file *file = READ(area, vm_file);
    __u64 start = READ(area, vm_start), end = READ(area, vm_end), stack = READ(memory, start_stack);
    if (file) {
        struct place place = place_at(&file->f_path);
        __u64 offset = address - start + (READ(area, vm_pgoff) << PAGE_SHIFT);
        describe_file(scratch, address, (__u64)place.mount, (__u64)place.dentry, offset);
    } else if (start < READ(memory, brk) && end > READ(memory, start_brk)) {
        describe_without_file(scratch, address, DESCRIBES_HEAP);
    } else {
        describe_without_file(scratch, address, start <= stack && stack <= end ? DESCRIBES_STACK : DESCRIBES_ANONYMOUS);
    }
    return 0;
}

// The cookie says whether the event counts major faults.
SEC("perf_event")
int page_fault(struct bpf_perf_event_data *context)
{
    struct task_struct *task = current;
    struct thread *thread = in_scope(task) ? need_thread(task) : NULL;
    struct scratch *scratch = thread ? take_scratch(FOR_FAULT) : NULL;
    if (!scratch)
        return 0;
    __u32 major = bpf_get_attach_cookie(context);
    struct span counted = {.id = major};
    fill_header(&counted.header, RECORD_FAULT, task, thread->ids);
    counted.header.time = bpf_ktime_get_ns();
    if (!account(&counted, 0))
        return 0;

    // For a fault taken inside a syscall, the instruction that made the syscall.
    __u64 ip = instruction_pointer((const struct pt_regs *)bpf_task_pt_regs(task));
    struct fault *record = RECORD_IN(scratch, struct fault);
    *record = (struct fault){counted.header, context->addr, ip, major, !in_user_mode(&context->regs)};
    scratch->kind = CHUNK_MAPPING;
    describe_mapping(scratch, record->address);
    describe_mapping(scratch, ip);
    send_event(&record->header, sizeof(*record) + used(scratch));
    return 0;
}
