// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Recognises a kernel stack without unwinding it, which is most of what a wait would cost. Each frame's size follows
// from its return address, so the same addresses in the same places are the same stack.
//
// The kernel's unwinder does not say where it found each address. So a trail begins with every word that holds one, and
// loses those that turn out to be leftovers. Places count from the hook's context, which is just below the frames that
// matter. The outermost frame is a random distance away, and is part of the key.
#pragma once
#include "arch/x86_64.h"
#include "common/scratch.h"

enum {
    KERNEL_TRAILS = 64,
    KERNEL_TRAIL_WORDS = 64,
    KERNEL_TRAIL_FRAMES = 32,
    KERNEL_WINDOW_WORDS = 512,
    HOOK_FRAMES = 5, // at most this many are the hook's own, and lie below its context
};

struct kernel_trail {
    __u64 key;
    __u64 fingerprint;
    __u32 count; // 0 until the stack has come twice
    bool is_sound;
    __u16 places[KERNEL_TRAIL_WORDS]; // rising
    __u64 values[KERNEL_TRAIL_WORDS];
};

struct kernel_walk {
    __u64 context;
    __u64 top;
    __u32 trail;
    __u32 found; // a bit for each frame that has a word in the trail
    __u32 kept;
    __u64 frames[KERNEL_TRAIL_FRAMES];
    __u64 window[KERNEL_WINDOW_WORDS];
    struct kernel_trail trails[KERNEL_TRAILS];
};

static __always_inline struct kernel_trail *kernel_trail_of(struct kernel_walk *walk)
{
    return &walk->trails[walk->trail % KERNEL_TRAILS];
}

// Gives the fingerprint of the current thread's kernel stack if a trail shows it; otherwise 0. `hint` tends to be the
// same for the same stack.
__noinline long follow_kernel_trail(struct kernel_walk *walk, __u64 context, __u64 top, __u64 hint)
{
    __u64 outermost;
    if (!walk || bpf_probe_read_kernel(&outermost, sizeof(outermost), (void *)top - RETURN_ADDRESS_SIZE))
        return 0;
    __u64 key = mix(hint, outermost);
    walk->context = context;
    walk->top = top;
    walk->trail = key;
    struct kernel_trail *trail = kernel_trail_of(walk);
    if (trail->key != key) {
        trail->key = key;
        trail->fingerprint = trail->is_sound = 0;
    }
    __u64 count = trail->count, words = trail->places[(count - 1) % KERNEL_TRAIL_WORDS] % KERNEL_WINDOW_WORDS + 1;
    if (!trail->is_sound || words * sizeof(__u64) > top - context ||
        bpf_probe_read_kernel(walk->window, words * sizeof(__u64), (void *)context))
        return 0;
    for (__u64 i = 0; i < KERNEL_TRAIL_WORDS && i < count; i++)
        if (walk->window[trail->places[i] % KERNEL_WINDOW_WORDS] != trail->values[i])
            return 0;
    return trail->fingerprint;
}

// Keeps a word of the window if it is one of the frames' addresses.
__noinline int keep_kernel_word(struct kernel_walk *walk, __u32 place)
{
    if (!walk)
        return 0;
    __u64 word = walk->window[place % KERNEL_WINDOW_WORDS];
    if (word < KERNEL_CODE)
        return 0;
    __u32 frames = 0;
    for (int i = 0; i < KERNEL_TRAIL_FRAMES; i++) {
        // Without a branch, which would double the verifier's work at each step.
        __u64 difference = walk->frames[i] ^ word, differs = difference | -difference;
        barrier_var(differs);
        frames |= (~differs >> 63) << i;
    }
    if (frames) {
        struct kernel_trail *trail = kernel_trail_of(walk);
        __u32 at = walk->kept++ % KERNEL_TRAIL_WORDS;
        trail->places[at] = place;
        trail->values[at] = word;
        walk->found |= frames;
    }
    return 0;
}

static long next_kernel_word(__u32 index, struct kernel_walk **context)
{
    struct kernel_walk *walk = *context;
    struct kernel_trail *trail = kernel_trail_of(walk);
    __u32 place = trail->count ? trail->places[index % KERNEL_TRAIL_WORDS] : index;
    bool still_holds =
        !trail->count || walk->window[place % KERNEL_WINDOW_WORDS] == trail->values[index % KERNEL_TRAIL_WORDS];
    if (still_holds && place < (walk->top - walk->context) / sizeof(__u64))
        keep_kernel_word(walk, place);
    return false;
}

// After follow_kernel_trail has failed, and the stack has been unwound to `frames`.
__noinline int mend_kernel_trail(struct kernel_walk *walk, __u64 frames, __u32 depth, __u64 fingerprint)
{
    if (!walk)
        return 0;
    struct kernel_trail *trail = kernel_trail_of(walk);
    __u64 size = walk->top - walk->context;
    trail->is_sound = false;
    if (trail->fingerprint != fingerprint || !depth || depth > KERNEL_TRAIL_FRAMES || size > sizeof(walk->window)) {
        trail->fingerprint = fingerprint;
        trail->count = 0;
        return 0;
    }
    __builtin_memset(walk->frames, 0, sizeof(walk->frames));
    if (bpf_probe_read_kernel(walk->frames, at_most(depth, KERNEL_TRAIL_FRAMES) * sizeof(__u64), (void *)frames) ||
        bpf_probe_read_kernel(walk->window, at_most(size, sizeof(walk->window)), (void *)walk->context))
        return 0;
    walk->found = walk->kept = 0;
    struct kernel_walk *context = walk;
    bpf_loop(trail->count ?: size / sizeof(__u64), next_kernel_word, &context, 0);
    __u32 needed = ((1ul << (depth - 1)) - 1) & -(1 << HOOK_FRAMES);
    trail->is_sound = walk->kept && walk->kept <= KERNEL_TRAIL_WORDS && (walk->found & needed) == needed;
    trail->count = trail->is_sound ? walk->kept : 0;
    return 0;
}
