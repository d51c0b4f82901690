package dev.dowse.output.text;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What took one kind of time, the longest first. A profile's few lines are shared among several rankings, since by time
 * alone the waits of a few hundred threads would leave no line for the one thread that runs, or is stuck.
 *
 * @param nanos all the time of this kind, that of items too slight to be listed included
 */
record Ranking<T>(List<T> items, long nanos) {
    private static final int SLIGHT_PART = 100;

    /** An item, its place in its ranking from 1, and the time that is behind its claim to a line. */
    private record Claim<T>(T item, int place, long nanos) {}

    /** The time up to which nothing is worth a line: a small part of the longest, or of one thread's if that is less. */
    static long slightNanos(long longest, long profileNanos) {
        return Math.min(longest, profileNanos) / SLIGHT_PART;
    }

    /** Ranks the items whose time is more than {@code slight}. */
    static <T> Ranking<T> of(Collection<T> all, ToLongFunction<T> nanos, long slight) {
        return new Ranking<>(
                all.stream()
                        .filter(item -> nanos.applyAsLong(item) > slight)
                        .sorted(Comparator.comparingLong(nanos).reversed())
                        .toList(),
                all.stream().mapToLong(nanos).sum());
    }

    /**
     * Shares out {@code count} lines: one to each ranking in order, and the rest in proportion to their times, of which no more
     * counts than one thread could have had.
     */
    static <T> List<T> shared(List<Ranking<T>> rankings, int count, long profileNanos) {
        return rankings.stream()
                .flatMap(ranking -> ranking.claims(count, profileNanos))
                .sorted(Comparator.comparing((Claim<T> claim) -> claim.place > 1)
                        .thenComparingLong(claim -> -claim.nanos))
                .map(Claim::item)
                .distinct()
                .limit(count)
                .toList();
    }

    private Stream<Claim<T>> claims(int count, long profileNanos) {
        return IntStream.rangeClosed(1, Math.min(count, items.size()))
                .mapToObj(place -> new Claim<>(
                        items.get(place - 1),
                        place,
                        place == 1 ? Long.MAX_VALUE : Math.min(nanos, profileNanos) / place));
    }
}
