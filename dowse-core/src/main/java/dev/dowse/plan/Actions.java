package dev.dowse.plan;

import java.util.List;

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
    /** Where a map is kept. One that is only added to has a value for each CPU. One that {@code lingers} can hold deleted entries. */
    public record Table(int keySize, int valueSize, int capacity, boolean isPerCpu, boolean lingers) {}

    public record Timer(long periodNanos, int routine) {}
}
