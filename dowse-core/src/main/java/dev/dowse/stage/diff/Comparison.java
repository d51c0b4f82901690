package dev.dowse.stage.diff;

import dev.dowse.event.Diff;
import dev.dowse.event.FlameGraph;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;

/** Makes the {@link Diff} of two recordings. */
public record Comparison(Digest before, Digest after) {
    /** Work that has grown to within this factor of the length is taken to have grown with it. */
    private static final double NEARLY = 1.1;

    /** What came fewer times says too little of how much work was done. */
    private static final int LEAST_COUNT = 10;

    private record Ratio(double value, long weight) {}

    public Diff diff() {
        double scale = scale();
        Set<Digest.Item> items = new HashSet<>(before.amounts.keySet());
        items.addAll(after.amounts.keySet());
        List<Diff.Change> changes = items.stream()
                .flatMap(item -> change(item, scale).stream())
                .sorted(Comparator.comparingLong((Diff.Change change) -> -Math.abs(change.nanos()))
                        .thenComparingLong(change -> -Math.abs(change.newCount() - change.oldCount()))
                        .thenComparing(Diff.Change::name))
                .toList();
        return new Diff(before.lengthNanos, after.lengthNanos, scale, changes, flameGraph(scale));
    }

    private double lengthRatio() {
        return (double) Math.max(1, after.lengthNanos) / Math.max(1, before.lengthNanos);
    }

    /**
     * Two stretches of time compare by their lengths. A command takes longer when it is given more to do, but also when
     * it has become slower. So two whole commands compare by their work, which lies between equal and their lengths.
     */
    private double scale() {
        double lengths = lengthRatio();
        if (!before.isOfWholeCommand() || !after.isOfWholeCommand()) {
            return lengths;
        }
        double work = Math.clamp(workRatio(), Math.min(1, lengths), Math.max(1, lengths));
        boolean isSame = work < NEARLY && work > 1 / NEARLY;
        return isSame ? 1 : work < lengths * NEARLY && work > lengths / NEARLY && !hasCounts() ? lengths : work;
    }

    private boolean hasCounts() {
        return !ratios(false).isEmpty();
    }

    /** The median growth of the counts of events and waits, or else of the functions' samples. Most things do not change. */
    private double workRatio() {
        List<Ratio> ratios = ratios(!hasCounts());
        long left = (ratios.stream().mapToLong(Ratio::weight).sum() + 1) / 2;
        for (Ratio ratio : ratios) {
            left -= ratio.weight();
            if (left <= 0) {
                return ratio.value();
            }
        }
        return 1;
    }

    /** Those nearest to no change come first, so that a tie goes to them. */
    private List<Ratio> ratios(boolean ofFunctions) {
        List<Ratio> ratios = new ArrayList<>();
        before.amounts.forEach((item, old) -> {
            long now = after.amounts.getOrDefault(item, Digest.Amount.NONE).count();
            if ((item.of() == Diff.Of.FUNCTION) == ofFunctions && Math.min(old.count(), now) >= LEAST_COUNT) {
                // Two counts of one random process differ by about the root of their sum.
                boolean isChance = Math.abs(now - old.count()) <= Math.sqrt((double) now + old.count());
                ratios.add(new Ratio(isChance ? 1 : (double) now / old.count(), Math.min(old.count(), now)));
            }
        });
        ratios.sort(Comparator.comparingDouble(ratio -> lengthRatio() < 1 ? -ratio.value() : ratio.value()));
        return ratios;
    }

    private Optional<Diff.Change> change(Digest.Item item, double scale) {
        Digest.Amount old = before.amounts.getOrDefault(item, Digest.Amount.NONE);
        Digest.Amount now = after.amounts.getOrDefault(item, Digest.Amount.NONE);
        // The same threads that wait all the time have not changed, however long that is.
        if (old.equals(before.stillWaits.get(item))
                && now.equals(after.stillWaits.get(item))
                && old.count() == now.count()) {
            return Optional.empty();
        }
        long oldNanos = Math.round(old.nanos() * scale);
        long oldCount = Math.max(Math.min(1, old.count()), Math.round(old.count() * scale));
        Diff.Trend trend;
        if (old.count() == 0 || now.count() == 0) {
            trend = old.count() == 0 ? Diff.Trend.NEW : Diff.Trend.GONE;
        } else if (oldNanos != now.nanos()) {
            trend = now.nanos() > oldNanos ? Diff.Trend.SLOWER : Diff.Trend.FASTER;
        } else {
            trend = now.count() > oldCount ? Diff.Trend.MORE : Diff.Trend.FEWER;
        }
        return Optional.of(new Diff.Change(item.of(), item.name(), oldNanos, now.nanos(), oldCount, now.count(), trend))
                .filter(_ -> oldNanos != now.nanos() || oldCount != now.count());
    }

    /** The threads' time if there is any, and otherwise the events'. Outputs merge the towers that have the same names. */
    private FlameGraph flameGraph(double scale) {
        boolean hasTime = !before.timeTowers.isEmpty() || !after.timeTowers.isEmpty();
        Stream<FlameGraph.Tower> old = (hasTime ? before.timeTowers : before.eventTowers)
                .stream()
                        .map(tower -> new FlameGraph.Tower(
                                tower.base(),
                                tower.stack(),
                                tower.top(),
                                0,
                                OptionalLong.of(Math.round(tower.weight() * scale))));
        Stream<FlameGraph.Tower> now = (hasTime ? after.timeTowers : after.eventTowers)
                .stream()
                        .map(tower -> new FlameGraph.Tower(
                                tower.base(), tower.stack(), tower.top(), tower.weight(), OptionalLong.of(0)));
        return new FlameGraph(
                hasTime ? "threads' time" : "time in events",
                FlameGraph.Unit.NANOSECONDS,
                Stream.concat(old, now).toList());
    }
}
