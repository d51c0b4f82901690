package dev.dowse.output.text;

import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Shares a profile's few lines among kinds of time. By time alone, the waits of a few hundred threads would leave no line
 * for the one thread that runs, or is stuck.
 */
final class Rankings {
    private static final int SLIGHT_PART = 100;

    private Rankings() {}

    /** The time up to which nothing is worth a line: a small part of the longest, or of one thread's if that is less. */
    static long slightNanos(long longest, long profileNanos) {
        return Math.min(longest, profileNanos) / SLIGHT_PART;
    }

    /** The items whose time is more than {@code slight}, the longest first. */
    static <T> List<T> of(Stream<T> items, ToLongFunction<T> nanos, long slight) {
        return items.filter(item -> nanos.applyAsLong(item) > slight)
                .sorted(Comparator.comparingLong(nanos).reversed())
                .toList();
    }

    /** The first item of each ranking, then the second of each, and so on, each item once. */
    static <T> List<T> inTurn(List<List<T>> rankings, int count) {
        int longest = rankings.stream().mapToInt(List::size).max().orElse(0);
        return IntStream.range(0, longest)
                .boxed()
                .flatMap(place ->
                        rankings.stream().filter(items -> place < items.size()).map(items -> items.get(place)))
                .distinct()
                .limit(count)
                .toList();
    }
}
