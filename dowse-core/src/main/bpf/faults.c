// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Page faults, from the kernel's software perf events, with the mappings of the address and of the instruction.
#include "files.h"
#include "scope.h"
#include "spans.h"
#include "x86_64.h"

struct lookup {
    struct scratch *scratch;
    __u64 address;
};

static long describe_area(struct task_struct *task, struct vm_area_struct *area, struct lookup *lookup)
{
    struct file *file = READ(area, vm_file);
    struct mm_struct *memory = task->mm;
    __u64 start = area->vm_start, end = area->vm_end;
    if (file) {
        struct place place = place_at(&file->f_path);
        __u64 offset = lookup->address - start + (area->vm_pgoff << PAGE_SHIFT);
        describe_file(lookup->scratch, lookup->address, (__u64)place.mount, (__u64)place.dentry, offset);
    } else if (start < memory->brk && end > memory->start_brk) {
        describe_without_file(lookup->scratch, lookup->address, DESCRIBES_HEAP);
    } else if (start <= memory->start_stack && end >= memory->start_stack) {
        describe_without_file(lookup->scratch, lookup->address, DESCRIBES_STACK);
    } else {
        describe_without_file(lookup->scratch, lookup->address, DESCRIBES_ANONYMOUS);
    }
    return 0;
}

// Adds no chunk if another thread is changing the mappings just now.
__noinline int describe_mapping(struct scratch *scratch, __u64 address)
{
    struct lookup lookup = {scratch, address};
    if (scratch)
        bpf_find_vma(current, address, describe_area, &lookup, 0);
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
