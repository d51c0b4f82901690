package dev.dowse.plan;

import java.util.List;
import java.util.stream.IntStream;

/**
 * What the kernel side needs for a script, beyond its probes. The numbers are routines.
 *
 * @param namesCode whether it has stacks or symbols of either kind
 */
public record Actions(
        List<Table> tables,
        List<Integer> atBegin,
        List<Integer> atEnd,
        List<Timer> intervals,
        List<Timer> profiles,
        boolean namesCode,
        boolean namesUserCode) {
    /** Where a map is kept. One that is only added to has a value for each CPU. One that {@code lingers} can hold deleted entries.
     * @param isVisited whether the kernel side goes through all of it */
    public record Table(
            int keySize, int valueSize, int capacity, boolean isPerCpu, boolean lingers, boolean isVisited) {}

    public record Timer(long periodNanos, int routine) {}

    /** A bit for each. */
    public int visitedTables() {
        return IntStream.range(0, tables.size())
                .filter(i -> tables.get(i).isVisited())
                .map(i -> 1 << i)
                .sum();
    }
}
