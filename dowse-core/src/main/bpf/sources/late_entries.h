// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// A hook in the kernel cannot bring a page into memory, but the syscall that it is for will. So a script's probes on
// the entry of a syscall whose text is on an absent page run at its exit. A script has no other use for the thread's
// open syscall.
#pragma once
#include "common/threads.h"
#include "expr/actions.h"

enum {
    ENTRY_WORDS = 2 + ARGUMENTS, // the words in the tracepoint's record
    TRIED_TEXT = 64,
};

#ifdef RUNS_SCRIPTS

// True if the hit in the workspace has been kept for later.
__noinline int put_off_entry(struct workspace *work, __u32 site, __u32 texts)
{
    struct thread *thread = find_thread(current);
    if (!work || !thread)
        return false;
    __u64 *words = (__u64 *)thread->data;
    bpf_probe_read_kernel(words, ENTRY_WORDS * sizeof(__u64), (void *)work->inputs[INPUT_RECORD]);
    bool is_absent = false;
#pragma unroll
    for (int i = ENTRY_WORDS - ARGUMENTS; i < ENTRY_WORDS; i++)
        if (texts >> i & 1 && words[i])
            is_absent |= bpf_probe_read_user_str(words + ENTRY_WORDS, TRIED_TEXT, (void *)words[i]) < 0;
    thread->late_site = is_absent ? site + 1 : 0;
    thread->syscall.start = work->header.time;
    if (is_absent)
        count_script_error(SCRIPT_ERROR_WAITING);
    return is_absent;
}

// Gives the workspace the time and the record of the entry that was put off.
static __always_inline void resume_entry(struct workspace *work, struct thread *thread)
{
    work->header.time = thread->syscall.start;
    work->inputs[INPUT_RECORD] = plain((__u64)thread->data);
    __sync_fetch_and_add(&script.errors[SCRIPT_ERROR_WAITING], -1);
}

#else

static __always_inline int put_off_entry(struct workspace *work, __u32 site, __u32 texts)
{
    return false;
}

static __always_inline void resume_entry(struct workspace *work, struct thread *thread)
{
}

#endif
