// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Reads the memory of the thread whose frames are walked, and collects those frames. The target controls all that is
// read, so every loop has a bound, and a read that fails gives zeros.
#pragma once
#include "stack/buffers.h"
#include "stack/goroutines.h"

// The current thread, or another that is off the CPU. `is_other` is always a constant.
struct target {
    struct stack_buffer *buffer;
    struct task_struct *task;
    bool is_other;
};

#define LISTED(...) __VA_ARGS__

// Declares a function of a target and some numbers, which is compiled twice. Only a program that can sleep may hold a
// read of another thread, and only a static function can be handed its task. The form for the current thread is global,
// so that it is verified once.
#define OUTLINED(name, parameters, arguments)                                                                        \
    static __always_inline __u64 name##_body(struct target t LISTED parameters);                                     \
    __noinline long name##_own(struct stack_buffer *buffer LISTED parameters)                                        \
    {                                                                                                                \
        return buffer ? name##_body((struct target){buffer, NULL, false} LISTED arguments) : 0;                      \
    }                                                                                                                \
    static __noinline long name##_other(struct stack_buffer *buffer, struct task_struct *task LISTED parameters)     \
    {                                                                                                                \
        return name##_body((struct target){buffer, task, true} LISTED arguments);                                    \
    }                                                                                                                \
    static __always_inline __u64 name(struct target t LISTED parameters)                                             \
    {                                                                                                                \
        return t.is_other ? name##_other(t.buffer, t.task LISTED arguments) : name##_own(t.buffer LISTED arguments); \
    }                                                                                                                \
    static __always_inline __u64 name##_body(struct target t LISTED parameters)

#define OUTLINED_1(name, only) OUTLINED(name, (, __u64 only), (, only))
#define OUTLINED_2(name, first, second) OUTLINED(name, (, __u64 first, __u64 second), (, first, second))

// Declares a step of the walk, which gives the next step.
#define STEP(name) OUTLINED(name, (), ())

static __always_inline bool peek(struct target t, void *into, __u64 size, __u64 address)
{
    return !(t.is_other ? bpf_copy_from_user_task(into, size, (void *)address, t.task, 0)
                        : bpf_probe_read_user(into, size, (void *)address));
}

static __noinline long other_word(struct task_struct *task, __u64 address)
{
    return word_of(task, true, address);
}

static __always_inline __u64 peek_word(struct target t, __u64 address)
{
    return t.is_other ? other_word(t.task, address) : user_word(address);
}

// Reads a structure into `object` or `frame` of the walk, for field_of to take apart.
static __always_inline bool peek_object(struct target t, __u8 *into, __u64 size, __u64 address)
{
    return peek(t, into, at_most(size, OBJECT_BYTES), address);
}

static __always_inline __u64 field_of(const __u8 *object, __u64 offset)
{
    barrier_var(offset);
    return *(__u64 *)(object + offset % OBJECT_BYTES);
}

// Reads a word of the stack, which is quickest at rising addresses.
OUTLINED_1(stack_word, address)
{
    __u64 word = 0;
    if (t.is_other)
        return peek_word(t, address);
    read_word(walk_of(t.buffer), address, UNKNOWN_LAST, &word);
    return word;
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

static __always_inline enum walk_step give_up(struct target t, enum gap_reason reason)
{
    add_frame(t.buffer, FRAME_GIVEN_UP, 0, reason, 0);
    return STEP_DONE;
}

// Ends a run of generated frames: the walk's registers are those of the native frame that has called them.
static __always_inline enum walk_step resume_native(struct target t)
{
    struct walk *walk = walk_of(t.buffer);
    struct runtime_walk *runtime = runtime_of(t.buffer);
    __u64 distance = walk->bp - walk->sp;
    add_frame(t.buffer, FRAME_RESUME, walk->ip, at_most(distance, (__u32)-1), walk->sp);
    runtime->last_resume = walk->sp;
    walk->knows_bp = true;
    walk->count++;
    return runtime->needs_copy ? STEP_SEARCH : STEP_NATIVE;
}

// Moves the walk's registers to the caller of a frame that keeps the frame pointer.
static __always_inline void follow_frame_pointer(struct target t, struct walk *walk)
{
    __u64 frame = walk->bp;
    walk->bp = stack_word(t, frame);
    walk->ip = stack_word(t, frame + sizeof(__u64));
    walk->sp = frame + 2 * sizeof(__u64);
}

// The entry in which something is remembered for the present epoch, if the entry's key is `*key`.
static __always_inline struct recent_code *recent_entry(struct runtime_walk *runtime, __u64 address, __u64 *key)
{
    *key = runtime->epoch ^ address;
    return &runtime->recent[mix(0, address) % RECENT_CODES];
}
