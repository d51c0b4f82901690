package dev.dowse.plan;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What the BPF programs need for a script, beyond its probes. The integers are indexes of routines.
 *
 * @param namesCode whether the script uses stacks or symbols, of user code or of the kernel
 */
public record Actions(
        List<Table> tables,
        List<Integer> atBegin,
        List<Integer> atEnd,
        List<Timer> intervals,
        List<Timer> profiles,
        boolean namesCode,
        boolean namesUserCode) {
    /**
     * The BPF table of one of the script's maps.
     *
     * @param isPerCpu true for a map that is only added to
     * @param hasTombstones whether deleted entries can stay in it, marked as such
     * @param isVisited whether the BPF programs go through all of it */
    public record Table(
            int keySize, int valueSize, int capacity, boolean isPerCpu, boolean hasTombstones, boolean isVisited) {}

    public record Timer(long periodNanos, int routine) {}

    /** A mask with a bit for each table that the BPF programs iterate over. */
    public int visitedTables() {
        return IntStream.range(0, tables.size())
                .filter(i -> tables.get(i).isVisited())
                .map(i -> 1 << i)
                .sum();
    }
}
