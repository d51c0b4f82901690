package dev.dowse.plan;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What the BPF programs need for a script, beyond its probes. The integers are indexes of routines.
 *
 * @param tableOfMap the index of each map's table
 * @param namesCode whether the script uses stacks or symbols, of user code or of the kernel
 */
public record Actions(
        List<Table> tables,
        List<Integer> tableOfMap,
        KeyLists keyLists,
        List<Integer> atBegin,
        List<Integer> atEnd,
        List<Timer> intervals,
        List<Timer> profiles,
        boolean namesCode,
        boolean namesUserCode) {
    /**
     * The BPF table of one or more of the script's maps.
     *
     * @param isPerCpu true for a map that is only added to
     * @param evicts whether a new key takes the place of an old one when the table is full
     * @param hasTombstones whether deleted entries can stay in it, marked as such
     * @param isVisited whether the BPF programs go through all of it */
    public record Table(
            int keySize,
            int valueSize,
            int capacity,
            boolean isPerCpu,
            boolean evicts,
            boolean hasTombstones,
            boolean isVisited) {
        public boolean canShareWith(Table other) {
            return keySize == other.keySize
                    && isPerCpu == other.isPerCpu
                    && hasTombstones == other.hasTombstones
                    && !evicts
                    && !other.evicts;
        }

        public Table sharedWith(Table other) {
            return new Table(
                    keySize,
                    Math.max(valueSize, other.valueSize),
                    capacity + other.capacity,
                    isPerCpu,
                    false,
                    hasTombstones,
                    isVisited || other.isVisited);
        }
    }

    /** The copies of keys that loops over maps go through. With {@code areInThreads}, several hits can need one at once. */
    public record KeyLists(int bytes, boolean areInThreads) {}

    public record Timer(long periodNanos, int routine) {}

    /** A mask with a bit for each table that the BPF programs iterate over. */
    public int visitedTables() {
        return IntStream.range(0, tables.size())
                .filter(i -> tables.get(i).isVisited())
                .map(i -> 1 << i)
                .sum();
    }
}
