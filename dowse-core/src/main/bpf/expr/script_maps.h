// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// A script's maps. Each is in one of a fixed set of tables, whose sizes and kind the tracer sets before loading.
#pragma once
#include "expr/workspace.h"

struct script script SEC(".data.script") = {};

#define SCRIPT_TABLE(n)                               \
    struct {                                          \
        __uint(type, BPF_MAP_TYPE_HASH);              \
        __uint(key_size, sizeof(__u64));              \
        __uint(value_size, sizeof(struct map_value)); \
        __uint(max_entries, 1);                       \
    } script_table##n SEC(".maps");

// clang-format off
#define EACH_SCRIPT_TABLE(DO) \
    DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) DO(16) \
    DO(17) DO(18) DO(19)
// clang-format on

EACH_SCRIPT_TABLE(SCRIPT_TABLE)

enum {
    RAISE_ATTEMPTS = 8
};

static const __u8 zeros[MAX_TEXT + 8];

// The kernel calls a table's own function directly only from an instruction that always has that table. The comment in
// the assembly keeps the compiler from merging the calls.
#define USE_TABLE(n)                    \
    case n:                             \
        result = USE(&script_table##n); \
        asm volatile("# table " #n);    \
        break;

static __always_inline struct map_value *find_entry(__u64 number, const void *key)
{
    void *result = NULL;
#define USE(table) bpf_map_lookup_elem(table, key)
    switch (number) {
        EACH_SCRIPT_TABLE(USE_TABLE)
    }
#undef USE
    return result;
}

static __always_inline long write_entry(__u64 number, const void *key, const void *value, __u64 flags)
{
    long result = 0;
#define USE(table) bpf_map_update_elem(table, key, value, flags)
    switch (number) {
        EACH_SCRIPT_TABLE(USE_TABLE)
    }
#undef USE
    return result;
}

static __always_inline long delete_entry(__u64 number, const void *key)
{
    long result = 0;
#define USE(table) bpf_map_delete_elem(table, key)
    switch (number) {
        EACH_SCRIPT_TABLE(USE_TABLE)
    }
#undef USE
    return result;
}

static __always_inline void count_script_error(enum script_error error)
{
    __sync_fetch_and_add(&script.errors[error], 1);
}

// The flag that says the statement has met a value that could not be read or computed. The statement then changes no
// map.
static __always_inline __u64 *failure_of(struct workspace *work)
{
    return memory_at(work, SCRIPT_FAILED);
}

static __always_inline void note_failure(struct workspace *work, enum script_error error)
{
    count_script_error(error);
    *failure_of(work) = true;
}

// A table's lock is refused to a program that has interrupted its holder. Linux 6.1 gives only an error's low half.
static __always_inline void count_refusal(int error, __u64 map)
{
    if (error == -E2BIG)
        __sync_fetch_and_add(&script.overflows[at_most(map, SCRIPT_MAPS - 1)], 1);
    else if (error && error != -ENOENT && error != -EEXIST)
        count_script_error(SCRIPT_ERROR_BUSY);
}

// Only a thread that preempts another, or a map that is not a CPU's own, can make an attempt fail.
__noinline int raise_value(struct map_value *value, __u64 number)
{
    for (int attempt = 0; value && attempt < RAISE_ATTEMPTS; attempt++) {
        __u64 was = ONCE(value->number);
        if (was >= number || __sync_val_compare_and_swap(&value->number, was, number) == was)
            return 0;
    }
    count_script_error(SCRIPT_ERROR_BUSY);
    return 0;
}

__noinline int use_map(struct workspace *work, __u32 code, __u32 flags, __u64 place, __u64 packed)
{
    if (!(work = as_map_value(work)))
        return ITEM_WHOLE;
    struct map_operand operand;
    __builtin_memcpy(&operand, &packed, sizeof(operand));
    __u64 table = operand.table;
    if (table >= settings.script_tables)
        return ITEM_WHOLE;
    if (*failure_of(work) && code > STEP_MAP_READ) {
        if (code >= STEP_MAP_ADD)
            pop(work);
        if (flags & STEP_GIVES)
            push(work, 0);
        return ITEM_WHOLE;
    }
    __u64 *key = memory_at(work, place);
    *key = ONCE(script.generations[at_most(operand.map, SCRIPT_MAPS - 1)]);
    struct map_value *value =
        code == STEP_MAP_DELETE || (code == STEP_MAP_WRITE && !(flags & STEP_IN_PLACE)) ? NULL : find_entry(table, key);
    if (code == STEP_MAP_WRITE && value) {
        value->number = *(__u64 *)memory_at(work, operand.value_place);
        return ITEM_WHOLE;
    }
    if (code == STEP_MAP_WRITE || code == STEP_MAP_DELETE) {
        int error = code == STEP_MAP_WRITE ? write_entry(table, key, memory_at(work, operand.value_place), BPF_ANY)
                                           : delete_entry(table, key);
        count_refusal(error, operand.map);
        if (flags & STEP_GIVES)
            push(work, !error);
        return ITEM_WHOLE;
    }
    if (code == STEP_MAP_HAS) {
        // STEP_TALLIES says that the entry may be a tombstone.
        push(work, value && !(flags & STEP_TALLIES && value->count == ENTRY_DELETED));
        return ITEM_WHOLE;
    }
    if (code == STEP_MAP_NUMBER) {
        push(work, !value ? 0 : flags & STEP_TALLIES ? value->count : value->number);
        return ITEM_WHOLE;
    }
    if (code == STEP_MAP_READ) {
        bpf_probe_read_kernel(memory_at(work, operand.value_place), at_most(operand.value_size, sizeof(zeros)),
                              value ?: (void *)zeros);
        return ITEM_WHOLE;
    }

    if (!value) {
        count_refusal(write_entry(table, key, zeros, BPF_NOEXIST), operand.map);
        value = find_entry(table, key);
    }
    __u64 number = pop(work), was = 0;
    if (value && code == STEP_MAP_ADD)
        was = __sync_fetch_and_add(&value->number, number);
    else if (value)
        raise_value(value, number);
    if (value && flags & STEP_TALLIES)
        __sync_fetch_and_add(&value->count, 1);
    if (flags & STEP_GIVES)
        push(work, was);
    return ITEM_WHOLE;
}
