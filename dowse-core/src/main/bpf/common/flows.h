// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The state with which a connection's bytes are copied. sources/sockets has the code.
#pragma once
#include "common/state.h"

enum framing {
    FRAMING_NONE,
    FRAMING_CHUNKS, // HTTP/1.1's
    FRAMING_FRAMES, // HTTP/2's
};

// One direction of a connection. After the `wanted` bytes come the `unwanted` ones, and then a chunk's or a frame's
// header.
struct flow {
    __u64 offset;
    __u64 unwanted;
    __u32 wanted;
    __u32 sequence; // TCP's own count of the bytes so far, once there have been any
    __u8 framing;
    bool is_response;
    __u8 header_size;
    __u8 header[21]; // what has come of a frame's header; it is this long only for the verifier
};

struct connection_key {
    __u64 address; // that of a struct sock, or of a TLS library's session
    __u64 owner;   // the socket's inode, or the session's process
};

// The buffers of one transfer, while they are copied.
struct copying {
    struct connection_key of;
    __u64 socket; // a struct socket, or 0 for a session
    __u64 peer;   // where a datagram's address is, or 0
    __u64 address;
    __u64 left; // in the buffer at `address`
    __u64 vector;
    __u64 vectors;
    __u64 total; // what is left in all buffers
    __u64 budget;
    __u64 body; // the length that a head has announced
    __u32 scanned;
    __u32 head_size;
    bool is_compat; // whether `vector` is a 32-bit program's
    bool is_small;
    bool is_chunked;
    bool has_end;
    struct flow flow;
};
