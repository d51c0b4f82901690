// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Unwinds a stack in the kernel, by rules that the tracer has learned from copies of earlier ones. At an address
// without a rule the walk gives up: the stack is then copied, and its rules are cached for the next walk.
#pragma once
#include "common/scratch.h"

enum {
    WINDOW = 4096,
    LOOK_BACK = 64, // a walk may want a frame's saved registers after its return address, which is above them
    GENERATIONS = 16384,
    UNKNOWN_LAST = 0,
    STACK_CACHE_ENTRIES = 32,
    CACHED_WORDS = 128,
};

enum progress {
    WALK_GOES_ON,
    WALK_ENDED,
    WALK_FAILED,
};

// All that one walk depended on. Comparing it with a stack costs a fraction of walking again. It vouches only for the
// return addresses, from which identity.h makes the stack's id.
struct stack_cache_entry {
    __u64 key; // a hash of the registers that the walk began with, or 0
    __u64 bp;  // the first frame pointer if the walk used it, or 0
    __u64 addresses_hash;
    __u64 epoch; // in which the words vouch for generated frames too, and the hash of those
    __u64 runtime_hash;
    __u64 last; // the last of the stack addresses that were read
    __u64 count;
    struct {
        __u64 address;
        __u64 value;
    } words[CACHED_WORDS];
};

// The state of a walk, kept between the rounds of its loop.
struct walk {
    __u64 ip;
    __u64 sp;
    __u64 bp;
    __u64 bp_address; // where bp was read from; 0 while bp is still the register's value
    __u64 salt;
    __u64 addresses_hash;
    __u64 window_start;
    __u32 window_size;
    __u32 count;
    __u32 progress;
    bool knows_bp;
    __u32 entry; // the cache entry that this walk fills
    struct stack_cache_entry cache[STACK_CACHE_ENTRIES];
    __u8 window[WINDOW + sizeof(__u64)] __attribute__((aligned(8)));
};

// The unwind rules, which the tracer writes through a mapping.
MAP(unwind_rules, ARRAY, __u32, struct unwind_bucket, 1, BPF_F_MMAPABLE);

// Counts the changes to each process's code. Processes that share an index only make each other's rules be learned
// again.
__u32 generations[GENERATIONS];

static __always_inline void invalidate_unwind_rules(struct task_struct *task)
{
    __sync_fetch_and_add(&generations[(__u32)task->tgid % GENERATIONS], 1);
}

// A hash that stands for a process as long as its code stays the same.
static __always_inline __u64 salt_of(struct task_struct *task)
{
    __u32 tgid = task->tgid;
    __u32 generation = ONCE(generations[tgid % GENERATIONS]) + ONCE(shared.mappings_missed);
    return mix(0, (__u64)tgid << 32 | generation);
}

// Marks the processes for which a record of a change to their code has been lost. Until the tracer looks at all
// processes again, it would give their frames the names of what was there before.
__u32 doubts[GENERATIONS];

static __always_inline void doubt_mappings(struct task_struct *task)
{
    ONCE(doubts[(__u32)task->tgid % GENERATIONS]) = ONCE(shared.mappings_missed) + 1;
}

static __always_inline bool are_mappings_doubted(struct task_struct *task)
{
    return ONCE(doubts[(__u32)task->tgid % GENERATIONS]) == ONCE(shared.mappings_missed) + 1;
}

// The unwind rule for a key, or 0 if there is none. An entry that is being written fails its check.
static __always_inline __u64 find_unwind_rule(__u64 key)
{
    __u32 index = (key ^ key >> UNWIND_SPREAD) % UNWIND_BUCKETS;
    struct unwind_bucket *bucket = bpf_map_lookup_elem(&unwind_rules, &index);
    for (int way = 0; bucket && way < UNWIND_WAYS; way++) {
        __u64 rule = ONCE(bucket->rules[way]);
        if ((ONCE(bucket->checks[way]) ^ mix(0, rule)) == key)
            return rule;
    }
    return 0;
}

// Reads a stack word through a window, since reading many bytes of user memory costs the same as reading one word. A
// window ends with the `last` word that will be wanted, and never crosses into a page that may be absent.
static __always_inline bool read_word(struct walk *walk, __u64 address, __u64 last, __u64 *word)
{
    if (address % sizeof(*word))
        return false;
    if (address - walk->window_start >= walk->window_size) {
        __u64 start = address - at_most(address % PAGE_SIZE, LOOK_BACK), size = PAGE_SIZE - start % PAGE_SIZE;
        size = at_most(last >= address && last - start < size ? last - start + sizeof(*word) : size, WINDOW);
        if (bpf_probe_read_user(walk->window, size, (void *)start))
            return false;
        walk->window_start = start;
        walk->window_size = size;
    }
    *word = *(__u64 *)(walk->window + ((address - walk->window_start) & (WINDOW - sizeof(*word))));
    return true;
}

