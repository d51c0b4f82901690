package dev.dowse.script.compile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.abi.Abi;
import dev.dowse.expr.Characters;
import dev.dowse.expr.ExpressionException;
import dev.dowse.expr.Term;
import dev.dowse.expr.Type;
import dev.dowse.script.model.Kind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The memory of one hit. A record is built at its start; variables and other values get room after that. */
final class Layout {
    static final int RECORD = 0;

    private int next = Abi.SCRIPT_FAILED + Failures.SIZE;

    int reserve(int at, int size) {
        if (next + size > Abi.SCRIPT_MEMORY) {
            throw new ExpressionException(
                    at, "the variables and strings here are too large together; use fewer, or lower --string-limit");
        }
        next += size;
        return next - size;
    }

    /** What {@code work} reserves is free again after it. */
    <T> T briefly(Supplier<T> work) {
        int mark = next;
        try {
            return work.get();
        } finally {
            next = mark;
        }
    }

    /** {@code kind} can be larger than the value's own. */
    static Term store(Value value, Kind kind, int place) {
        return switch (value) {
            case Value.Whole whole -> Steps.keep(place, whole.number());
            case Value.Text(Characters.Literal(String bytes), int _, boolean _) ->
                storeLiteral(bytes, kind.size(), place);
            case Value.Text(Characters.InMemory text, int limit, boolean _) ->
                Steps.keepText(place, text, limit, kind.size());
            case Value.Text name -> Steps.keepText(place, threadName(), name.limit(), kind.size());
            case Value.Compound compound ->
                Steps.inTurn(compound.before(), store(compound.parts(), kind.parts(), place));
        };
    }

    static Term store(List<Value> values, List<Kind> kinds, int place) {
        return Steps.inTurn(IntStream.range(0, values.size())
                .mapToObj(i -> store(values.get(i), kinds.get(i), place + Kind.sizeOf(kinds.subList(0, i))))
                .toList());
    }

    private static Characters.InMemory threadName() {
        return new Characters.InMemory(
                new Term.Input(Abi.INPUT_COMM), Term.of(Abi.COMM_SIZE - 1), Characters.Form.TERMINATED);
    }

    private static Term storeLiteral(String bytes, int room, int place) {
        ByteBuffer words =
                ByteBuffer.wrap(Arrays.copyOf(bytes.getBytes(ISO_8859_1), room)).order(ByteOrder.nativeOrder());
        return Steps.inTurn(IntStream.range(0, room / Long.BYTES)
                .mapToObj(i -> Steps.keep(place + i * Long.BYTES, Term.of(words.getLong(i * Long.BYTES))))
                .toList());
    }

    static Term clear(Kind kind, int place) {
        return storeLiteral("", kind.size(), place);
    }

    static Value load(Kind kind, int place) {
        return switch (kind) {
            case Kind.Whole(Type type) -> new Value.Whole(type, Steps.fetch(place));
            case Kind.Text(int limit, boolean isCounted, boolean isOwn) ->
                new Value.Text(
                        new Characters.InMemory(
                                Steps.addressOf(place),
                                Term.of(limit),
                                isCounted ? Characters.Form.BUFFER : Characters.Form.TERMINATED),
                        limit,
                        isOwn);
            default ->
                new Value.Compound(
                        kind,
                        Steps.NOTHING,
                        IntStream.range(0, kind.parts().size())
                                .mapToObj(i -> load(
                                        kind.parts().get(i),
                                        place + Kind.sizeOf(kind.parts().subList(0, i))))
                                .toList());
        };
    }

    /** The same value, computed once and then read from room of its own. */
    Value settled(int at, Value value) {
        int place = reserve(at, value.kind().size());
        return load(value.kind(), place).after(store(value, value.kind(), place));
    }
}
