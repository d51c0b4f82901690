// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds a runtime's state of a thread. CPython and HotSpot both keep it under a pthread key, whose number has no
// exported symbol. So the keys are tried in turn, and a value counts if it points back at the thread.
#pragma once
#include "runtime/target.h"

// Gives the value of a key if it is the thread's state. glibc's keys are numbered first here, and then musl's.
static __always_inline __u64 state_under_key(struct stack_buffer *buffer, __u64 key)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    __u64 self = runtime->thread;
    if (runtime->kind == RUNTIME_V8) {
        // An isolate is in a thread-local variable instead. It starts with a null word, and then points to itself.
        __u64 isolate = peek_word(buffer, self - (key + 1) * sizeof(__u64));
        return isolate >= PAGE_SIZE && peek_word(buffer, isolate + sizeof(__u64)) == isolate &&
                       !peek_word(buffer, isolate)
                   ? isolate
                   : 0;
    }
    __u64 slot = key < THREAD_KEYS ? self + GLIBC_KEY_VALUES + key * GLIBC_KEY_SIZE
                                   : peek_word(buffer, self + MUSL_KEY_VALUES) + (key - THREAD_KEYS) * sizeof(__u64);
    __u64 state = peek_word(buffer, slot);
    if (!state)
        return 0;
    if (runtime->kind == RUNTIME_PYTHON) {
        const struct python_layout *python = (void *)runtime->layout.fields;
        return peek_word(buffer, state + python->thread_id) == self ? state : 0;
    }
    const struct hotspot_layout *java = (void *)runtime->layout.fields;
    __u64 size = peek_word(buffer, state + java->stack_size);
    __u64 depth = peek_word(buffer, state + java->stack_base) - buffer->record.registers[STACK_REGISTER];
    return depth < size && size < 1ul << 32 && size % PAGE_SIZE == 0 ? state : 0;
}

// Begins the search for the runtime's state of the thread, which leaves that in `thread_state`, or else 0.
static __always_inline enum walk_step find_thread_state(struct runtime_walk *runtime, enum walk_step then)
{
    runtime->after_key = then;
    if (runtime->key_instance != runtime->use.instance)
        runtime->thread_key = runtime->key_instance = 0;
    return STEP_KEY;
}

STEP(step_key)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    runtime->thread_state = state_under_key(buffer, runtime->thread_key);
    if (runtime->thread_state)
        runtime->key_instance = runtime->use.instance;
    if (!runtime->key_instance && ++runtime->thread_key < 2 * THREAD_KEYS)
        return STEP_KEY;
    return runtime->after_key;
}
