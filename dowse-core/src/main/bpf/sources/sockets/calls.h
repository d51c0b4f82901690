// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Which syscalls move a socket's bytes, and where their arguments say that those are, in 64-bit and 32-bit programs.
#pragma once
#include "common/memory.h"

// The calls that socketcall stands for in a 32-bit program.
enum multiplexed_call {
    SYS_SEND = 9,
    SYS_RECV = 10,
    SYS_SENDTO = 11,
    SYS_RECVFROM = 12,
    SYS_SHUTDOWN = 13,
    SYS_SENDMSG = 16,
    SYS_RECVMSG = 17,
    SYS_RECVMMSG = 19,
    SYS_SENDMMSG = 20,
};

struct compat_counted_message {
    __u32 name;
    __u32 name_length;
    __u32 iovecs;
    __u32 iovec_count;
    __u32 control;
    __u32 control_length;
    __u32 flags;
    __u32 length;
};

static __always_inline __u32 socket_call_of(const struct pt_regs *regs, bool compat)
{
    __u64 number = syscall_number(regs), index = number + (compat ? SOCKET_SYSCALLS : 0);
    barrier_var(index);
    return number < SOCKET_SYSCALLS && index < SOCKET_CALL_TABLE ? settings.socket_calls[index] : SOCKET_NONE;
}

// Reads a word of the target's own size.
static __always_inline __u64 word_of_size(__u64 address, bool compat)
{
    __u64 word = 0;
    bpf_probe_read_user(&word, compat ? 4 : 8, (void *)address);
    return word;
}

// Fills in a call's arguments. For socketcall, those are in memory, and the result is the call that it stands for.
static __always_inline __u32 take_arguments(const struct pt_regs *regs, bool compat, __u32 call, __u64 *args)
{
    syscall_arguments(regs, compat, args);
    if (call != SOCKET_MULTIPLEXED)
        return call;
    __u64 which = args[0], words = args[1];
#pragma unroll
    for (int i = 0; i < 5; i++)
        args[i] = word_of_size(words + 4 * i, true);
    if (which == SYS_SEND || which == SYS_RECV)
        args[4] = 0;
    bool writes = which == SYS_SEND || which == SYS_SENDTO || which == SYS_SENDMSG || which == SYS_SENDMMSG;
    call = which >= SYS_SEND && which <= SYS_RECVFROM       ? SOCKET_ADDRESSED
           : which == SYS_SENDMSG || which == SYS_RECVMSG   ? SOCKET_MESSAGE
           : which == SYS_SENDMMSG || which == SYS_RECVMMSG ? SOCKET_MESSAGES
           : which == SYS_SHUTDOWN                          ? SOCKET_SHUTDOWN
                                                            : SOCKET_NONE;
    return call | (writes ? SOCKET_WRITES : 0);
}

#define MESSAGE_FIELD(field, compat)                                     \
    ((compat) ? __builtin_offsetof(struct compat_counted_message, field) \
              : __builtin_offsetof(struct user_message, field))

// Points a transfer at the bytes of a call, or of one of its messages. Its total is the call's result so far.
static __always_inline void locate_bytes(struct copying *copying, __u32 call, const __u64 *args, __u64 index)
{
    bool compat = copying->is_compat;
    if (call == SOCKET_BUFFER || call == SOCKET_ADDRESSED) {
        copying->address = args[1];
        copying->left = copying->total;
        copying->peer = call == SOCKET_ADDRESSED ? args[4] : 0;
    } else if (call == SOCKET_VECTOR) {
        copying->vector = args[1];
        copying->vectors = args[2];
    } else if (call == SOCKET_MESSAGE || call == SOCKET_MESSAGES) {
        __u64 each =
            args[1] + index * (compat ? sizeof(struct compat_counted_message) : sizeof(struct user_counted_message));
        copying->peer = word_of_size(each + MESSAGE_FIELD(name, compat), compat);
        copying->vector = word_of_size(each + MESSAGE_FIELD(iovecs, compat), compat);
        copying->vectors = word_of_size(each + MESSAGE_FIELD(iovec_count, compat), compat);
        __u64 length = compat ? __builtin_offsetof(struct compat_counted_message, length)
                              : __builtin_offsetof(struct user_counted_message, length);
        if (call == SOCKET_MESSAGES && copying->total)
            copying->total = word_of_size(each + length, true);
    }
}
