// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Page faults, from the kernel's software perf events, with the mappings of the address and of the instruction.
#include "common/areas.h"
#include "common/files.h"
#include "common/goroutine_ids.h"
#include "common/programs.h"
#include "common/scope.h"
#include "common/spans.h"
#include "common/threads.h"
#include "sources/uprobes/inside.h"
#include "stack/stacks.h"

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
PROGRAM("perf_event", page_fault, struct bpf_perf_event_data)
{
    struct task_struct *task = current;
    struct thread *thread = in_scope(task) && !is_not_inside() ? need_thread(task) : NULL;
    if (!thread)
        return 0;
    __u32 major = bpf_get_attach_cookie(context);
    struct span counted = {.id = major};
    fill_header(&counted.header, RECORD_FAULT, task, thread->ids);
    counted.header.time = bpf_ktime_get_ns();
    if (!account(&counted, 0, own_task()) || !take_stack(context, thread->ids, counted.header.time))
        return 0;
    struct scratch *scratch = take_scratch();
    if (!scratch) {
        count_loss(LOSS_BUSY);
        return 0;
    }

    // For a fault taken inside a syscall, this is the instruction that made the syscall.
    __u64 ip = instruction_pointer((const struct pt_regs *)bpf_task_pt_regs(task));
    struct fault *record = RECORD_IN(scratch, struct fault);
    *record =
        (struct fault){counted.header, context->addr, ip, own_goroutine_id(task), major, !in_user_mode(&context->regs)};
    scratch->kind = CHUNK_MAPPING;
    describe_mapping(scratch, record->address);
    describe_mapping(scratch, ip);
    send_event_of(own_task(), &record->header, sizeof(*record) + used(scratch));
    GIVE_BACK(scratch);
    return 0;
}
