// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Recognises a kernel stack without unwinding it, which is most of what a wait would cost. Each frame's size follows
// from its return address, so the same addresses in the same places are the same stack.
//
// The kernel's unwinder does not say where it found each address. So a cache entry begins with every word that holds
// one, and loses those that turn out to be leftovers. Places count from the hook's context, which is just below the
// frames that matter. The outermost frame is a random distance away, and is part of the key.
#pragma once
#include "common/scratch.h"

enum {
    KERNEL_CACHE_ENTRIES = 64,
    KERNEL_CACHED_WORDS = 64,
    KERNEL_CACHED_FRAMES = 32,
    KERNEL_WINDOW_WORDS = 512,
    HOOK_FRAMES = 5, // at most this many are the hook's own, and lie below its context
};

struct kernel_cache_entry {
    __u64 key;
    __u64 id;
    __u32 count; // 0 until the stack has come twice
    bool is_sound;
    __u16 places[KERNEL_CACHED_WORDS]; // word offsets from the hook's context, in rising order
    __u64 values[KERNEL_CACHED_WORDS];
};

struct kernel_walk {
    __u64 context;
    __u64 top;
    __u32 entry;
    __u32 found; // a bit for each frame that has a word in the entry
    __u32 kept;
    __u64 frames[KERNEL_CACHED_FRAMES];
    __u64 window[KERNEL_WINDOW_WORDS];
    struct kernel_cache_entry cache[KERNEL_CACHE_ENTRIES];
};

static __always_inline struct kernel_cache_entry *kernel_entry_of(struct kernel_walk *walk)
{
    return &walk->cache[walk->entry % KERNEL_CACHE_ENTRIES];
}

// Gives the id of the current thread's kernel stack if the cache has it; otherwise 0. `hint` tends to be the
// same for the same stack.
__noinline long find_cached_kernel_stack(struct kernel_walk *walk, __u64 context, __u64 top, __u64 hint)
{
    __u64 outermost;
    if (!walk || bpf_probe_read_kernel(&outermost, sizeof(outermost), (void *)return_address_slot(top)))
        return 0;
    __u64 key = mix(hint, outermost);
    walk->context = context;
    walk->top = top;
    walk->entry = key;
    struct kernel_cache_entry *entry = kernel_entry_of(walk);
    if (entry->key != key) {
        entry->key = key;
        entry->id = entry->is_sound = 0;
    }
    __u64 count = entry->count, words = entry->places[(count - 1) % KERNEL_CACHED_WORDS] % KERNEL_WINDOW_WORDS + 1;
    if (!entry->is_sound || words * sizeof(__u64) > top - context ||
        bpf_probe_read_kernel(walk->window, words * sizeof(__u64), (void *)context))
        return 0;
    for (__u64 i = 0; i < KERNEL_CACHED_WORDS && i < count; i++)
        if (walk->window[entry->places[i] % KERNEL_WINDOW_WORDS] != entry->values[i])
            return 0;
    return entry->id;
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
    for (int i = 0; i < KERNEL_CACHED_FRAMES; i++) {
        // The comparison has no branch, which would double the verifier's work at each step.
        __u64 difference = walk->frames[i] ^ word, differs = difference | -difference;
        barrier_var(differs);
        frames |= (~differs >> 63) << i;
    }
    if (frames) {
        struct kernel_cache_entry *entry = kernel_entry_of(walk);
        __u32 at = walk->kept++ % KERNEL_CACHED_WORDS;
        entry->places[at] = place;
        entry->values[at] = word;
        walk->found |= frames;
    }
    return 0;
}

static long next_kernel_word(__u32 index, struct kernel_walk **context)
{
    struct kernel_walk *walk = *context;
    struct kernel_cache_entry *entry = kernel_entry_of(walk);
    __u32 place = entry->count ? entry->places[index % KERNEL_CACHED_WORDS] : index;
    bool still_holds =
        !entry->count || walk->window[place % KERNEL_WINDOW_WORDS] == entry->values[index % KERNEL_CACHED_WORDS];
    if (still_holds && place < (walk->top - walk->context) / sizeof(__u64))
        keep_kernel_word(walk, place);
    return false;
}

// Caches a kernel stack, after find_cached_kernel_stack has failed and the stack has been unwound to `frames`.
__noinline int cache_kernel_stack(struct kernel_walk *walk, __u64 frames, __u32 depth, __u64 id)
{
    if (!walk)
        return 0;
    struct kernel_cache_entry *entry = kernel_entry_of(walk);
    __u64 size = walk->top - walk->context;
    entry->is_sound = false;
    if (entry->id != id || !depth || depth > KERNEL_CACHED_FRAMES || size > sizeof(walk->window)) {
        entry->id = id;
        entry->count = 0;
        return 0;
    }
    __builtin_memset(walk->frames, 0, sizeof(walk->frames));
    if (bpf_probe_read_kernel(walk->frames, at_most(depth, KERNEL_CACHED_FRAMES) * sizeof(__u64), (void *)frames) ||
        bpf_probe_read_kernel(walk->window, at_most(size, sizeof(walk->window)), (void *)walk->context))
        return 0;
    walk->found = walk->kept = 0;
    struct kernel_walk *context = walk;
    bpf_loop(entry->count ?: size / sizeof(__u64), next_kernel_word, &context, 0);
    __u32 needed = ((1ul << (depth - 1)) - 1) & -(1 << HOOK_FRAMES);
    entry->is_sound = walk->kept && walk->kept <= KERNEL_CACHED_WORDS && (walk->found & needed) == needed;
    entry->count = entry->is_sound ? walk->kept : 0;
    return 0;
}
