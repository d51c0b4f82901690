package dev.dowse.output.html;

import dev.dowse.event.SummaryRow;
import dev.dowse.output.Category;
import dev.dowse.output.Mark;
import dev.dowse.stream.Label;
import dev.dowse.stream.SpanView;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.TreeMap;

/** The rows of a summary by name, for a trace whose request asked for none. */
final class EventCounts {
    /** Eight buckets for each power of two keep a percentile within 12.5%, as a summary promises. */
    private static final int BUCKET_BITS = 3;

    private record Subject(Category category, String name, Optional<String> object) {}

    private static final class Row {
        final SequencedMap<String, Long> errors = new LinkedHashMap<>();
        final NavigableMap<Long, LongSummaryStatistics> buckets = new TreeMap<>();
        long count;
        long overhead;
    }

    private final Map<Subject, Row> rows = new HashMap<>();

    void add(SpanView span) {
        Row row = count(new Subject(
                Category.of(span),
                span.name().text(),
                Optional.ofNullable(span.object()).map(Label::text)));
        SpanView.Failure failure = span.failure();
        if (failure != null) {
            row.errors.merge(failure.name().text(), 1L, Long::sum);
        }
        long nanos = span.durationNanos();
        if (nanos != SpanView.UNKNOWN) {
            row.overhead += span.overheadNanos();
            long step = Math.max(1, Long.highestOneBit(nanos) >> BUCKET_BITS);
            row.buckets
                    .computeIfAbsent(nanos & -step, _ -> new LongSummaryStatistics())
                    .accept(nanos);
        }
    }

    void add(Mark mark) {
        count(new Subject(mark.category(), mark.name(), Optional.empty()));
    }

    private Row count(Subject subject) {
        Row row = rows.computeIfAbsent(subject, _ -> new Row());
        row.count++;
        return row;
    }

    /** In no order. */
    List<SummaryRow> rows() {
        return rows.entrySet().stream()
                .map(entry -> new SummaryRow(
                        entry.getKey().name(),
                        entry.getKey().object(),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        entry.getValue().count,
                        entry.getValue().errors,
                        times(entry.getValue())))
                .toList();
    }

    private static Optional<SummaryRow.Times> times(Row row) {
        LongSummaryStatistics all = new LongSummaryStatistics();
        row.buckets.values().forEach(all::combine);
        long count = all.getCount();
        return count == 0
                ? Optional.empty()
                : Optional.of(new SummaryRow.Times(
                        all.getSum(),
                        all.getMin(),
                        all.getSum() / count,
                        atRank(row, Math.ceilDiv(count, 2)),
                        atRank(row, count - count / 100),
                        all.getMax(),
                        row.overhead,
                        List.of()));
    }

    private static long atRank(Row row, long rank) {
        long seen = 0;
        for (LongSummaryStatistics bucket : row.buckets.values()) {
            seen += bucket.getCount();
            if (seen >= rank) {
                return seen == rank ? bucket.getMax() : bucket.getSum() / bucket.getCount();
            }
        }
        throw new IllegalArgumentException("there is no event of rank " + rank);
    }
}
