// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Where HotSpot has what is read of it. The tracer takes all of this from the JVM's own tables.
#pragma once
#include "limits.h"

// A part of a blob of code. Its address is a pointer in the blob, or else the blob's own, plus an int in the blob. A
// field that is 0 is left out.
struct blob_part {
    __u16 pointer;
    __u16 offset;
};

// What leads to the lock that a thread waits for. Some of it takes the JVM's symbols; without those all of it is 0.
struct hotspot_locks {
    __u64 narrow_references; // the addresses in the file of static fields
    __u64 narrow_classes;
    __u64 compact_headers; // 0 before JDK 24
    __u64 class_base;
    __u64 class_shift;
    __u64 blocker_offset;  // that of parkBlocker in a Thread
    __u64 mirrored_offset; // where a Class has the JVM's structure for it
    __u16 pending_monitor; // in a thread, as is the next
    __u16 waiting_monitor;
    __u16 monitor_object;
};

enum zgc_format {
    ZGC_GRANULE_SHIFT = 21,
    ZGC_REMEMBERED = 0x30, // the bits of a generational reference that say that it is remembered
    ZGC_INDEX_SHIFT = 46,  // an entry has an object's index in its old page above its new offset, and that above a 1
    ZGC_MOST_PROBES = 32,  // a table is at most half full
};

// What leads from a stale reference to its object's new place. It takes the JVM's symbols too.
struct zgc_layout {
    __u64 bad_colours; // the addresses in the file of static fields
    __u64 offset_mask;
    __u64 good_in_young;
    __u64 good_in_old;
    __u64 young; // the whole heap, if it has no generations
    __u64 old;
    __u64 pages; // in a generation: the forwarding table of each granule
    __u64 start; // in such a table, as are the rest
    __u64 shift;
    __u64 length;
    __u64 entries;
};

struct hotspot_layout {
    struct hotspot_locks locks;
    struct zgc_layout single_zgc;
    struct zgc_layout generational_zgc;
    __u64 heaps; // the addresses in the file of static fields
    __u64 interpreter;
    __u64 call_stub_return;
    __u64 narrow_base;
    __u64 narrow_shift;
    __u16 list_length;
    __u16 list_data;
    __u16 heap_start;
    __u16 heap_end;
    __u16 heap_map;
    __u16 heap_shift;
    __u16 block_size;
    __u16 stubs_start;
    __u16 stubs_size;
    __u16 stack_base; // in a thread, as are the next four
    __u16 stack_size;
    __u16 thread_object;  // the handle of what Thread.currentThread() gives
    __u16 carrier_object; // that of the platform thread, which differs while a virtual one is mounted
    __u16 anchor;
    __u16 call_anchor; // in a JavaCallWrapper
    __u16 anchor_sp;
    __u16 anchor_pc;
    __u16 anchor_fp;
    __u16 nmethod_size;
    __u16 blob_name;
    __u16 header_size;
    __u16 frame_size;
    __u16 method;
    __u16 compile_id;
    __u16 original_pc;
    struct blob_part code;
    struct blob_part deopt_handler;
    struct blob_part handle_deopt_handler;
    struct blob_part pcs;
    struct blob_part pcs_end;
    struct blob_part scopes;
    struct blob_part metadata;
    __u16 pc_size;
    __u16 pc_offset;
    __u16 pc_scope;
    __u16 least_byte; // the smallest byte that packed numbers use
    __u16 const_method;
    __u16 bytecodes; // in a ConstMethod, as are the next five
    __u16 bytecodes_size;
    __u16 flags;
    __u16 words;
    __u16 pool;
    __u16 name_index;
    __u16 pool_entries; // in a ConstantPool, as are the next two
    __u16 holder;
    __u16 file_index;
    __u16 class_name;
    __u16 symbol_length;
    __u16 symbol_text;
};
