// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The title that a process writes over its arguments. /proc has it too, but not for a process that has just ended, and
// reading it there waits for a process that is stuck with its memory locked.
#pragma once
#include "sources/time/awaited.h"

// Sends the start of a task's arguments, if that or the task's name has changed. The tracer decides whether it is a
// title.
static __always_inline void note_title_of(struct timeline *timeline, struct task_struct *task, enum reader reader)
{
    struct title *record = &timeline->title;
    if (is_executing(task) || read_memory(record->text, sizeof(record->text), READ(task, mm, arg_start), task, reader))
        return;
    __u64 fingerprint = mix(mix(1, timeline->header.comm[0]), timeline->header.comm[1]);
    for (int word = 0; word < TITLE_WORDS; word++)
        fingerprint = mix(fingerprint, record->text[word]);
    if (fingerprint == timeline->told_title)
        return;
    head_record(&record->header, timeline, RECORD_TITLE, 0);
    if (try_send(&record->header, sizeof(*record)))
        timeline->told_title = fingerprint;
}

__noinline int note_title(struct timeline *timeline)
{
    if (timeline)
        note_title_of(timeline, current, BY_ITSELF);
    return 0;
}