static __always_inline struct stack_cache_entry *cache_entry_of(struct walk *walk)
{
    return &walk->cache[walk->entry % STACK_CACHE_ENTRIES];
}

static __always_inline void note_dependency(struct walk *walk, __u64 address, __u64 value)
{
    struct stack_cache_entry *entry = cache_entry_of(walk);
    if (!address) {
        entry->bp = value;
        return;
    }
    __u64 at = entry->count++ % CACHED_WORDS;
    entry->words[at].address = address;
    entry->words[at].value = value;
}

// Keeps a walk out of the cache, because more than the stack's words has decided it.
static __always_inline void forgo_cache(struct walk *walk)
{
    cache_entry_of(walk)->count += CACHED_WORDS + 1;
}

static __always_inline __u64 cache_key(const struct stack *record)
{
    return mix(mix(record->salt, record->registers[INPUT_IP]), record->registers[STACK_REGISTER]);
}

// Gives the hash of return addresses that a walk of the current thread's stack would, if an earlier one shows it;
// otherwise 0.
__noinline long find_cached_stack(struct walk *walk, const struct stack *record)
{
    if (!walk || !record)
        return 0;
    __u64 key = cache_key(record), word;
    struct stack_cache_entry *entry = &walk->cache[key % STACK_CACHE_ENTRIES];
    if (entry->key != key || (entry->bp && entry->bp != record->registers[FRAME_REGISTER]))
        return 0;
    walk->window_size = 0;
    for (__u64 i = 0, count = entry->count; i < CACHED_WORDS && i < count; i++)
        if (!read_word(walk, entry->words[i].address, entry->last, &word) || word != entry->words[i].value)
            return 0;
    return entry->addresses_hash;
}

static __always_inline void begin_walk(struct walk *walk, const struct stack *record)
{
    walk->ip = record->registers[INPUT_IP];
    walk->sp = record->registers[STACK_REGISTER];
    walk->bp = record->registers[FRAME_REGISTER];
    walk->salt = walk->addresses_hash = record->salt;
    walk->bp_address = walk->window_size = walk->count = 0;
    walk->knows_bp = true;
    walk->entry = cache_key(record);
    struct stack_cache_entry *entry = cache_entry_of(walk);
    entry->key = entry->bp = entry->count = 0;
}

// Ends a walk, and caches it if it fits. False if the walk failed.
static __always_inline bool end_walk(struct walk *walk, const struct stack *record)
{
    struct stack_cache_entry *entry = cache_entry_of(walk);
    entry->addresses_hash = walk->addresses_hash;
    entry->last = return_address_slot(walk->sp);
    if (walk->progress == WALK_ENDED && entry->count <= CACHED_WORDS)
        entry->key = cache_key(record);
    return walk->progress == WALK_ENDED;
}

// Unwinds one frame, as Unwinder.java does. `first_frame` is the stack pointer with which the process began.
static __always_inline enum progress walk_on(struct walk *walk, __u64 first_frame, __u32 most_frames)
{
    bool after_call = walk->count++;
    union {
        __u64 word;
        struct unwind_rule fields;
    } rule = {find_unwind_rule((after_call ? walk->ip : ~walk->ip) ^ walk->salt)};
    __u8 kind = rule.fields.kind;
    walk->addresses_hash = mix(walk->addresses_hash, walk->ip);
    if (!kind || (kind == UNWIND_FROM_BP && !walk->knows_bp))
        return WALK_FAILED;
    if (kind == UNWIND_LAST || walk->sp == first_frame || walk->count > most_frames)
        return WALK_ENDED;

    __u64 frame = (kind == UNWIND_FROM_BP ? walk->bp : walk->sp) + rule.fields.frame;
    if (return_address_slot(frame) < walk->sp)
        return WALK_FAILED;
    if (kind == UNWIND_FROM_BP)
        note_dependency(walk, walk->bp_address, walk->bp);
    if (rule.fields.saved_bp) {
        walk->bp_address = frame - rule.fields.saved_bp * sizeof(__u64);
        walk->knows_bp = read_word(walk, walk->bp_address, UNKNOWN_LAST, &walk->bp);
    }
    walk->sp = frame;
    bool found = read_word(walk, return_address_slot(frame), UNKNOWN_LAST, &walk->ip);
    note_dependency(walk, return_address_slot(frame), walk->ip);
    return found ? WALK_GOES_ON : WALK_FAILED;
}
