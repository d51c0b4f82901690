// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds what a Java thread is parked for. Its futex is its own, so that says nothing: the JVM notes the monitor in the
// thread, and java.util.concurrent its blocker in the Thread object.
#pragma once
#include "runtime/hotspot_names.h"

enum {
    COMPACT_CLASS_SHIFT = 42, // a compact header has the class in its highest bits
};

// The JVM's structure for the class of an object.
OUTLINED_1(class_of, object)
{
    const struct hotspot_locks *layout = &hotspot_layout_of(runtime_of(buffer))->locks;
    bool is_compact = (__u8)static_word(buffer, layout->compact_headers);
    __u64 word = peek_word(buffer, is_compact ? object : object + sizeof(__u64));
    if (!(__u8)static_word(buffer, layout->narrow_classes))
        return word;
    word = is_compact ? word >> COMPACT_CLASS_SHIFT : (__u32)word;
    word <<= static_word(buffer, layout->class_shift) % 16;
    return static_word(buffer, layout->class_base) + word;
}

// Notes where the name of a class is. True if that is java/lang/Class.
OUTLINED_1(name_lock_by, klass)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u64 symbol = peek_word(buffer, klass + layout->class_name);
    runtime->lock.name = symbol + layout->symbol_text;
    runtime->lock.name_size = (__u16)peek_word(buffer, symbol + layout->symbol_length);
    return runtime->lock.name_size == sizeof("java/lang/Class") - 1 &&
           peek_word(buffer, runtime->lock.name + sizeof("java/lan") - 2) == 0x7373616c432f676e; // "ng/Class"
}

// Leaves in `lock` of the walk the monitor or the blocker, with its class. The address is 0 if there is neither.
STEP(step_java_lock)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    const struct hotspot_locks *locks = &layout->locks;
    __u64 thread = runtime->thread_state, object;
    runtime->lock = (struct java_lock){};
    // The collector's and the compilers' threads have other fields, and no Java frame on their stacks.
    __u64 last_frame = peek_word(buffer, thread + layout->anchor + layout->anchor_sp);
    if (!thread || !locks->blocker_offset || last_frame - buffer->record.registers[STACK_REGISTER] > STACK_DATA)
        return STEP_DONE;
    runtime->lock.address =
        peek_word(buffer, thread + locks->pending_monitor) ?: peek_word(buffer, thread + locks->waiting_monitor);
    if (runtime->lock.address) {
        object = referent(buffer, peek_word(buffer, runtime->lock.address + locks->monitor_object), false);
    } else {
        object = referent(buffer, peek_word(buffer, thread + layout->thread_object), false);
        object += (__u32)static_word(buffer, locks->blocker_offset);
        if (!(__u32)peek_word(buffer, object))
            return STEP_DONE;
        runtime->lock.address = object = referent(buffer, object, (__u8)static_word(buffer, locks->narrow_references));
    }
    // A null reference of ZGC has a colour.
    if (!(object >> 16))
        return STEP_DONE;
    runtime->lock.is_class = name_lock_by(buffer, class_of(buffer, object));
    if (runtime->lock.is_class)
        name_lock_by(buffer, peek_word(buffer, object + (__u32)static_word(buffer, locks->mirrored_offset)));
    return STEP_DONE;
}
