// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds HTTP's bodies and Redis's large values, which are most of a connection's bytes and which no parser reads. Where
// it is unsure, all is copied. If it should leave out too much, the parser sees the hole and counts the connection as
// unread.
#pragma once
#include "common/scratch.h"

enum {
    LONGEST_HEAD = 8192,
    MOST_DIGITS = 15,
    FRAME_HEADER = 9,
    HTTP2_PREFACE = 24,
    SHOWN_OF_VALUE = 256, // as much as the parser of Redis can want
    LARGE_VALUE = 4096,
    FIRST_VALUES = 8,
};

#define TEXT4(a, b, c, d) ((__u32)(a) | (b) << 8 | (c) << 16 | (__u32)(d) << 24)
#define TEXT8(a, b, c, d, e, f, g, h) (TEXT4(a, b, c, d) | (__u64)TEXT4(e, f, g, h) << 32)
#define EACH_BYTE(value) ((value)*0x0101010101010101ul)

// Text is examined behind the place where the last chunk can start, which is free until the chunk is made.
static __always_inline __u8 *text_at(struct scratch *scratch, __u64 offset)
{
    return scratch->data + RECORD_DATA + sizeof(struct chunk) + at_most(offset, LONGEST_HEAD + 32);
}

// Gives the number at an offset of the text, times 32, plus the count of its digits; -1 unless a CR ends it.
__noinline long number_in_text(struct scratch *scratch, __u64 offset, __u64 base)
{
    if (!scratch)
        return -1;
    const __u8 *text = text_at(scratch, offset);
    __u64 number = 0;
    for (int i = 0; i < MOST_DIGITS; i++) {
        __u64 digit = text[i];
        if (digit == '\r')
            return i ? (long)(number * 32 + i) : -1;
        // This has no branch, and is right for the digits of either base.
        number = number * base + (digit & 15) + (digit >> 6) * 9;
    }
    return -1;
}

// Looks for the end of a line in the next word of a head, and then at the line that follows.
static long next_word_of_head(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct copying *copying = &scratch->copying;
    __u64 others = *(__u64 *)text_at(scratch, copying->scanned) ^ EACH_BYTE('\n');
    __u64 ends = (others - EACH_BYTE(1)) & ~others & EACH_BYTE(0x80);
    // The lowest bit that is set becomes the count of the bytes up to its own.
    copying->scanned += ends ? ((ends ^ (ends - 1)) & EACH_BYTE(1)) * EACH_BYTE(1) >> 56 : sizeof(__u64);
    if (copying->scanned + 2 > copying->head_size)
        return true;
    if (!ends)
        return false;
    const __u64 *line = (const __u64 *)text_at(scratch, copying->scanned);
    if ((__u16)line[0] == TEXT4('\r', '\n', 0, 0))
        return copying->has_end = true;
    __u64 first = line[0] | EACH_BYTE(' '), second = line[1] | EACH_BYTE(' ');
    if (first == TEXT8('t', 'r', 'a', 'n', 's', 'f', 'e', 'r') &&
        second == TEXT8('-', 'e', 'n', 'c', 'o', 'd', 'i', 'n'))
        copying->is_chunked = true;
    if (first == TEXT8('c', 'o', 'n', 't', 'e', 'n', 't', '-') &&
        second == TEXT8('l', 'e', 'n', 'g', 't', 'h', ':', ' ')) {
        long length = number_in_text(scratch, copying->scanned + 2 * sizeof(__u64), 10);
        copying->body = length < 0 ? 0 : (__u64)length / 32;
    }
    return false;
}

// Copies the start of the buffer as the text. False if it cannot be read.
static __always_inline bool begin_scan(struct scratch *scratch)
{
    struct copying *copying = &scratch->copying;
    __u64 size = at_most(copying->left, LONGEST_HEAD);
    copying->head_size = size;
    copying->scanned = copying->body = copying->is_chunked = copying->has_end = 0;
    return !bpf_probe_read_user(text_at(scratch, 0), size, (void *)copying->address);
}

// Passes over the header of an array of Redis, or over a string, unless that is large.
static long next_value(__u32 index, struct scratch **context)
{
    struct scratch *scratch = *context;
    struct copying *copying = &scratch->copying;
    __u8 type = *text_at(scratch, copying->scanned);
    long found = type == '$' || type == '*' ? number_in_text(scratch, copying->scanned + 1, 10) : -1;
    __u64 length = type == '$' ? (__u64)found / 32 + 2 : 0;
    copying->scanned += (__u64)found % 32 + 3;
    if (found < 0 || copying->scanned > copying->head_size)
        return true;
    if (length < LARGE_VALUE) {
        copying->scanned += length;
        return false;
    }
    copying->flow.wanted = copying->scanned + SHOWN_OF_VALUE;
    copying->flow.unwanted = length - SHOWN_OF_VALUE;
    return true;
}

