package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Delivery;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Value;
import dev.dowse.expr.Shape;
import dev.dowse.plan.Probe;
import dev.dowse.request.Request;
import dev.dowse.stream.DistinctStacks;
import dev.dowse.stream.ValueBuilder;
import dev.dowse.syscall.Errors;
import dev.dowse.syscall.SyscallTable;
import dev.dowse.wire.Chunks;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Adds up summary cells into rows. */
final class Tally {
    /** A thread's name, and a stack by its number. */
    record Source(String comm, int stack) {}

    private record Subject(String name, Optional<String> object, int owner, Optional<Value.Struct> group) {}

    private record Key(Subject subject, Optional<Source> source) {}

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
    }

    private final List<Probe> probes;
    private final Map<Integer, ByteBuffer> groups;
    private final DistinctStacks stacks;
    private final Set<String> namesOfSeveralKinds;
    private final Request.Grouping grouping;
    private final Map<Key, Row> rows = new HashMap<>();
    private final Map<Integer, Delivery.Cell> latestByOwner = new HashMap<>();

    /** {@code groups} has the items that each number stands for, in a summary by value. */
    Tally(List<Probe> probes, Request.Grouping grouping, Map<Integer, ByteBuffer> groups, DistinctStacks stacks) {
        this.stacks = stacks;
        this.groups = groups;
        Map<String, Probe> first = new HashMap<>();
        this.namesOfSeveralKinds = probes.stream()
                .filter(probe -> first.computeIfAbsent(probe.name().text(), name -> probe)
                                .kind()
                        != probe.kind())
                .map(probe -> probe.name().text())
                .collect(Collectors.toSet());
        this.probes = probes;
        this.grouping = grouping;
    }

    /** As the kernel side's bucket_of. */
    static int bucketOf(long nanos) {
        int shift = Math.max(0, Long.SIZE - 1 - Long.numberOfLeadingZeros(nanos) - Abi.BUCKET_BITS);
        return (shift << Abi.BUCKET_BITS) + (int) (nanos >> shift);
    }

    void add(Delivery.Cell cell, Optional<Source> source) {
        Row row = rows.computeIfAbsent(new Key(subjectOf(cell), source), key -> new Row());
        latestByOwner.merge(cell.owner(), cell, (a, b) -> a.seen() > b.seen() ? a : b);
        row.count += cell.count();
        row.cost += cell.cost();
        if (cell.error() != 0) {
            row.errors.merge(Errors.of(cell.error()).name().text(), cell.count(), Long::sum);
        }
        if (cell.bucket() != Abi.BUCKET_UNTIMED && cell.count() > 0) {
            Bucket bucket = row.buckets.computeIfAbsent(cell.bucket(), key -> new Bucket());
            bucket.count += cell.count();
            bucket.total += cell.total();
            bucket.min = Math.min(bucket.min, cell.min());
            bucket.max = Math.max(bucket.max, cell.max());
        }
    }

    private Subject subjectOf(Delivery.Cell cell) {
        if (cell.type() == Abi.RECORD_SYSCALL) {
            String name = SyscallTable.get()
                    .signature(cell.id(), cell.compat())
                    .name()
                    .text();
            return new Subject(name, Optional.empty(), cell.owner(), Optional.empty());
        }
        if (cell.type() == Abi.RECORD_FAULT) {
            return new Subject(
                    cell.id() != 0 ? "fault:major" : "fault:minor", Optional.empty(), cell.owner(), Optional.empty());
        }
        Probe probe = probes.get(cell.id());
        // One function can have probes of several kinds, and each gets its row.
        boolean shared = namesOfSeveralKinds.contains(probe.name().text());
        String suffix = !shared || cell.type() == Abi.RECORD_CALL
                ? ""
                : cell.type() == Abi.RECORD_HIT ? " (entry)" : " (return)";
        List<Shape.Field> fields = probe.evaluation().groups();
        return new Subject(
                probe.name() + suffix,
                Optional.of(probe.object().text()),
                fields.isEmpty() ? cell.owner() : 0,
                fields.isEmpty() ? Optional.empty() : Optional.of(group(fields, cell.owner())));
    }

    private Value.Struct group(List<Shape.Field> fields, int number) {
        ByteBuffer data = groups.getOrDefault(number, Chunks.NO_DATA);
        Items items = new Items();
        items.point(data, 0, data.limit());
        return ValueBuilder.fields(sink -> items.writeAll(data.limit() == 0 ? List.of() : fields, sink));
    }

    List<SummaryRow> rows() {
        return rows.entrySet().stream()
                .map(entry -> finish(entry.getKey(), entry.getValue()))
                .sorted(Comparator.<SummaryRow>comparingLong(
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
                        key.subject().owner(),
                        grouping == Request.Grouping.BY_THREAD,
                        requireNonNull(latestByOwner.get(key.subject().owner()))
                                .comm()
                                .text()));
        return new SummaryRow(
                key.subject().name(),
                key.subject().object(),
                owner,
                key.subject().group(),
                key.source().map(source -> new SummaryRow.Caller(source.comm(), stacks.get(source.stack()))),
                row.count,
                errors,
                times(row.buckets, row.cost));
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

    /** No bucket straddles a power of two. */
    private static List<SummaryRow.Bucket> histogram(Collection<Bucket> buckets) {
        NavigableMap<Integer, Long> byBits = new TreeMap<>();
        buckets.forEach(
                bucket -> byBits.merge(Long.SIZE - Long.numberOfLeadingZeros(bucket.min), bucket.count, Long::sum));
        return IntStream.rangeClosed(byBits.firstKey(), byBits.lastKey())
                .mapToObj(bits -> new SummaryRow.Bucket((1L << bits) / 2, 1L << bits, byBits.getOrDefault(bits, 0L)))
                .toList();
    }

    /** Exact at either end of a bucket, and its mean in between. */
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
