package dev.dowse.script.run;

import dev.dowse.abi.Abi;
import dev.dowse.capture.ScriptState;
import dev.dowse.script.model.Aggregation;
import dev.dowse.script.model.Kind;
import dev.dowse.script.model.ScriptMap;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A script's maps: what the kernel side holds, and the updates that it has left to the tracer. */
final class MapContents {
    private record Generation(int map, long number) {}

    private final ScriptState state;
    private final Data data;
    private final Map<Generation, Map<List<Datum>, Row>> updates = new HashMap<>();

    MapContents(ScriptState state, Data data) {
        this.state = state;
        this.data = data;
    }

    /** Takes a key, and then a number. */
    void update(ScriptMap map, ByteBuffer record, int at) {
        Map<List<Datum>, Row> rows =
                updates.computeIfAbsent(new Generation(map.index(), record.getLong(at)), _ -> new HashMap<>());
        rowOf(map, rows, record, at).add(bucketOf(map, record, at), record.getLong(at + map.keySize()), 1);
    }

    private Row rowOf(ScriptMap map, Map<List<Datum>, Row> rows, ByteBuffer key, int at) {
        return rows.computeIfAbsent(
                data.read(map.keys(), key, at + ScriptMap.FIRST_KEY, Data.IN_KEY), found -> new Row(map, found));
    }

    private static int bucketOf(ScriptMap map, ByteBuffer key, int at) {
        return map.aggregation() instanceof Aggregation.Histogram ? (int) key.getLong(at + map.afterKeys()) : 0;
    }

    /** In the order in which they are printed. {@code isLast} says that every record has been read. */
    List<Row> rows(ScriptMap map, long generation, boolean isLast) {
        Map<List<Datum>, Row> rows = new HashMap<>();
        updates.getOrDefault(new Generation(map.index(), generation), Map.of())
                .forEach((key, row) ->
                        rows.computeIfAbsent(key, _ -> new Row(map, key)).add(row));
        for (ScriptState.Entry entry : state.entries(map.index(), generation)) {
            ByteBuffer first = entry.values().getFirst();
            // Otherwise it was made after the print() that is being carried out.
            if (isLast
                    || (data.canRead(map.keys(), entry.key(), ScriptMap.FIRST_KEY)
                            && data.canRead(List.of(map.value()), first, 0))) {
                Row row = rowOf(map, rows, entry.key(), 0);
                if (map.value() instanceof Kind.Whole) {
                    int bucket = bucketOf(map, entry.key(), 0);
                    entry.values()
                            .forEach(value -> row.add(
                                    bucket, value.getLong(Abi.MapValue.NUMBER), value.getLong(Abi.MapValue.COUNT)));
                } else {
                    row.set(data.read(map.value(), first, 0, Data.IN_VALUE));
                }
            }
        }
        if (map.keys().isEmpty() && map.aggregation() == Aggregation.Simple.COUNT) {
            // A plain count is shown even if nothing has been counted.
            rows.computeIfAbsent(List.of(), none -> new Row(map, none));
        }
        Comparator<Long> byRank = map.isSigned() ? Long::compare : Long::compareUnsigned;
        return rows.values().stream()
                .sorted(Comparator.comparing(Row::rank, byRank)
                        .thenComparing(row -> row.key.toArray(new Datum[0]), Arrays::compare))
                .toList();
    }

    void clear(ScriptMap map, long generation) {
        updates.keySet().removeIf(old -> old.map() == map.index() && old.number() <= generation);
        state.discard(map.index(), generation);
    }

    void zero(ScriptMap map, long generation) {
        Optional.ofNullable(updates.get(new Generation(map.index(), generation)))
                .ifPresent(rows -> rows.replaceAll((key, _) -> new Row(map, key)));
        state.zero(map.index(), generation);
    }
}