// Looks for a large value among the first of a command or a reply of Redis, if the buffer begins with one.
static __always_inline void look_at_values(struct scratch *scratch, __u8 first)
{
    struct copying *copying = &scratch->copying;
    bool is_between_messages = !copying->flow.wanted && !copying->flow.unwanted && !copying->flow.framing;
    if (is_between_messages && (first == '$' || first == '*') && !copying->is_small && begin_scan(scratch))
        bpf_loop(FIRST_VALUES, next_value, &scratch, 0);
}

// Starts a flow anew if the buffer begins with the head of a message that can have a body.
static __always_inline void look_at_head(struct scratch *scratch, __u32 word)
{
    struct copying *copying = &scratch->copying;
    struct flow *flow = &copying->flow;
    bool is_response = word == TEXT4('H', 'T', 'T', 'P');
    if (flow->framing == FRAMING_FRAMES || !(is_response || word == TEXT4('P', 'O', 'S', 'T') ||
                                             word == TEXT4('P', 'U', 'T', ' ') || word == TEXT4('P', 'A', 'T', 'C')))
        return;
    *flow = (struct flow){.offset = flow->offset, .sequence = flow->sequence, .is_response = is_response};
    if (!begin_scan(scratch))
        return;
    bpf_loop(LONGEST_HEAD, next_word_of_head, &scratch, 0);
    __u32 end = copying->scanned + 2;
    // The response to a HEAD announces a body, and has none.
    if (!copying->has_end || (end < copying->head_size && *(__u32 *)text_at(scratch, end) == word))
        return;
    flow->wanted = end;
    flow->unwanted = copying->is_chunked ? 0 : copying->body;
    flow->framing = copying->is_chunked ? FRAMING_CHUNKS : FRAMING_NONE;
}

static __always_inline void look_at_chunk(struct scratch *scratch)
{
    struct copying *copying = &scratch->copying;
    struct flow *flow = &copying->flow;
    __u64 size = at_most(copying->left, MOST_DIGITS);
    long found =
        bpf_probe_read_user(text_at(scratch, 0), size, (void *)copying->address) ?: number_in_text(scratch, 0, 16);
    if (found < 32 || (__u64)found % 32 >= size) {
        flow->framing = FRAMING_NONE;
        return;
    }
    flow->wanted = (__u64)found % 32 + 2;
    flow->unwanted = (__u64)found / 32 + 2;
}

static __always_inline void look_at_frame(struct copying *copying)
{
    struct flow *flow = &copying->flow;
    __u64 known = at_most(flow->header_size, FRAME_HEADER - 1);
    __u64 size = at_most(at_most(FRAME_HEADER - known, copying->left), FRAME_HEADER);
    if (bpf_probe_read_user(flow->header + known, size, (void *)copying->address))
        flow->framing = FRAMING_NONE;
    flow->wanted = size;
    flow->header_size = (known + size) % FRAME_HEADER;
    if (flow->header_size)
        return;
    __u32 length = flow->header[0] << 16 | flow->header[1] << 8 | flow->header[2];
    bool is_data = !flow->header[3];
    flow->wanted += is_data ? 0 : length;
    flow->unwanted = is_data ? length : 0;
}

// Gives the size of the next run of the buffer, which is negative if that is not to be copied.
__noinline long next_run_of(struct scratch *scratch)
{
    if (!scratch)
        return 0;
    struct copying *copying = &scratch->copying;
    struct flow *flow = &copying->flow;
    if (!flow->wanted && !flow->unwanted && flow->framing == FRAMING_CHUNKS)
        look_at_chunk(scratch);
    else if (!flow->wanted && !flow->unwanted && flow->framing == FRAMING_FRAMES)
        look_at_frame(copying);
    __u64 size = at_most(copying->left, CHUNK_DATA);
    if (flow->wanted) {
        size = at_most(size, flow->wanted);
        flow->wanted -= size;
    } else if (flow->unwanted) {
        size = at_most(copying->left, flow->unwanted);
        flow->unwanted -= size;
        return copying->is_small ? size : -size;
    }
    return size;
}
