package dev.dowse.arch.x86;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Extent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** An index of the {@link RelativeOffsets} that lead into a file's code, by where they lead. */
final class References {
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
        base = segments.stream().mapToLong(Extent::start).min().orElse(0);
        size = Math.min(segments.stream().mapToLong(Extent::end).max().orElse(0) - base, Integer.MAX_VALUE);
        int expected = (int) (segments.stream()
                                .mapToLong(segment -> elf.loaded(segment.start(), segment.end() - segment.start())
                                        .limit())
                                .sum()
                        / BYTES_FOR_EACH)
                + 2;
        firsts = new int[Integer.highestOneBit(expected)];
        nexts = new int[expected];
        targets = new int[expected];
        offsets = new int[expected];
        RelativeOffsets.forEach(elf, (_, offset, target) -> add(offset - base, target - base));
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
