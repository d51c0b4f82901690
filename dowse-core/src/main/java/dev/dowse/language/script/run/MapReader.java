package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.event.MapSnapshot;
import dev.dowse.event.Value;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Hands a script's maps to a caller as values, and prints nothing. */
record MapReader(Consumer<? super MapSnapshot> receiver) implements Printer {
    @Override
    public ByteString map(ScriptMap map, List<Row> rows, long divisor) {
        receiver.accept(new MapSnapshot(
                map.name(),
                Row.orZeroCount(map, rows).stream()
                        .map(row -> entryOf(map, row, divisor))
                        .toList()));
        return ByteString.EMPTY;
    }

    private static MapSnapshot.Entry entryOf(ScriptMap map, Row row, long divisor) {
        List<Value> key = row.key.stream().map(Datum::toValue).toList();
        if (map.aggregation() instanceof Aggregation.Histogram histogram) {
            return new MapSnapshot.Entry(
                    key,
                    new Value.Unsigned(row.rank()),
                    Printer.bucketsOf(row)
                            .mapToObj(bucket -> bucketOf(histogram, bucket, row))
                            .toList());
        }
        if (map.aggregation() instanceof Aggregation.Series series) {
            List<Value> points = row.series(series).entrySet().stream()
                    .map(point -> Datum.Fields.of(
                                    List.of("start", "value"),
                                    List.of(new Datum.Text(point.getKey().toString(), 0), point.getValue()))
                            .toValue())
                    .toList();
            return new MapSnapshot.Entry(key, new Value.Array(points), List.of());
        }
        return new MapSnapshot.Entry(key, row.value(divisor).toValue(), List.of());
    }

    private static MapSnapshot.Bucket bucketOf(Aggregation.Histogram histogram, int bucket, Row row) {
        return new MapSnapshot.Bucket(
                bucket == 0 ? Optional.empty() : Optional.of(histogram.least(bucket)),
                bucket == histogram.last()
                        ? Optional.empty()
                        : Optional.of(histogram.least(bucket + 1).subtract(BigInteger.ONE)),
                row.buckets.getOrDefault(bucket, 0L));
    }

    /** A value is not printed, so it keeps the target's bytes. */
    @Override
    public ByteString tamed(ByteString bytes) {
        return bytes;
    }

    @Override
    public String attached(int probes) {
        return "";
    }

    @Override
    public ByteString text(String function, ByteString text) {
        return ByteString.EMPTY;
    }

    @Override
    public ByteString joined(ByteString text) {
        return ByteString.EMPTY;
    }

    @Override
    public ByteString value(Datum value) {
        return ByteString.EMPTY;
    }

    @Override
    public String lost(long events) {
        return "";
    }

    @Override
    public String gap(String reason) {
        return "";
    }

    @Override
    public String error(ScriptError error) {
        return "";
    }

    @Override
    public String ended() {
        return "";
    }
}
