package dev.dowse.stage.summary;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.SummaryRow;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Request;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Adds up summary cells into rows. */
final class Tally {
    /** A thread's name, and a stack by its number. */
    record Source(String comm, int stack) {}

    private record Key(Subject subject, int owner, Optional<Source> source) {}

    /** Some calls of about the same duration. */
    private static final class Bucket {
        long count;
        long total;
        long min = Long.MAX_VALUE;
        long max;
    }

    private static final class Row {
        final Map<String, Long> errors = new TreeMap<>();
        final NavigableMap<Integer, Bucket> buckets = new TreeMap<>();
        long count;
        long cost;
        OptionalLong sum = OptionalLong.empty();
        Optional<Workload> workload = Optional.empty();
    }

    private final DistinctStacks stacks;
    private final Set<String> namesOfSeveralKinds;
    private final Request.Grouping grouping;
    private final Map<Key, Row> rows = new HashMap<>();
    private final Map<Integer, Cell> latestByOwner = new HashMap<>();

    Tally(Request.Grouping grouping, DistinctStacks stacks, Set<String> namesOfSeveralKinds) {
        this.grouping = grouping;
        this.stacks = stacks;
        this.namesOfSeveralKinds = namesOfSeveralKinds;
    }

    void add(Subject subject, Cell cell, Optional<Source> source) {
        Row row = rows.computeIfAbsent(new Key(subject, cell.owner(), source), key -> new Row());
        latestByOwner.merge(cell.owner(), cell, (a, b) -> a.seen() > b.seen() ? a : b);
        row.count += cell.count();
        row.cost += cell.cost();
        if (cell.workload() != null && subject.group().isPresent()) {
            row.workload = Optional.of(cell.workload());
        }
        if (cell.amount().isPresent()) {
            row.sum = OptionalLong.of(row.sum.orElse(0) + cell.amount().getAsLong());
        }
        if (cell.error() != null) {
            row.errors.merge(cell.error(), cell.count(), Long::sum);
        }
        if (cell.bucket() != Cell.UNTIMED && cell.count() > 0) {
            Bucket bucket = row.buckets.computeIfAbsent(cell.bucket(), key -> new Bucket());
            bucket.count += cell.count();
            bucket.total += cell.total();
            bucket.min = Math.min(bucket.min, cell.min());
            bucket.max = Math.max(bucket.max, cell.max());
        }
    }

    private String nameOf(Subject subject) {
        boolean isShared = subject.object().isPresent() && namesOfSeveralKinds.contains(subject.name());
        return !isShared || subject.kind() == SpanView.Kind.CALL
                ? subject.name()
                : subject.name() + (subject.kind() == SpanView.Kind.PROBE ? " (entry)" : " (return)");
    }

    List<SummaryRow> rows() {
        return rows.entrySet().stream()
                .map(entry -> finish(entry.getKey(), entry.getValue()))
                .sorted(Comparator.<SummaryRow>comparingLong(row -> ~row.sum().orElse(Long.MIN_VALUE))
                        .thenComparingLong(
                                row -> -row.times().map(SummaryRow.Times::total).orElse(0L))
                        .thenComparingLong(row -> -row.count())
                        .thenComparing(SummaryRow::name))
                .toList();
    }

    private SummaryRow finish(Key key, Row row) {
        SequencedMap<String, Long> errors = new LinkedHashMap<>();
        row.errors.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .forEach(error -> errors.put(error.getKey(), error.getValue()));

        Optional<SummaryRow.Owner> owner = grouping == Request.Grouping.TOGETHER
                ? Optional.empty()
                : Optional.of(new SummaryRow.Owner(
                        key.owner(),
                        grouping == Request.Grouping.BY_THREAD,
                        requireNonNull(latestByOwner.get(key.owner())).comm().text()));
        return new SummaryRow(
                nameOf(key.subject()),
                key.subject().object(),
                key.subject().requests(),
                owner,
                key.subject().group(),
                row.workload,
                key.source().map(source -> new SummaryRow.Caller(source.comm(), stacks.get(source.stack()))),
                row.count,
                errors,
                times(row.buckets, row.cost),
                row.sum);
    }

    private static Optional<SummaryRow.Times> times(NavigableMap<Integer, Bucket> buckets, long cost) {
        if (buckets.isEmpty()) {
            return Optional.empty();
        }
        long count = buckets.values().stream().mapToLong(bucket -> bucket.count).sum();
        long total = buckets.values().stream().mapToLong(bucket -> bucket.total).sum();
        return Optional.of(new SummaryRow.Times(
                total,
                buckets.firstEntry().getValue().min,
                total / count,
                atRank(buckets.values(), Math.ceilDiv(count, 2)),
                atRank(buckets.values(), count - count / 100),
                buckets.lastEntry().getValue().max,
                cost,
                histogram(buckets.values())));
    }

    /** Merges buckets by powers of two. No bucket straddles a power of two. */
    private static List<SummaryRow.Bucket> histogram(Collection<Bucket> buckets) {
        NavigableMap<Integer, Long> byBits = new TreeMap<>();
        buckets.forEach(
                bucket -> byBits.merge(Long.SIZE - Long.numberOfLeadingZeros(bucket.min), bucket.count, Long::sum));
        return IntStream.rangeClosed(byBits.firstKey(), byBits.lastKey())
                .mapToObj(bits -> new SummaryRow.Bucket((1L << bits) / 2, 1L << bits, byBits.getOrDefault(bits, 0L)))
                .toList();
    }

    /** The duration at a rank. It is exact at either end of a bucket, and the bucket's mean in between. */
    private static long atRank(Collection<Bucket> buckets, long rank) {
        long left = rank;
        for (Bucket bucket : buckets) {
            if (left <= bucket.count) {
                return left == 1 ? bucket.min : left == bucket.count ? bucket.max : bucket.total / bucket.count;
            }
            left -= bucket.count;
        }
        throw new IllegalArgumentException("there is no call of rank " + rank);
    }
}
