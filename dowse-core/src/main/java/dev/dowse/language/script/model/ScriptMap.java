package dev.dowse.language.script.model;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Type;
import java.util.List;

/** One of a script's maps. {@code index} is that of its table in the kernel. */
public record ScriptMap(String name, int index, List<ValueKind> keys, Aggregation aggregation, ValueKind value) {
    /** A key starts with the map's generation. */
    public static final int FIRST_KEY = Long.BYTES;

    /** Where a histogram's key has its bucket. */
    public int afterKeys() {
        return FIRST_KEY + ValueKind.sizeOf(keys);
    }

    public int keySize() {
        return afterKeys() + (aggregation instanceof Aggregation.Histogram ? Long.BYTES : 0);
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

    public boolean hasStackInKey() {
        return keys.stream().anyMatch(ValueKind::hasStack);
    }
}
