// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Reads the memory of the thread whose frames are walked, and collects those frames. The target controls all that is
// read, so every loop has a bound, and a read that fails gives zeros.
#pragma once
#include "runtime/replay.h"

// Declares a function of a stack's buffer and some numbers. It is global, so that it is verified once.
#define OUTLINED(name, parameters, arguments)                                                \
    static __always_inline __u64 name##_body(struct stack_buffer *buffer LISTED parameters); \
    __noinline long name(struct stack_buffer *buffer LISTED parameters)                      \
    {                                                                                        \
        return buffer ? name##_body(buffer LISTED arguments) : 0;                            \
    }                                                                                        \
    static __always_inline __u64 name##_body(struct stack_buffer *buffer LISTED parameters)

#define LISTED(...) __VA_ARGS__
#define OUTLINED_1(name, only) OUTLINED(name, (, __u64 only), (, only))
#define OUTLINED_2(name, first, second) OUTLINED(name, (, __u64 first, __u64 second), (, first, second))

// Declares a step of the walk, which gives the next step. replay.h says what a step has to keep to.
//
// Older verifiers allow eight nested functions and 512 bytes of stack in all, half of which a probe has used by now. So
// below a step there may be two more levels of functions or loops, and what a step works with is best kept in the walk.
#define STEP(name) OUTLINED(name, (), ())

static __always_inline bool peek(struct stack_buffer *buffer, void *into, __u64 size, __u64 address)
{
    if (!runtime_of(buffer)->is_other)
        return !bpf_probe_read_user(into, size, (void *)address);
    return !bpf_probe_read_kernel(into, size, replayed_read(buffer, address, size));
}

OUTLINED_1(read_target_word, address)
{
    __u64 word;
    peek(buffer, &word, sizeof(word), address);
    return word;
}

static __always_inline __u64 peek_word(struct stack_buffer *buffer, __u64 address)
{
    return read_target_word(buffer, address);
}

// These two read a structure into the walk's field of that name, for field_of to take apart.
OUTLINED_2(peek_object, size, address)
{
    return peek(buffer, runtime_of(buffer)->object, at_most(size, OBJECT_BYTES), address);
}

OUTLINED_2(peek_frame, size, address)
{
    return peek(buffer, runtime_of(buffer)->frame, at_most(size, OBJECT_BYTES), address);
}

static __always_inline __u64 field_of(const __u8 *object, __u64 offset)
{
    barrier_var(offset);
    return *(__u64 *)(object + offset % OBJECT_BYTES);
}

enum {
    HASHED_AT_ONCE = 64
};

// Hashes the next of the bytes between the walk's cursor and `hops`. Masks take the place of branches, which would
// double the verifier's work at each word.
static __always_inline bool hash_some_bytes(struct runtime_walk *runtime)
{
    const __u64 *words = (__u64 *)(runtime->object + at_most(runtime->cursor, OBJECT_BYTES - HASHED_AT_ONCE));
    __s64 left = runtime->hops - runtime->cursor;
    __u64 hash = runtime->link;
#pragma unroll
    for (__u32 i = 0; i < HASHED_AT_ONCE / sizeof(__u64); i++) {
        __s64 is_inside = i * sizeof(__u64) - left;
        barrier_var(is_inside);
        is_inside >>= 63;
        barrier_var(is_inside);
        hash = mix(hash, words[i] & is_inside);
    }
    runtime->link = hash;
    runtime->cursor += HASHED_AT_ONCE;
    return left <= HASHED_AT_ONCE;
}

static long hash_next_bytes(__u32 index, struct runtime_walk **context)
{
    return hash_some_bytes(*context);
}

// Hashes bytes of the walk's `object`, and the few more that make whole words of them.
static __always_inline __u64 hash_bytes(struct stack_buffer *buffer, __u64 start, __u64 size)
{
    struct runtime_walk *runtime = runtime_of(buffer), *context = runtime;
    runtime->cursor = start;
    runtime->hops = start + size;
    runtime->link = size;
    if (!hash_some_bytes(runtime))
        bpf_loop(OBJECT_BYTES / HASHED_AT_ONCE, hash_next_bytes, &context, 0);
    return runtime->link;
}

OUTLINED_2(read_stack_word, address, is_depended_on)
{
    __u64 word = 0;
    if (runtime_of(buffer)->is_other)
        peek(buffer, &word, sizeof(word), address);
    else
        read_word(walk_of(buffer), address, UNKNOWN_LAST, &word);
    if (is_depended_on && runtime_of(buffer)->kind == RUNTIME_HOTSPOT)
        note_dependency(walk_of(buffer), address, word);
    return word;
}

