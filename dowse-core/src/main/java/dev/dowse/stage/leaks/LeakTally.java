package dev.dowse.stage.leaks;

import dev.dowse.event.LeakReport;
import dev.dowse.event.stream.DistinctStacks;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.TimeUnit;

/** Adds up what is held at one moment, by stack. */
final class LeakTally {
    private static final int MOST_NAMES = 5;
    private static final int MOST_NAMES_COUNTED = 256;

    /** {@code stack} is a number of the {@link DistinctStacks}. */
    record Key(LeakReport.Resource resource, int stack) {}

    private static final class Sum {
        final Map<String, Long> names = new HashMap<>();
        double count;
        long bytes;
        long earliest = Long.MAX_VALUE;
        long latest;
    }

    private final DistinctStacks stacks;
    private final Map<Key, Sum> sums = new HashMap<>();
    private double doubted;

    LeakTally(DistinctStacks stacks) {
        this.stacks = stacks;
    }

    /** {@code count} is how many this one stands for, and {@code bytes} their size together. */
    void add(LeakReport.Resource resource, Held held, double count, long bytes) {
        if (held.isDoubted()) {
            doubted += count;
            return;
        }
        Sum sum = sums.computeIfAbsent(new Key(resource, stacks.numberOf(held.stack())), _ -> new Sum());
        sum.count += count;
        sum.bytes += bytes;
        sum.earliest = Math.min(sum.earliest, held.time());
        sum.latest = Math.max(sum.latest, held.time());
        if ((!held.name().isEmpty() && sum.names.size() < MOST_NAMES_COUNTED) || sum.names.containsKey(held.name())) {
            sum.names.merge(held.name(), 1L, Long::sum);
        }
    }

    long doubted() {
        return Math.round(doubted);
    }

    /** The leaks, the largest first. Their growth is from another tally, which was made {@code nanos} earlier. */
    List<LeakReport.Leak> leaks(long now, LeakTally earlier, long nanos) {
        return sums.entrySet().stream()
                .map(entry -> {
                    Key key = entry.getKey();
                    Sum sum = entry.getValue();
                    Sum before = earlier.sums.getOrDefault(key, new Sum());
                    double change =
                            key.resource().isMemory() ? (double) (sum.bytes - before.bytes) : sum.count - before.count;
                    return new LeakReport.Leak(
                            key.resource(),
                            stacks.get(key.stack()),
                            Math.round(sum.count),
                            sum.bytes,
                            Math.max(0, now - sum.earliest),
                            Math.max(0, now - sum.latest),
                            change * TimeUnit.SECONDS.toNanos(1) / Math.max(1, nanos),
                            commonest(sum.names));
                })
                .sorted(Comparator.comparing(
                                (LeakReport.Leak leak) -> !leak.resource().isMemory())
                        .thenComparingLong(leak -> -leak.size())
                        .thenComparingLong(leak -> -leak.oldestNanos()))
                .toList();
    }

    private static SequencedMap<String, Long> commonest(Map<String, Long> names) {
        SequencedMap<String, Long> few = new LinkedHashMap<>();
        names.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .limit(MOST_NAMES)
                .forEach(name -> few.put(name.getKey(), name.getValue()));
        return few;
    }
}
