// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Pieces of the target's memory and descriptions of its files, one after another behind a record.
#pragma once
#include "limits.h"

enum chunk_kind {
    CHUNK_ENTRY,      // memory, as it was on entry
    CHUNK_RETRY,      // an input that could only be read on exit
    CHUNK_EXIT,       // memory, as it was on exit
    CHUNK_DESCRIPTOR, // a description; the chunk's address is the descriptor
    CHUNK_NEW_DESCRIPTOR,
    CHUNK_MAPPING, // a description; the chunk's address lies inside the mapping
};

struct chunk {
    __u64 address;
    __u16 size;
    __u8 kind;
    __u8 unreadable;
} __attribute__((packed));

enum description_kind {
    DESCRIBES_NOTHING,
    DESCRIBES_PATH,   // followed by the path's components, last first, each ending in NUL
    DESCRIBES_PSEUDO, // followed by the file's name
    DESCRIBES_SOCKET, // followed by struct endpoints, then a Unix socket's name
    DESCRIBES_ANONYMOUS,
    DESCRIBES_HEAP,
    DESCRIBES_STACK,
};

struct description {
    __u8 kind;
    __u8 deleted;
    __u8 cut;
    __u32 magic; // the file system's magic number
    __u64 inode;
    __u64 offset; // the offset in the file of a mapping's address
} __attribute__((packed));

struct endpoints {
    __u16 family;
    __u16 type;
    __u16 protocol;
    __u16 local_port;
    __u16 remote_port; // big-endian
    __u16 reserved[3];
    __u64 local[2];
    __u64 remote[2]; // for a Unix socket, the peer's inode
};
