// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Makes each thread's counts from those of the CPUs. A perf event for each thread would miss the threads that start
// later.
#include "common/contexts.h"
#include "common/programs.h"
#include "common/scope.h"

PROGRAM("tp_btf/sched_switch", count_turn, __u64)
{
    struct task_struct *task = (struct task_struct *)context[1];
    __u64 key = (__u64)task;
    __u32 zero = 0;
    struct counts *start = bpf_map_lookup_elem(&turn_starts, &zero);
    struct counts *earlier = bpf_map_lookup_elem(&thread_counts, &key);
    if (earlier && task->__state & TASK_DEAD) {
        bpf_map_delete_elem(&thread_counts, &key);
        earlier = NULL;
    } else if (!earlier && !(task->flags & PF_EXITING) && standing_of(task) != OUTSIDE) {
        bpf_map_update_elem(&thread_counts, &key, &no_counts, BPF_NOEXIST);
        earlier = bpf_map_lookup_elem(&thread_counts, &key);
    }
    if (start)
        start->turns++;
    struct counts nobodys = {};
    earlier = earlier ?: &nobodys;
    for (__u32 i = 0; start && i < MAX_COUNTERS && i < settings.counter_count; i++) {
        __s64 value = settings.thread_counters >> i & 1 ? read_counter(i) : -1;
        if (value < 0)
            continue;
        earlier->values[i] += value - start->values[i];
        start->values[i] = value;
    }
    return 0;
}
