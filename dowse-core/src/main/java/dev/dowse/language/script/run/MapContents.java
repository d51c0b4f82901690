package dev.dowse.language.script.run;

import static java.util.Objects.requireNonNullElse;

import dev.dowse.abi.Abi;
import dev.dowse.capture.sources.ScriptState;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;

/** A script's maps: what the BPF programs hold, and the updates that they have left to the tracer. */
final class MapContents {
    /**
     * The most print()s whose entries are kept at once. More are left over only if the records that end them were lost.
     */
    private static final int MOST_PRINTINGS = 1024;

    private record Generation(int map, long number) {}

    private record Printing(int map, long time) {}

    private final ScriptState state;
    private final Data data;
    private final Map<Generation, Map<List<Datum>, Row>> updates = new HashMap<>();
    private final SequencedMap<Printing, Map<ByteBuffer, ScriptState.Entry>> sent = new LinkedHashMap<>();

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

    private static long bucketOf(ScriptMap map, ByteBuffer key, int at) {
        return map.hasBuckets() ? key.getLong(at + map.afterKeys()) : 0;
    }

    /** Takes keys and values in turn, of a print() in the hit at that time. */
    void addSent(ScriptMap map, long time, ByteBuffer record, int at, int length) {
        ByteBuffer copy = ByteBuffer.allocate(length).put(0, record, at, length);
        // The kernel's walk can come to an entry twice, while another CPU changes the map.
        Map<ByteBuffer, ScriptState.Entry> entries =
                sent.computeIfAbsent(new Printing(map.index(), time), _ -> new HashMap<>());
        for (int start = 0; start < length; start += map.keySize() + map.valueSize()) {
            ByteBuffer key = copy.slice(start, map.keySize()).order(record.order());
            ByteBuffer value =
                    copy.slice(start + map.keySize(), map.valueSize()).order(record.order());
            entries.put(key, new ScriptState.Entry(key, List.of(value)));
        }
        if (sent.size() > MOST_PRINTINGS) {
            sent.pollFirstEntry();
        }
    }

    /** The rows of a print(). Unless its entries have all been sent, they are read now. */
    List<Row> rowsAt(ScriptMap map, long generation, long time, boolean areSent) {
        Map<ByteBuffer, ScriptState.Entry> entries =
                requireNonNullElse(sent.remove(new Printing(map.index(), time)), Map.of());
        List<Row> rows =
                areSent ? rows(map, generation, List.copyOf(entries.values()), false) : rowsOf(map, generation);
        return rows.isEmpty() && map.keys().isEmpty() && !map.hasBuckets() ? List.of(zeroOf(map)) : rows;
    }

    /** What a script reads from a map that has no key and is empty. */
    private Row zeroOf(ScriptMap map) {
        Row row = new Row(map, List.of());
        if (!(map.value() instanceof ValueKind.Whole)) {
            row.set(data.read(map.value(), ByteBuffer.allocate(map.valueSize()), 0, Data.IN_VALUE));
        }
        return row;
    }

    /** The rows that a generation of a map has now. */
    List<Row> rowsOf(ScriptMap map, long generation) {
        return rows(map, generation, state.entries(map.index(), generation), false);
    }

    /** A map's final rows, once every record has been read. */
    List<Row> lastRows(ScriptMap map) {
        long generation = state.generation(map.index());
        return rows(map, generation, state.entries(map.index(), generation), true);
    }

    /** A map's rows, in the order in which they are printed. */
    private List<Row> rows(ScriptMap map, long generation, List<ScriptState.Entry> entries, boolean isLast) {
        Map<List<Datum>, Row> rows = new HashMap<>();
        updates.getOrDefault(new Generation(map.index(), generation), Map.of())
                .forEach((key, row) ->
                        rows.computeIfAbsent(key, _ -> new Row(map, key)).add(row));
        for (ScriptState.Entry entry : entries) {
            ByteBuffer first = entry.values().getFirst();
            // Otherwise the row was made after the print() that is being carried out.
            if (isLast
                    || (data.canRead(map.keys(), entry.key(), ScriptMap.FIRST_KEY)
                            && data.canRead(List.of(map.value()), first, 0))) {
                Row row = rowOf(map, rows, entry.key(), 0);
                if (map.value() instanceof ValueKind.Whole) {
                    long bucket = bucketOf(map, entry.key(), 0);
                    entry.values()
                            .forEach(value -> row.add(
                                    bucket, value.getLong(Abi.MapValue.NUMBER), value.getLong(Abi.MapValue.COUNT)));
                } else {
                    row.set(data.read(map.value(), first, 0, Data.IN_VALUE));
                }
            }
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

    /** Zeroes the tracer's part of a map. The BPF programs have zeroed their own entries. */
    void zero(ScriptMap map, long generation) {
        Optional.ofNullable(updates.get(new Generation(map.index(), generation)))
                .ifPresent(rows -> rows.replaceAll((key, _) -> new Row(map, key)));
    }
}
