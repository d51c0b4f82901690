// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Carries out a syscall's plan: the short list of what its decoder will want to read.
#pragma once
#include "common/files.h"
#include "common/memory.h"

MAP(plans, ARRAY, __u32, struct plan, OTHER_SYSCALLS + 1, BPF_F_MMAPABLE);
MAP(variants, HASH, struct variant_key, struct plan, 1, 0);

static __always_inline __u32 id_of(__u32 number, bool compat)
{
    return number >= COMPAT_BASE ? OTHER_SYSCALLS : compat ? number + COMPAT_BASE : number;
}

static __always_inline struct plan *plan_of(__u32 number, bool compat)
{
    __u32 id = id_of(number, compat);
    return bpf_map_lookup_elem(&plans, &id);
}

static __always_inline __u64 argument(const struct span *span, __u64 index)
{
    return span->args[at_most(index, ARGUMENTS - 1)];
}

// ioctl and its like take different arguments for each command.
static __always_inline struct plan *variant_of(struct plan *plan, const struct span *span)
{
    if (!plan->command_mask)
        return plan;
    struct variant_key key = {id_of(span->id, span->flags & SPAN_COMPAT),
                              argument(span, plan->command) & plan->command_mask};
    return bpf_map_lookup_elem(&variants, &key) ?: plan;
}

static __always_inline __u64 operand(const struct span *span, __u32 which)
{
    if (which < ARGUMENTS)
        return argument(span, which);
    if (which == OPERAND_RESULT)
        return span->result;
    if (which == OPERAND_ONE)
        return 1;
    __u32 pointee = 0;
    bpf_probe_read_user(&pointee, sizeof(pointee), (void *)argument(span, which - OPERAND_POINTEE));
    return pointee;
}

static __always_inline int describe_for_rule(struct scratch *scratch, struct thread *thread, __u32 fd)
{
    if (scratch->kind == CHUNK_RETRY)
        return 0;
    __u8 kind = scratch->kind;
    scratch->kind = kind == CHUNK_ENTRY ? CHUNK_DESCRIPTOR : CHUNK_NEW_DESCRIPTOR;
    describe_descriptor(scratch, thread, fd);
    scratch->kind = kind;
    return 0;
}

__noinline int follow_rare_rule(struct scratch *scratch, struct thread *thread, const struct rule *rule)
{
    if (!scratch || !thread || !rule)
        return 0;
    const struct span *span = &thread->syscall;
    __u64 subject = operand(span, rule->subject);
    __u64 total = scratch->kind == CHUNK_EXIT ? span->result : (__u64)-1;
    __u64 count;
    __s32 pair[2];

    switch (rule->operation) {
    case COPY_BITS:
        return copy_bytes(scratch, subject, at_most(((__u32)operand(span, rule->count) + 63ul) / 64 * 8, rule->limit));
    case COPY_STRING:
        return copy_string(scratch, subject, rule->limit);
    case COPY_STRINGS:
        return copy_strings(scratch, subject, rule->limit);
    case COPY_IOVECS:
        return copy_iovecs(scratch, subject, operand(span, rule->count), total, rule->limit);
    case COPY_MESSAGE:
        copy_bytes(scratch, subject, sizeof(struct user_message));
        return copy_message_parts(scratch, subject, 1, total, rule->limit);
    case COPY_MESSAGES:
        count = at_most((__u32)operand(span, rule->count), MAX_MESSAGES);
        copy_bytes(scratch, subject, count * sizeof(struct user_counted_message));
        return copy_message_parts(scratch, subject, count, -1, rule->limit);
    case COPY_DIRECTORY:
        return describe_for_rule(scratch, thread, AT_FDCWD);
    case COPY_DESCRIPTOR_PAIR:
        copy_bytes(scratch, subject, sizeof(pair));
        if (bpf_probe_read_user(pair, sizeof(pair), (void *)subject))
            return 0;
        describe_for_rule(scratch, thread, pair[0]);
        return describe_for_rule(scratch, thread, pair[1]);
    default:
        return 0;
    }
}

// The commonest rules are inlined, since a call costs as much as their work.
static __always_inline void follow_rule(struct scratch *scratch, struct thread *thread, const struct rule *rule)
{
    const struct span *span = &thread->syscall;
    if (rule->operation != COPY_BYTES && rule->operation != COPY_DESCRIPTOR) {
        follow_rare_rule(scratch, thread, rule);
        return;
    }
    __u64 subject = operand(span, rule->subject);
    if (rule->operation == COPY_BYTES)
        add_bytes(scratch, subject, at_most((__u64)(__u32)operand(span, rule->count) * rule->unit, rule->limit));
    else if ((__s32)subject >= 0)
        describe_for_rule(scratch, thread, subject);
}

// Follows the rules whose flags, under the mask, are the wanted ones.
static __always_inline void follow_rules(struct scratch *scratch, struct thread *thread, const struct rule *rules,
                                         __u8 mask, __u8 wanted)
{
    for (int i = 0; i < PLAN_RULES && rules[i].operation; i++)
        if ((rules[i].flags & mask) == wanted)
            follow_rule(scratch, thread, &rules[i]);
}
