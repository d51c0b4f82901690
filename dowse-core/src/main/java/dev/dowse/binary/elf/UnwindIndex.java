package dev.dowse.binary.elf;

import java.nio.ByteBuffer;
import java.util.Optional;

/** The extents of a file's functions by its .eh_frame_hdr, which survives stripping. */
final class UnwindIndex {
    /** Version 1, then the encodings that every linker uses: a 4-byte count and pairs of 4-byte offsets. */
    private static final int HEADER = 0x3b031b01;

    private static final int ENTRIES = 12;

    private final ElfFile elf;
    private final long base;
    private final ByteBuffer table;
    private final int count;

    UnwindIndex(ElfFile elf, long address, long size) {
        this.elf = elf;
        this.base = address;
        this.table = elf.loaded(address, size);
        this.count = countOf(table);
    }

    private static int countOf(ByteBuffer table) {
        return table.limit() >= ENTRIES && table.getInt(0) == HEADER
                ? Math.clamp(table.getInt(8), 0, (table.limit() - ENTRIES) / 8)
                : 0;
    }

    /** The largest distance between the starts of two functions, by a table that is loaded at {@code base}. */
    static Optional<Extent> largestGap(ByteBuffer table, long base) {
        int[] entries = new int[2 * countOf(table)];
        if (entries.length < 4) {
            return Optional.empty();
        }
        table.asIntBuffer().get(ENTRIES / Integer.BYTES, entries);
        int largest = 0;
        for (int at = 2; at + 2 < entries.length; at += 2) {
            if (entries[at + 2] - entries[at] > entries[largest + 2] - entries[largest]) {
                largest = at;
            }
        }
        return Optional.of(new Extent(base + entries[largest], base + entries[largest + 2]));
    }

    Optional<Extent> covering(long address) {
        int low = 0;
        for (int high = count; low < high; ) {
            int middle = (low + high) >>> 1;
            if (start(middle) <= address) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        if (low == 0) {
            return Optional.empty();
        }
        // A description has its length, its parent's place, its start relative to that field, and its size.
        long description = base + table.getInt(ENTRIES + 8 * (low - 1) + 4);
        ByteBuffer fields = elf.loaded(description, 16);
        long start = start(low - 1);
        return fields.limit() == 16 && description + 8 + fields.getInt(8) == start
                ? Optional.of(new Extent(start, start + fields.getInt(12))).filter(extent -> extent.contains(address))
                : Optional.empty();
    }

    private long start(int index) {
        return base + table.getInt(ENTRIES + 8 * index);
    }
}
