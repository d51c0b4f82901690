// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds a runtime's state of a thread. CPython and HotSpot both keep it under a pthread key, whose number has no
// exported symbol. So the keys are tried in turn, and a value counts if it points back at the thread.
#pragma once
#include "runtime/target.h"

static __always_inline __u64 own_block(struct target t)
{
    return thread_pointer(t.is_other ? t.task : current);
}

// Gives the value of a key if it is the thread's state. glibc's keys are numbered first here, and then musl's.
OUTLINED_1(state_under_key, key)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    __u64 self = own_block(t);
    __u64 slot = key < THREAD_KEYS ? self + GLIBC_KEY_VALUES + key * GLIBC_KEY_SIZE
                                   : peek_word(t, self + MUSL_KEY_VALUES) + (key - THREAD_KEYS) * sizeof(__u64);
    __u64 state = peek_word(t, slot);
    if (!state)
        return 0;
    if (runtime->kind == RUNTIME_PYTHON) {
        const struct python_layout *python = (void *)runtime->layout.fields;
        return peek_word(t, state + python->thread_id) == self ? state : 0;
    }
    const struct hotspot_layout *java = (void *)runtime->layout.fields;
    __u64 size = peek_word(t, state + java->stack_size);
    __u64 depth = peek_word(t, state + java->stack_base) - t.buffer->record.registers[STACK_REGISTER];
    return depth < size && size < 1ul << 32 && size % PAGE_SIZE == 0 ? state : 0;
}

// The runtime's state of the thread; 0 if it has none.
static __always_inline __u64 thread_state(struct target t)
{
    struct runtime_walk *runtime = runtime_of(t.buffer);
    bool is_known = runtime->key_instance == runtime->use.instance;
    // The key stays in memory, where the verifier does not follow it, so that the loop's rounds are all alike.
    if (!is_known)
        ONCE(runtime->thread_key) = 0;
    for (int tried = 0; tried < 2 * THREAD_KEYS; tried++) {
        __u64 state = state_under_key(t, ONCE(runtime->thread_key));
        if (state)
            runtime->key_instance = runtime->use.instance;
        if (state || is_known)
            return state;
        ONCE(runtime->thread_key) += 1;
    }
    return 0;
}