// Reads a word of the stack, which is quickest at rising addresses. HotSpot's walk is cached by all such words.
static __always_inline __u64 stack_word(struct stack_buffer *buffer, __u64 address)
{
    return read_stack_word(buffer, address, true);
}

// Compiled code keeps anything in the frame pointer's register, so a walk depends on that only once it uses it.
static __always_inline void restore_frame_pointer(struct stack_buffer *buffer, struct walk *walk, __u64 address)
{
    walk->bp_address = address;
    walk->bp = read_stack_word(buffer, address, false);
}

// The walked frames are in the half of the buffer's data that is only there for the verifier.
static __always_inline struct walked_frame *walked_frames(struct stack_buffer *buffer)
{
    void *frames = buffer->data + STACK_DATA + PAGE_SIZE;
    barrier_var(frames);
    return frames;
}

// Whether a step may still add its frames, and the one that says why the walk ends.
static __always_inline bool has_room_for_frames(const struct runtime_walk *runtime)
{
    const __u64 spare = 4, room = (settings.stack_bytes - PAGE_SIZE) / sizeof(struct walked_frame);
    return runtime->count + spare < (room < MAX_WALKED_FRAMES ? room : MAX_WALKED_FRAMES);
}

// Adds an entry to the walked frames, and to the stack's identity. That leaves out places, which differ from thread to
// thread, and addresses, which the native walk hashes.
__noinline int add_frame(struct stack_buffer *buffer, __u32 kind, __u64 code, __u32 position, __u64 place)
{
    if (!buffer)
        return 0;
    struct runtime_walk *runtime = runtime_of(buffer);
    walked_frames(buffer)[at_most(runtime->count++, MAX_WALKED_FRAMES - 1)] =
        (struct walked_frame){code, place, position, kind};
    if (kind != FRAME_NATIVE && kind != FRAME_BEGIN && kind != FRAME_RESUME)
        runtime->hash = mix(mix(runtime->hash, code), (__u64)position << 32 | kind);
    return 0;
}

static __always_inline enum walk_step give_up(struct stack_buffer *buffer, enum gap_reason reason)
{
    add_frame(buffer, FRAME_GIVEN_UP, 0, reason, 0);
    return STEP_DONE;
}

// Begins a run of generated frames at the walk's registers.
OUTLINED_1(begin_run, origin)
{
    struct runtime_walk *runtime = runtime_of(buffer);
    struct walk *walk = walk_of(buffer);
    const struct stack *record = &buffer->record;
    bool is_top =
        walk->sp == record->registers[STACK_REGISTER] && walk->ip == record->registers[INPUT_IP] && !record->callee;
    runtime->last_begin = walk->sp;
    add_frame(buffer, FRAME_BEGIN, walk->ip, origin, walk->sp);
    if (runtime->kind == RUNTIME_V8) {
        runtime->v8.is_top = is_top;
        runtime->v8.guess = walk->sp;
        runtime->v8.popped = 0;
        return STEP_V8;
    }
    runtime->hotspot.callee = CALLEE_NATIVE;
    return is_top ? STEP_JAVA_TOP : STEP_JAVA;
}

// Ends a run of generated frames: the walk's registers are those of the native frame that has called them.
static __always_inline enum walk_step resume_native(struct stack_buffer *buffer)
{
    struct walk *walk = walk_of(buffer);
    struct runtime_walk *runtime = runtime_of(buffer);
    __u64 distance = walk->bp - walk->sp;
    add_frame(buffer, FRAME_RESUME, walk->ip, at_most(distance, (__u32)-1), walk->sp);
    runtime->last_resume = walk->sp;
    walk->knows_bp = true;
    walk->count++;
    return STEP_NATIVE;
}

// Moves the walk's registers to the caller of a frame that keeps the frame pointer.
static __always_inline void follow_frame_pointer(struct stack_buffer *buffer, struct walk *walk)
{
    __u64 frame = walk->bp;
    restore_frame_pointer(buffer, walk, frame);
    walk->ip = stack_word(buffer, frame + sizeof(__u64));
    walk->sp = frame + 2 * sizeof(__u64);
}

// A hash of a thread's id and of the name that the kernel has for it.
static __always_inline __u64 hash_thread(const struct header *thread)
{
    return mix(mix(mix(0, thread->tid), thread->comm[0]), thread->comm[1]);
}

// The entry in which something is remembered for the present epoch, if the entry's key is `*key`.
static __always_inline struct recent_code *recent_entry(struct runtime_walk *runtime, __u64 address, __u64 *key)
{
    *key = runtime->epoch ^ address;
    return &runtime->recent[mix(0, address) % RECENT_CODES];
}
