package dev.dowse.event;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What has changed from one recording to another.
 *
 * @param scale what the old recording's times and counts have been multiplied by, to compare with the new one's
 * @param changes the largest first
 */
public record Diff(
        long oldLengthNanos,
        long newLengthNanos,
        double scale,
        List<Change> changes,
        @Override FlameGraph flameGraph) implements Event.Report {
    public Diff {
        changes = List.copyOf(changes);
    }

    /** What a change is of. */
    public enum Of {
        /** The durations of a syscall or a probe. */
        EVENT,
        /** The running time whose own frame is one function. */
        FUNCTION,
        /** The time blocked for one cause in one function. */
        WAIT;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** One event, function or wait. The old figures have been scaled. A function's counts are of samples. */
    public record Change(Of of, String name, long oldNanos, long newNanos, long oldCount, long newCount, Trend trend) {
        public long nanos() {
            return newNanos - oldNanos;
        }
    }

    /** How something has changed. What has no duration comes more often or less. */
    public enum Trend {
        NEW,
        GONE,
        SLOWER,
        FASTER,
        MORE,
        FEWER;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Override
    public List<Finding> findings() {
        Fields whole = new Fields()
                .with("old_length_ns", oldLengthNanos)
                .with("new_length_ns", newLengthNanos)
                .with("scale", new Value.Real(scale));
        return Stream.concat(
                        Stream.of(Finding.of("comparison", whole)),
                        changes.stream().map(Diff::finding))
                .toList();
    }

    private static Finding finding(Change change) {
        return Finding.of(
                "change",
                new Fields()
                        .with("name", Optional.of(change.name()))
                        .with("of", new Value.Symbol(change.of().label()))
                        .with("trend", new Value.Symbol(change.trend().label()))
                        .with("old_ns", change.oldNanos())
                        .with("new_ns", change.newNanos())
                        .with("old_count", change.oldCount())
                        .with("new_count", change.newCount()));
    }
}
