package dev.dowse.language.script.run;

import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** All that a map has under one key, from every CPU. */
final class Row {
    final List<Datum> key;

    /** The count in each of a histogram's buckets that has one. */
    final NavigableMap<Integer, Long> buckets = new TreeMap<>();

    private final ScriptMap map;
    private long number;
    private long count;
    private @Nullable Datum other;

    Row(ScriptMap map, List<Datum> key) {
        this.map = map;
        this.key = key;
    }

    /** Adds the two halves of a {@code struct map_value}. */
    void add(int bucket, long amount, long times) {
        if (map.aggregation() instanceof Aggregation.Simple simple && simple.isExtreme()) {
            number = Long.compareUnsigned(amount, number) > 0 ? amount : number;
        } else {
            number += amount;
        }
        count += times;
        if (map.aggregation() instanceof Aggregation.Histogram && amount != 0) {
            buckets.merge(bucket, amount, Long::sum);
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

    Datum.Whole total() {
        return new Datum.Whole(number, map.isSigned(), false);
    }

    /** What the row is sorted by: its value, its average, or how many values its histogram has. */
    long rank() {
        if (!(map.aggregation() instanceof Aggregation.Simple simple)) {
            return number;
        }
        return switch (simple) {
            case COUNT, SUM -> number;
            case MIN, MAX -> count == 0 ? 0 : number ^ simple.bias(map.isSigned());
            case AVG, STATS -> count == 0 ? 0 : map.isSigned() ? number / count : Long.divideUnsigned(number, count);
        };
    }

    Datum value(long divisor) {
        return other != null
                ? other
                : new Datum.Whole(
                        map.isSigned() ? rank() / divisor : Long.divideUnsigned(rank(), divisor),
                        map.isSigned(),
                        false);
    }
}
