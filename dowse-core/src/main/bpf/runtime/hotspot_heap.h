// SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
// Follows references in the Java heap. ZGC corrects a reference to a moved object only when that is next loaded, or in
// its next cycle, so those of a parked thread are often stale. Until then a table has each object's new place.
#pragma once
#include "arch/x86_64_hotspot.h"
#include "runtime/hotspot_code.h"

// A static field of the JVM, by its address in the file; 0 if the JVM has none.
static __always_inline __u64 static_word(struct stack_buffer *buffer, __u64 address)
{
    return address ? peek_word(buffer, runtime_of(buffer)->use.bias + address) : 0;
}

// ZGC's own hash of an object's place in its page.
static __always_inline __u32 forwarding_hash(__u32 key)
{
    key = (key << 15) - key - 1;
    key = (key ^ key >> 12) * 5;
    key = (key ^ key >> 4) * 2057;
    return key ^ key >> 16;
}

// The table of the page at an offset in the heap, if one generation has emptied that page; else 0.
static __always_inline __u64 forwarding_in(struct stack_buffer *buffer, const struct zgc_layout *zgc, __u64 generation,
                                           __u64 offset)
{
    __u64 pages = peek_word(buffer, static_word(buffer, generation) + zgc->pages);
    return peek_word(buffer, pages + (offset >> ZGC_GRANULE_SHIFT) * sizeof(__u64));
}

// Where the object of a full-width reference is now; 0 if that is not known. It must agree with ZgcLayout.follow.
static __always_inline __u64 follow_reference(struct stack_buffer *buffer, __u64 reference)
{
    const struct hotspot_layout *layout = hotspot_layout_of(runtime_of(buffer));
    __u64 address = without_colour(reference);
    const struct zgc_layout *zgc = address == reference ? &layout->single_zgc : &layout->generational_zgc;
    if (!(reference & static_word(buffer, zgc->bad_colours)))
        return address;
    if (!zgc->young)
        return 0;
    __u64 offset = address & static_word(buffer, zgc->offset_mask), table = 0;
    // A colour that is stale for both generations is of a reference into the old one, if it is marked as remembered.
    bool is_young = !zgc->old || reference & static_word(buffer, zgc->good_in_old);
    if (is_young || (!(reference & static_word(buffer, zgc->good_in_young)) && ~reference & ZGC_REMEMBERED))
        table = forwarding_in(buffer, zgc, zgc->young, offset);
    if (!table && !is_young)
        table = forwarding_in(buffer, zgc, zgc->old, offset);
    if (!table)
        return address;
    __u64 index = (offset - peek_word(buffer, table + zgc->start)) >> peek_word(buffer, table + zgc->shift) % 64;
    __u64 mask = peek_word(buffer, table + zgc->length) - 1, slot = forwarding_hash(index);
    for (__u32 probe = 0; probe < ZGC_MOST_PROBES; probe++) {
        __u64 entry = peek_word(buffer, table + zgc->entries + ((slot + probe) & mask) * sizeof(__u64));
        if (!entry)
            return address;
        if (entry >> ZGC_INDEX_SHIFT == index)
            return address - offset + (entry % (1ul << ZGC_INDEX_SHIFT) >> 1);
    }
    return 0;
}

// The address of the object that a field refers to.
OUTLINED_2(referent, field, is_narrow)
{
    const struct hotspot_layout *layout = hotspot_layout_of(runtime_of(buffer));
    __u64 word = peek_word(buffer, field);
    if (!is_narrow)
        return follow_reference(buffer, word);
    __u64 shift = static_word(buffer, layout->narrow_shift) % 8;
    return static_word(buffer, layout->narrow_base) + ((__u64)(__u32)word << shift);
}
