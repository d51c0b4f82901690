// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Samples of running threads, by each CPU's clock. Where switches are seen, a sample stands for all the time that its
// thread has run since the last, so a thread's samples add up to its time on the CPU.
#include "common/goroutine_ids.h"
#include "common/programs.h"
#include "sources/time/titles.h"
#include "sources/uprobes/inside.h"
#include "stack/stacks.h"

PROGRAM("perf_event", cpu_sample, struct bpf_perf_event_data)
{
    struct task_struct *task = current;
    __u64 now = bpf_ktime_get_ns(), period = ONCE(context->sample_period);
    struct timeline *timeline = in_scope(task) ? need_timeline(task, now) : NULL;
    __u32 inside_call = timeline ? current_inside_call() : 0;
    if (!timeline || (settings.has_inside && !inside_call))
        return 0;
    note_missed_arrival(timeline, task, now);
    update_header(timeline, task);
    note_title(timeline);
    if (settings.sums_running && timeline->phase == PHASE_RUNNING) {
        timeline->unsampled += now - timeline->since;
        timeline->since = now;
    }

    if (!send_stack(begin_timed_stack(context, &timeline->header, timeline->header.tid, SLOT_SAMPLE)))
        return 0;
    struct sample record = {
        .running = {.time = settings.sums_running ? timeline->unsampled : period, .inside_call = inside_call},
        .goroutine_id = own_goroutine_id(task),
    };
    head_record(&record.running.header, timeline, RECORD_SAMPLE, SLOT_SAMPLE);
    if (send_event_of(own_task(), &record.running.header, sizeof(record)))
        timeline->unsampled = 0;
    return 0;
}
