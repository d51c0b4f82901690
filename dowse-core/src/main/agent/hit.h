// What all parts of the agent work with: its settings, and one thread's visit to one site.
#pragma once
#include "abi.h"
#include <stdbool.h>
#include <stddef.h>

#define ONCE(place) (*(volatile __typeof__(place) *)&(place))
#define HIDDEN __attribute__((visibility("hidden")))

extern HIDDEN const struct agent agent;
extern HIDDEN struct patch_area *volatile gate;

enum {
    STACK_POINTER = 7,
    MONOTONIC_CLOCK = 1,
};

// What the entry has pushed. The general registers are in DWARF's order.
struct registers {
    __u64 general[GENERAL_REGISTERS];
    __u64 flags;
    __u64 stub;
    __u64 site;
};

struct hit {
    struct patch_area *area;
    struct patch_thread *thread;
    const struct registers *registers;
    const struct patch_site *site;
    __u64 frame;
    __u64 time; // 0 until it is needed
    __u32 tid;
    bool has_result;
};

static inline const void *table(__u32 offset)
{
    return (const char *)&agent + offset;
}

static inline __u32 hash(__u64 key)
{
    return key * 0x9e3779b97f4a7c15 >> 40;
}

static inline void count_loss(const struct hit *hit, enum loss reason)
{
    __sync_fetch_and_add(&hit->area->lost[reason], 1);
}

// The vDSO reads the same clock as the BPF programs do, with no syscall and no vector register.
static inline __u64 now(void)
{
    __u64 time[2];
    ((int (*)(int, void *))agent.clock)(MONOTONIC_CLOCK, time);
    return time[0] * 1000000000 + time[1];
}

static inline __u64 time_of(struct hit *hit)
{
    return hit->time ?: (hit->time = now());
}

static inline __u32 current_cpu(void)
{
    __u32 cpu;
    ((int (*)(__u32 *, void *, void *))agent.getcpu)(&cpu, NULL, NULL);
    return cpu;
}

static inline __u64 thread_pointer(void)
{
    __u64 pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

static inline void copy_span(struct patch_span *to, const struct patch_span *from)
{
    __builtin_memcpy_inline(to, from, offsetof(struct patch_span, values));
    for (__u32 i = 0; i < to->count && i < PATCH_VALUES; i++)
        to->values[i] = from->values[i];
}
