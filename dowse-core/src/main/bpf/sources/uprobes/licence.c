// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// What the tracer asks of the kernel while it grants and ends a licence.
#include "common/programs.h"

struct call_search {
    __u64 before;
    __u32 probe;
    __u32 is_found;
};

static __always_inline bool find_older_call(struct call_key key, struct span *span, struct call_search *search)
{
    search->is_found |= span->id == search->probe && span->start <= search->before;
    return search->is_found;
}

CALL_VISITOR(find_older_call)

// Whether a probe, the first argument, has a call that has been open for as many nanoseconds as the second.
PROGRAM("raw_tp", has_older_call, __u64)
{
    struct call_search search = {bpf_ktime_get_ns() - context[1], context[0] + settings.first_probe, false};
    FOR_EACH_CALL(find_older_call, &search);
    return search.is_found;
}

// Writes the trampoline's address, and then the pending returns of a thread that is stopped.
PROGRAM("iter/task", list_returns, struct bpf_iter__task)
{
    struct task_struct *task = context->task;
    if (!task)
        return 0;
    __u64 trampoline = trampoline_of(task);
    bpf_seq_write(context->meta->seq, &trampoline, sizeof(trampoline));
    struct return_instance *pending = READ(task, utask, return_instances);
    for (int depth = 0; pending && depth < MAX_URETPROBE_DEPTH; depth++, pending = READ(pending, next)) {
        struct pending_return noted = {frame_of_return(pending), READ(pending, orig_ret_vaddr)};
        bpf_seq_write(context->meta->seq, &noted, sizeof(noted));
    }
    return 0;
}
