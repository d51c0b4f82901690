package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.NameTable;
import dev.dowse.language.script.model.ValueKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Puts values in a hit's memory, and gets them back. */
final class ScratchValues {
    /** The room of a string of up to this many bytes is always cleared after its end. */
    private static final int ALWAYS_PADDED = 64;

    /** A string of up to this many bytes is copied word by word, which takes no call. */
    private static final int COPIED_IN_WORDS = 32;

    private ScratchValues() {}

    /** Stores a value at a place, laid out as {@code kind}, which holds it. */
    static Term store(CompiledValue value, ValueKind kind, int place) {
        return store(value, kind, place, false);
    }

    /** Stores keys. Nothing is left over in their room, since the kernel compares all of it. */
    static Term storeKeys(List<CompiledValue> values, List<ValueKind> kinds, int place) {
        return store(values, kinds, place, true);
    }

    private static Term store(CompiledValue value, ValueKind kind, int place, boolean isKey) {
        return switch (value) {
            case CompiledValue.Whole whole -> Steps.keep(place, whole.number());
            case CompiledValue.Text text -> storeText(text, (ValueKind.Text) kind, place, isKey);
            case CompiledValue.Foreign foreign -> storeCopy(foreign, place);
            case CompiledValue.Compound(ValueKind.Named(NameTable table), Term before, List<CompiledValue> parts)
            when kind instanceof ValueKind.Text text ->
                Steps.inTurn(
                        before,
                        store(parts.getFirst(), ValueKind.Whole.WORD, place),
                        spell(table, List.copyOf(table.names().keySet()), text, place, isKey));
            case CompiledValue.Compound(ValueKind own, Term before, List<CompiledValue> parts) ->
                Steps.inTurn(
                        before,
                        store(
                                own instanceof ValueKind.Tuple tuple
                                        ? tuple.inOrderOf((ValueKind.Tuple) kind, parts)
                                        : parts,
                                kind.parts(),
                                place,
                                isKey));
        };
    }

    private static Term store(List<CompiledValue> values, List<ValueKind> kinds, int place, boolean isKey) {
        List<Term> each = new ArrayList<>();
        for (int i = 0, at = place; i < values.size(); at += kinds.get(i++).size()) {
            each.add(store(values.get(i), kinds.get(i), at, isKey));
        }
        return Steps.inTurn(each);
    }

    private static Term storeText(CompiledValue.Text text, ValueKind.Text kind, int place, boolean isKey) {
        boolean isPadded = isKey || kind.size() <= ALWAYS_PADDED;
        int size = text.kind().size();
        if (text.characters() instanceof Characters.Literal(ByteString bytes)) {
            ByteString kept = bytes.substring(0, Math.min(bytes.size(), kind.limit()));
            return storeWords(wordsOf(kept, Math.min(size, kind.size())), isPadded ? kind.size() : 0, place);
        }
        if (text.home().isPresent() && size <= COPIED_IN_WORDS && text.limit() <= kind.limit()) {
            CompiledValue.Home home = text.home().get();
            List<Term> words = IntStream.range(0, size / Long.BYTES)
                    .mapToObj(i -> Steps.fetch(home.place() + i * Long.BYTES))
                    .toList();
            return Steps.inTurn(home.before(), storeWords(words, isPadded ? kind.size() : 0, place));
        }
        Characters.InMemory source = (Characters.InMemory) text.characters();
        boolean endsItself = source.form() == Characters.Form.TERMINATED;
        return Steps.keepText(
                place, 0, source, Math.min(text.limit(), kind.limit()), isPadded || !endsItself ? kind.size() : 0);
    }

    /** Some bytes, and NULs up to a size, as words. */
    static List<Term> wordsOf(ByteString bytes, int size) {
        ByteBuffer words =
                ByteBuffer.wrap(Arrays.copyOf(bytes.toByteArray(), size)).order(ByteOrder.nativeOrder());
        return IntStream.range(0, size / Long.BYTES)
                .mapToObj(i -> Term.of(words.getLong(i * Long.BYTES)))
                .toList();
    }

    /** Stores words, and clears what is left of a room. */
    static Term storeWords(List<Term> words, int room, int place) {
        int size = words.size() * Long.BYTES;
        return Steps.inTurn(
                Steps.inTurn(IntStream.range(0, words.size())
                        .mapToObj(i -> Steps.keep(place + i * Long.BYTES, words.get(i)))
                        .toList()),
                clear(room - size, place + size));
    }

    static Term clear(int size, int place) {
        if (size <= ALWAYS_PADDED) {
            return Steps.inTurn(IntStream.range(0, size / Long.BYTES)
                    .mapToObj(i -> Steps.keep(place + i * Long.BYTES, Term.of(0)))
                    .toList());
        }
        int part = Math.min(size, Abi.MAX_TEXT);
        return Steps.inTurn(Steps.copy(place, Steps.addressOf(place), 0, part), clear(size - part, place + part));
    }

    /** Replaces the number at a place by its name, which is found by bisection among some numbers. */
    private static Term spell(NameTable table, List<Long> numbers, ValueKind.Text kind, int place, boolean isKey) {
        int half = numbers.size() / 2;
        long middle = numbers.get(half);
        return half == 0
                ? Term.choice(
                        Steps.fetch(place).apply(Operator.EQUAL, middle),
                        storeText(CompiledValue.Text.encoding(table.nameOf(middle)), kind, place, isKey),
                        storeText(CompiledValue.Text.encoding(table.unknown), kind, place, isKey))
                : Term.choice(
                        Steps.fetch(place).apply(Operator.LESS, middle),
                        spell(table, numbers.subList(0, half), kind, place, isKey),
                        spell(table, numbers.subList(half, numbers.size()), kind, place, isKey));
    }

    private static Term storeCopy(CompiledValue.Foreign value, int place) {
        Storage storage = value.operand().storage();
        int size = (int) value.operand().type().size();
        if (value.kind().isByAddress()) {
            return Steps.keep(place, storage.address());
        }
        if (!(storage.address() instanceof Term.Missing)) {
            return Steps.copy(place, storage.address(), size, value.kind().size());
        }
        return storeWords(
                IntStream.iterate(0, at -> at < size, at -> at + Long.BYTES)
                        .mapToObj(at -> storage.read(at, Math.min(Long.BYTES, size - at)))
                        .toList(),
                0,
                place);
    }

    static CompiledValue load(ValueKind kind, int place) {
        return switch (kind) {
            case ValueKind.Whole(Type type) -> new CompiledValue.Whole(type, Steps.fetch(place));
            case ValueKind.Text(int limit, boolean isCounted, boolean isOwn) ->
                new CompiledValue.Text(
                        new Characters.InMemory(
                                Steps.addressOf(place),
                                Term.of(limit),
                                isCounted ? Characters.Form.BUFFER : Characters.Form.TERMINATED),
                        limit,
                        isOwn,
                        Optional.of(new CompiledValue.Home(place, Steps.NOTHING)));
            case ValueKind.Copy copy ->
                new CompiledValue.Foreign(new Operand(
                        copy.type(), Storage.at(copy.isByAddress() ? Steps.fetch(place) : Steps.addressOf(place))));
            default -> new CompiledValue.Compound(kind, Steps.NOTHING, load(kind.parts(), place));
        };
    }

    static List<CompiledValue> load(List<ValueKind> kinds, int place) {
        List<CompiledValue> values = new ArrayList<>();
        for (int i = 0, at = place; i < kinds.size(); at += kinds.get(i++).size()) {
            values.add(load(kinds.get(i), at));
        }
        return values;
    }
}
