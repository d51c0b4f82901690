// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// The bytes that pass through sockets and TLS sessions, from which the tracer reads requests.
#pragma once
#include "records.h"

enum socket_limit {
    MAX_CONNECTIONS = 65536,
    SOCKET_SYSCALLS = 512,                   // no syscall with a higher number moves a socket's bytes
    SOCKET_CALL_TABLE = 2 * SOCKET_SYSCALLS, // the 32-bit syscalls follow the others
    DISMISSALS = 8192,
};

// How a syscall's arguments lead to its bytes.
enum socket_call {
    SOCKET_NONE,
    SOCKET_BUFFER,
    SOCKET_ADDRESSED, // as sendto
    SOCKET_VECTOR,
    SOCKET_MESSAGE,
    SOCKET_MESSAGES,
    SOCKET_FILE, // as sendfile, whose bytes are not in the target's memory
    SOCKET_SPLICE,
    SOCKET_SHUTDOWN,
    SOCKET_CLOSE,
    SOCKET_MULTIPLEXED,  // socketcall
    SOCKET_WRITES = 128, // is added to one of the others
};

// What a probe's function does. Its last items are the session and the buffer, and on return the number of bytes.
enum tls_role {
    TLS_NONE,
    TLS_READ,
    TLS_WRITE,
    TLS_FREE,
    TLS_GO_READ,  // the probe is on a return instruction, and has no items
    TLS_GO_WRITE, // it has no item on return, since the debug information makes a structure of its results
};

// The tracer dismisses a connection by writing a word at its id's remainder in shared.dismissed. That has the id, and
// below it the turn that is of no use.
enum dismissal {
    TURN_BITS = 16,
    EVERY_TURN = 65535,
};

enum transfer_flag {
    TRANSFER_WRITTEN = 1,
    TRANSFER_PLAINTEXT = 2, // of a TLS session, and not of a socket
    TRANSFER_CIPHER = 4,    // of a socket that carries TLS
    TRANSFER_DATAGRAM = 8,
    TRANSFER_ENDED = 16, // no more bytes go that way
    TRANSFER_CLOSED = 32,
    TRANSFER_OUTSIDE = 64,    // the thread was in none of the --inside calls
    TRANSFER_IO_URING = 128,  // io_uring has moved some bytes, which cannot be seen
    TRANSFER_CONTINUES = 256, // another record has more of the same bytes
};

// Bytes that have gone one way. Chunks follow: a CHUNK_ENTRY for each run that was copied, whose address is its offset;
// a CHUNK_DESCRIPTOR in a socket's first record; and a CHUNK_EXIT with a datagram's peer.
struct transfer {
    struct header header;
    __u64 connection; // an id that is never used again
    __u64 began;
    __u64 ended;
    __u64 offset;       // how many bytes have gone that way before, sent or not
    __u64 other_offset; // the same for the other way
    __u64 size;
    __u64 goroutine_id;
    __u64 stack_key;    // 0 if no stack was sent
    __u32 stack_thread; // 0 unless that stack was deferred
    __u32 write;        // a write's number; in a read, that of a write which is under way, or 0
    __u16 flags;
    __u16 turn; // how often the bytes have changed direction, short of EVERY_TURN
};
