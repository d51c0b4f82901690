package dev.dowse.arch.x86;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Extent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The calls, jumps and addresses in a file that lead into its code by a 32-bit relative offset. They are found by their
 * bytes, so that none is missed, and some are no instructions.
 */
final class References {
    /** Code is copied to an array, which code that the JVM has not optimised reads many times faster. */
    private static final int CHUNK = 1 << 12;

    private static final int LEAD = 2;
    private static final int BYTES_FOR_EACH = 32;

    /** The addresses of the code's start and end, from which the others count. */
    private final long base;

    private final long size;

    // This is a hash table with chains, in which 0 ends a chain.
    private final int[] firsts;
    private int[] nexts;
    private int[] targets;
    private int[] offsets;
    private int count = 1;

    References(ElfFile elf) {
        List<Extent> segments = elf.codeSegments();
        List<ByteBuffer> contents = segments.stream()
                .map(segment -> elf.loaded(segment.start(), segment.end() - segment.start()))
                .toList();
        base = segments.stream().mapToLong(Extent::start).min().orElse(0);
        size = Math.min(segments.stream().mapToLong(Extent::end).max().orElse(0) - base, Integer.MAX_VALUE);
        int expected = (int) (contents.stream().mapToLong(ByteBuffer::limit).sum() / BYTES_FOR_EACH) + 2;
        firsts = new int[Integer.highestOneBit(expected)];
        nexts = new int[expected];
        targets = new int[expected];
        offsets = new int[expected];
        byte[] chunk = new byte[LEAD + CHUNK + Integer.BYTES - 1];
        for (int i = 0; i < segments.size(); i++) {
            ByteBuffer bytes = contents.get(i);
            for (int from = 0; from < bytes.limit(); from += CHUNK) {
                int before = Math.min(from, LEAD);
                int length = Math.min(chunk.length - LEAD, bytes.limit() - from);
                Arrays.fill(chunk, 0, LEAD, (byte) 0);
                bytes.get(from - before, chunk, LEAD - before, before + length);
                scan(chunk, LEAD + length, segments.get(i).start() - base + from - LEAD);
            }
        }
    }

    private void scan(byte[] bytes, int length, long start) {
        for (int at = LEAD; at <= length - Integer.BYTES; at++) {
            int last = bytes[at - 1] & 0xff;
            if ((last | 1) == 0xe9
                    || (last >> 4 == 8 && bytes[at - 2] == 0x0f)
                    || ((last & 0xc7) == 5 && bytes[at - 2] == (byte) 0x8d)) {
                int low = (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff) << 16;
                add(start + at, start + at + Integer.BYTES + (low | bytes[at + 3] << 24));
            }
        }
    }

    private void add(long offset, long target) {
        if (target < 0 || target >= size) {
            return;
        }
        if (count == nexts.length) {
            nexts = Arrays.copyOf(nexts, 2 * count);
            targets = Arrays.copyOf(targets, 2 * count);
            offsets = Arrays.copyOf(offsets, 2 * count);
        }
        int home = homeOf(target);
        nexts[count] = firsts[home];
        targets[count] = (int) target;
        offsets[count] = (int) offset;
        firsts[home] = count++;
    }

    private int homeOf(long target) {
        return (int) (target >> 2) & (firsts.length - 1);
    }

    /** The addresses of the offsets that lead to an address, in rising order. */
    List<Long> to(long address) {
        List<Long> found = new ArrayList<>();
        for (int i = firsts[homeOf(address - base)]; i != 0; i = nexts[i]) {
            if (targets[i] == address - base) {
                found.add(base + offsets[i]);
            }
        }
        return found.reversed();
    }
}
