package dev.dowse.language.script.run;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** All that a map has under one key, from every CPU. */
final class Row {
    final List<Datum> key;

    /** The count in each of a histogram's buckets that has one. */
    final NavigableMap<Integer, Long> buckets = new TreeMap<>();

    private final NavigableMap<Long, Row> intervals = new TreeMap<>();
    private final ScriptMap map;
    private final Aggregation aggregation;
    private long number;
    private long count;
    private @Nullable Datum other;

    Row(ScriptMap map, List<Datum> key) {
        this(map, key, map.aggregation());
    }

    private Row(ScriptMap map, List<Datum> key, Aggregation aggregation) {
        this.map = map;
        this.key = key;
        this.aggregation = aggregation;
    }

    /** A count that has no key is there even if nothing has been counted. */
    static List<Row> orZeroCount(ScriptMap map, List<Row> rows) {
        return rows.isEmpty() && map.keys().isEmpty() && map.aggregation() == Aggregation.Simple.COUNT
                ? List.of(new Row(map, List.of()))
                : rows;
    }

    /** Adds the two halves of a {@code struct map_value}. */
    void add(long bucket, long amount, long times) {
        if (aggregation instanceof Aggregation.Series series) {
            if (bucket >= 0) {
                intervals
                        .computeIfAbsent(bucket, _ -> new Row(map, key, series.each()))
                        .add(0, amount, times);
            }
            return;
        }
        if (aggregation instanceof Aggregation.Simple simple && simple.isExtreme()) {
            number = Long.compareUnsigned(amount, number) > 0 ? amount : number;
        } else {
            number += amount;
        }
        count += times;
        if (aggregation instanceof Aggregation.Histogram && amount != 0) {
            buckets.merge((int) bucket, amount, Long::sum);
        }
    }

    void add(Row more) {
        more.buckets.forEach((bucket, amount) -> add(bucket, amount, 0));
        if (more.buckets.isEmpty()) {
            add(0, more.number, more.count);
        }
    }

    /** Sets a value that is not a number. */
    void set(Datum value) {
        other = value;
    }

    long count() {
        return count;
    }

    private Datum.Whole whole(long value) {
        return new Datum.Whole(value, ((ValueKind.Whole) map.value()).type());
    }

    Datum.Whole total() {
        return whole(number);
    }

    /** The values of a time series by the starts of their intervals, as far back from the latest as it reaches. */
    NavigableMap<Instant, Datum.Whole> series(Aggregation.Series series) {
        NavigableMap<Instant, Datum.Whole> values = new TreeMap<>();
        intervals.forEach((interval, row) -> {
            if (interval > intervals.lastKey() - series.intervals()) {
                values.put(Instant.EPOCH.plusNanos(interval * series.intervalNanos()), whole(row.rank()));
            }
        });
        return values;
    }

    /** What the row is sorted by: its value, its average, or how many values its histogram has. */
    long rank() {
        if (!(aggregation instanceof Aggregation.Simple simple)) {
            return number;
        }
        return switch (simple) {
            case COUNT, SUM -> number;
            case MIN, MAX -> count == 0 ? 0 : number ^ simple.bias(map.isSigned());
            case AVG, STATS -> count == 0 ? 0 : map.isSigned() ? number / count : Long.divideUnsigned(number, count);
        };
    }

    Datum.Whole number(long divisor) {
        return whole(map.isSigned() ? rank() / divisor : Long.divideUnsigned(rank(), divisor));
    }

    /** The value of a row that has no buckets. */
    Datum value(long divisor) {
        if (aggregation == Aggregation.Simple.STATS) {
            return Datum.Fields.of(
                    List.of("count", "average", "total"),
                    List.of(new Datum.Whole(count, CTypes.UNTYPED), number(1), total()));
        }
        return other != null ? other : number(divisor);
    }
}
