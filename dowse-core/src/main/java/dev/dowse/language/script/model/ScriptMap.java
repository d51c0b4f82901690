package dev.dowse.language.script.model;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Type;
import java.util.List;

/** One of a script's maps. {@code index} is its number, by which the BPF programs keep its generation and its counts. */
public record ScriptMap(String name, int index, List<ValueKind> keys, Aggregation aggregation, ValueKind value) {
    /** A key starts with the map's generation. */
    public static final int FIRST_KEY = Long.BYTES;

    /** Where a key has its bucket, in a histogram or a time series. */
    public int afterKeys() {
        return FIRST_KEY + ValueKind.sizeOf(keys);
    }

    /** Whether each of the map's keys has several entries. */
    public boolean hasBuckets() {
        return aggregation instanceof Aggregation.Histogram || aggregation instanceof Aggregation.Series;
    }

    public int keySize() {
        return afterKeys() + (hasBuckets() ? Long.BYTES : 0);
    }

    public int valueSize() {
        return Math.max(Abi.MapValue.BYTES, value.size());
    }

    public boolean isPlain() {
        return aggregation instanceof Aggregation.None;
    }

    public boolean isSigned() {
        return value instanceof ValueKind.Whole(Type type) && type.signed();
    }

    public boolean hasUserStackInKey() {
        return keys.stream().anyMatch(ValueKind::hasUserStack);
    }
}
