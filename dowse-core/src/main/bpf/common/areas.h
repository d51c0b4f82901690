// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Finds the mapping that holds an address.
#pragma once
#include "common/state.h"

// A pointer to a node of the tree of mappings has the node's type in its low bits.
enum {
    NODE_BITS = 0xff,
    NODE_TYPE_SHIFT = 3,
    LEAF_NODE = 1,
    NODE_WITH_GAPS = 3,
    MAX_TREE_HEIGHT = 8,
    PIVOTS_AT_ONCE = 4,
};

// The child that covers an address. Each pivot is the last address of its slot, and 0 after the last slot in use.
__noinline long child_covering(__u64 tagged, __u64 address)
{
    void *node = (void *)(tagged & ~(__u64)NODE_BITS);
    struct maple_range_64 *wide = node;
    struct maple_arange_64 *narrow = node;
    bool is_narrow = (tagged >> NODE_TYPE_SHIFT & 0xf) == NODE_WITH_GAPS;
    // A few at a time, since this is called from deep in a stack that has 512 bytes in all.
    __u64 pivots[PIVOTS_AT_ONCE], child = 0;
    int count = is_narrow ? 9 : 15, slot = 0;
    for (; slot < count; slot++) {
        if (slot % PIVOTS_AT_ONCE == 0)
            bpf_probe_read_kernel(pivots, sizeof(pivots), (is_narrow ? narrow->pivot : wide->pivot) + slot);
        if (!pivots[slot % PIVOTS_AT_ONCE] || pivots[slot % PIVOTS_AT_ONCE] >= address)
            break;
    }
    bpf_probe_read_kernel(&child, sizeof(child), (is_narrow ? narrow->slot : wide->slot) + slot);
    return child;
}

// bpf_find_vma works only once in a hook that has interrupts off, and a fault has two addresses. This search takes no
// lock, so it checks what it finds, and finds nothing if another thread is changing the mappings there just now.
static __always_inline struct vm_area_struct *area_at(struct mm_struct *memory, __u64 address)
{
    __u64 entry = (__u64)READ(memory, mm_mt.ma_root);
    bool was_leaf = false;
    for (int level = 0; level < MAX_TREE_HEIGHT && !was_leaf; level++) {
        was_leaf = (entry >> NODE_TYPE_SHIFT & 0xf) == LEAF_NODE;
        entry = child_covering(entry, address);
    }
    struct vm_area_struct *area = (struct vm_area_struct *)entry;
    return READ(area, vm_mm) == memory && READ(area, vm_start) <= address && address < READ(area, vm_end) ? area : NULL;
}

__noinline long area_of_current(__u64 address)
{
    return (long)area_at(READ(current, mm), address);
}

static __always_inline struct file *file_at(__u64 address)
{
    return READ((struct vm_area_struct *)area_of_current(address), vm_file);
}
