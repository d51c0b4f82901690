package dev.dowse.event;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.SequencedMap;

/**
 * What had been taken since the trace began, and had not been given back, at one moment.
 *
 * @param isLast false for the report of an interval
 * @param isEstimate whether the blocks have been sampled, so that their counts and bytes are estimates
 * @param leaks memory by its bytes, and then descriptors by their number
 * @param doubted how many blocks, mappings and descriptors are left out, since a loss may have hidden their release
 */
public record LeakReport(
        long startNanos, long endNanos, boolean isLast, boolean isEstimate, List<Leak> leaks, long doubted)
        implements Event.Report {
    public LeakReport {
        leaks = List.copyOf(leaks);
    }

    /** What can leak. */
    public enum Resource {
        /** Memory from malloc, new and their like. */
        BLOCK,
        /** Memory that the program has mapped itself. */
        MAPPING,
        DESCRIPTOR;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }

        public boolean isMemory() {
            return this != DESCRIPTOR;
        }
    }

    /**
     * What one stack has taken.
     *
     * @param bytes 0 for descriptors
     * @param oldestNanos the age of the oldest
     * @param growth the change in a second of the bytes, or of the number of descriptors: since the previous report, and
     *     in the last report since the trace began
     * @param names the commonest few of what the descriptors refer to, with their numbers
     */
    public record Leak(
            Resource resource,
            Stack stack,
            long count,
            long bytes,
            long oldestNanos,
            long newestNanos,
            double growth,
            SequencedMap<String, Long> names) {
        public Leak {
            names = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(names));
        }

        /** The bytes of memory, or the number of descriptors. */
        public long size() {
            return resource.isMemory() ? bytes : count;
        }
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings =
                new ArrayList<>(leaks.stream().map(this::finding).toList());
        if (doubted > 0) {
            findings.add(
                    Finding.of("leak_doubt", new Fields().with("count", doubted).with("to_ns", endNanos)));
        }
        return findings;
    }

    /** Adding up the lines of kind "leak" must count each block once. */
    private Finding finding(Leak leak) {
        boolean isMemory = leak.resource().isMemory();
        Fields fields = new Fields()
                .with("resource", new Value.Symbol(isMemory ? "memory" : "descriptor"))
                .with("type", new Value.Symbol(leak.resource().label()))
                .with("count", leak.count())
                .with("bytes", isMemory ? OptionalLong.of(leak.bytes()) : OptionalLong.empty())
                .with("oldest_ns", leak.oldestNanos())
                .with("newest_ns", leak.newestNanos())
                .with("growth", new Value.Signed(Math.round(leak.growth())))
                .with("to_ns", endNanos);
        if (isEstimate && leak.resource() == Resource.BLOCK) {
            fields.with("estimated", true);
        }
        if (!isMemory) {
            fields.with(
                    "names",
                    new Value.Array(leak.names().keySet().stream()
                            .<Value>map(Value.Text::new)
                            .toList()));
        }
        return Finding.of(isLast ? "leak" : "leak_interval", fields).with("stack", leak.stack());
    }

    /** The memory, or if none has leaked the descriptors. An interval's graph is empty, so that each is drawn once. */
    @Override
    public FlameGraph flameGraph() {
        boolean hasMemory = leaks.stream().anyMatch(leak -> leak.resource().isMemory());
        return new FlameGraph(
                hasMemory ? "memory not freed" : "descriptors not closed",
                hasMemory ? FlameGraph.Unit.BYTES : FlameGraph.Unit.COUNT,
                leaks.stream()
                        .filter(leak -> isLast && leak.resource().isMemory() == hasMemory)
                        .map(leak -> new FlameGraph.Tower(
                                leak.resource().label() + "s", leak.stack(), List.of(), leak.size()))
                        .toList());
    }
}
