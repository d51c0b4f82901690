package dev.dowse.capture.sources.patch;

import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The addresses that a process does not use, and that neither its heap nor its stack is about to grow into. */
final class FreeSpace {
    private static final long LOWEST = 1 << 16;
    private static final long ROOM_TO_GROW = 1L << 30;

    private final List<Extent> gaps = new ArrayList<>();

    FreeSpace(Task thread) {
        String program = thread.link("exe").orElse("").replace(" (deleted)", "");
        long start = LOWEST;
        boolean heapFollows = false;
        for (Task.Code mapping : thread.mappings()) {
            boolean isProgram = mapping.path().equals(program);
            long end = mapping.start() - (mapping.path().equals("[stack]") ? ROOM_TO_GROW : 0);
            // The heap begins somewhere after the program, and need not have a mapping yet.
            long first = heapFollows ? Math.max(start + 2 * ROOM_TO_GROW, end - ROOM_TO_GROW) : start;
            if (end > first) {
                gaps.add(new Extent(first, end));
            }
            heapFollows = isProgram || mapping.path().equals("[heap]") || (heapFollows && mapping.start() == start);
            start = mapping.end();
            if (mapping.path().equals("[stack]")) {
                break;
            }
        }
    }

    static long wholePages(long size) {
        return (size + Libc.PAGE_SIZE - 1) & -Libc.PAGE_SIZE;
    }

    /** Takes the free pages that are nearest to an address. A page is left on each side, so that no mappings merge. */
    long take(long size, long near, long reach) {
        long needed = size + 2 * Libc.PAGE_SIZE;
        Extent gap = gaps.stream()
                .filter(each -> each.end() - each.start() >= needed)
                .min(Comparator.comparingLong(each -> Math.abs(startIn(each, needed, near) - near)))
                .filter(each -> Math.abs(startIn(each, needed, near) - near) + needed < reach)
                .orElseThrow(() -> new SystemException("it has no free addresses within a jump of its code"));
        long start = startIn(gap, needed, near);
        gaps.remove(gap);
        gaps.add(start == gap.start() ? new Extent(start + needed, gap.end()) : new Extent(gap.start(), start));
        return start + Libc.PAGE_SIZE;
    }

    private static long startIn(Extent gap, long size, long near) {
        return gap.start() > near ? gap.start() : gap.end() - size;
    }
}
