// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Tells the tracer a Java thread's whole name, of which the kernel has only the start. Where that is in the heap
// depends on the version, the collector and the size of headers and references. So each way is tried in turn, from the
// one that last worked, and counts if it leads to the kernel's name.
#pragma once
#include "runtime/hotspot_heap.h"

enum {
    NAME_FIELDS = 40, // the places, four bytes apart, where a Thread may have its name
    VALUE_FIELDS = 3, // and a String its bytes, from 16 on
    NAME_WAYS = 2 * NAME_FIELDS * VALUE_FIELDS,
    NAME_SLOTS = 4096,
    GIVE_UP_SHIFT = 30, // a name that is not found is looked for again after about a second
};

// A hash of the name that the tracer has for each thread. Threads that share a slot only send theirs more often.
__u64 told_names[NAME_SLOTS];

static __always_inline __u64 *told_name_of(const struct header *thread)
{
    return &told_names[thread->tid % NAME_SLOTS];
}

static __always_inline __u64 name_not_found(const struct header *thread)
{
    return mix(hash_thread(thread), bpf_ktime_get_ns() >> GIVE_UP_SHIFT);
}

// The words that vouch for a name during an epoch. The field alone would not do, since it stays as it was in the old
// copy of a Thread that has been moved.
enum name_word {
    NAME_FIELD,
    THREAD_HANDLE,
};

// A new thread can have the address of one that has just ended, so the id is part of the key.
static __always_inline struct recent_code *recent_word(struct stack_buffer *buffer, enum name_word word, __u64 *key)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    return recent_entry(runtime, mix(mix(word, runtime->thread), buffer->record.header.tid), key);
}

static __always_inline void remember_word(struct stack_buffer *buffer, enum name_word word, __u64 address)
{
    __u64 key;
    struct recent_code *recent = recent_word(buffer, word, &key);
    *recent = (struct recent_code){key, runtime_of(buffer)->hash, address, peek_word(buffer, address)};
}

// The hash of the name that was read while the word was as it is now, or 0.
static __always_inline __u64 name_vouched_by(struct stack_buffer *buffer, enum name_word word)
{
    __u64 key;
    struct recent_code *recent = recent_word(buffer, word, &key);
    if (recent->key != key || peek_word(buffer, recent->start) != recent->size)
        return 0;
    note_dependency(walk_of(buffer), recent->start, recent->size);
    return recent->id;
}

// Whether the thread's name has to be read: it may be longer than the kernel has it, and is not the String that it was
// earlier in this epoch. A whole name is part of the stack's identity, so that the waits under each are kept apart.
static __always_inline bool needs_name(struct stack_buffer *buffer)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    if (!((char *)buffer->record.header.comm)[COMM_SIZE - 2])
        return false;
    runtime->hash = name_vouched_by(buffer, THREAD_HANDLE) ? name_vouched_by(buffer, NAME_FIELD) : 0;
    if (runtime->hash)
        return false;
    forgo_cache(walk_of(buffer));
    runtime->scanned = 0;
    return *told_name_of(&buffer->record.header) != name_not_found(&buffer->record.header);
}

// Sends the name whose bytes start at an offset in `object` of the walk, unless the tracer has it. An empty one
// withdraws the name that the thread had before.
OUTLINED_2(tell_name, start, length)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct thread_name *record = (struct thread_name *)runtime->excerpts;
    record->header = buffer->record.header;
    record->length = length = at_most(length, sizeof(record->text));
    __u64 hash = length ? mix(hash_bytes(buffer, start, length), record->header.tid) : name_not_found(&record->header);
    if (*told_name_of(&record->header) != hash) {
        record->header.type = RECORD_THREAD_NAME;
        record->header.time = bpf_ktime_get_ns();
        bpf_probe_read_kernel(record->text, sizeof(record->text), runtime->object + at_most(start, 32));
        if (!try_send(&record->header, sizeof(*record)))
            return 0;
        *told_name_of(&record->header) = hash;
    }
    if (!length)
        return 0;
    runtime->hash = hash;
    remember_word(buffer, NAME_FIELD, runtime->hotspot.name_field);
    remember_word(buffer, THREAD_HANDLE,
                  peek_word(buffer, runtime->thread_state + hotspot_layout_of(runtime)->thread_object));
    return 0;
}

// Tries the next way to the thread's name: from the current Thread, and in another step from its carrier.
STEP(step_java_name)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    const struct header *header = &buffer->record.header;
    const struct hotspot_layout *layout = hotspot_layout_of(runtime);
    __u64 handle = runtime->scanned % 2 ? layout->carrier_object : layout->thread_object;
    handle = peek_word(buffer, runtime->thread_state + handle);
    __u32 way = runtime->hotspot.name_way, is_narrow = way / (NAME_WAYS / 2);
    runtime->hotspot.name_field = referent(buffer, handle, false) + way % NAME_FIELDS * sizeof(__u32);
    __u64 string = referent(buffer, runtime->hotspot.name_field, is_narrow);
    runtime->hotspot.name_field &= -sizeof(__u64);
    __u64 bytes = referent(buffer, string + 16 + way / NAME_FIELDS % VALUE_FIELDS * sizeof(__u32), is_narrow);
    // A new name can be the last object before a page that the JVM has not touched yet.
    __u64 size = 32 + LONGEST_THREAD_NAME, in_page = PAGE_SIZE - bytes % PAGE_SIZE;
    if (peek_object(buffer, size, bytes) || (in_page < size && peek_object(buffer, size = in_page, bytes))) {
        // An array's length is just ahead of its elements, or of their padding.
        for (__u32 start = 12; start <= 24; start += sizeof(__u32)) {
            __u32 length = field_of(runtime->object, at_most(start, 20) - sizeof(__u32));
            if (field_of(runtime->object, start) == header->comm[0] &&
                start + at_most(length, LONGEST_THREAD_NAME) <= size) {
                tell_name(buffer, start, length);
                return STEP_NATIVE;
            }
        }
    }
    // A whole round ends where it began.
    if (handle) {
        runtime->hotspot.name_way = (way + runtime->scanned % 2) % NAME_WAYS;
        if (++runtime->scanned < 2 * NAME_WAYS)
            return STEP_JAVA_NAME;
    }
    if (runtime->wanted_size)
        return STEP_NATIVE;
    // Only a thread that has an object can have been renamed. One that is ending keeps its last name.
    if (handle)
        tell_name(buffer, 0, 0);
    else
        *told_name_of(header) = name_not_found(header);
    return STEP_NATIVE;
}
