package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.wording.Setting;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The memory of one hit. A record is built at its start; variables and other values get room after that. */
final class ScratchLayout {
    static final int RECORD = 0;

    private int next = Abi.SCRIPT_FAILED + Failures.SIZE;

    int reserve(int at, int size) {
        if (next + size > Abi.SCRIPT_MEMORY) {
            throw new ExpressionException(
                    at,
                    "the variables and strings here are too large together; use fewer, or lower "
                            + Setting.SCRIPT_STRING_LIMIT);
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

    /** Stores a value at a place, laid out as {@code kind}, which can be larger than the value's own. */
    static Term store(CompiledValue value, ValueKind kind, int place) {
        return switch (value) {
            case CompiledValue.Whole whole -> Steps.keep(place, whole.number());
            case CompiledValue.Text(Characters.Literal(ByteString bytes), int _, boolean _) ->
                storeLiteral(bytes, kind.size(), place);
            case CompiledValue.Text(Characters.InMemory text, int limit, boolean _) ->
                Steps.keepText(place, text, limit, kind.size());
            case CompiledValue.Text name -> Steps.keepText(place, threadName(), name.limit(), kind.size());
            case CompiledValue.Compound compound ->
                Steps.inTurn(compound.before(), store(compound.parts(), kind.parts(), place));
        };
    }

    static Term store(List<CompiledValue> values, List<ValueKind> kinds, int place) {
        return Steps.inTurn(IntStream.range(0, values.size())
                .mapToObj(i -> store(values.get(i), kinds.get(i), place + ValueKind.sizeOf(kinds.subList(0, i))))
                .toList());
    }

    private static Characters.InMemory threadName() {
        return new Characters.InMemory(
                new Term.Input(Abi.INPUT_COMM), Term.of(Abi.COMM_SIZE - 1), Characters.Form.TERMINATED);
    }

    private static Term storeLiteral(ByteString bytes, int room, int place) {
        ByteBuffer words =
                ByteBuffer.wrap(Arrays.copyOf(bytes.toByteArray(), room)).order(ByteOrder.nativeOrder());
        return Steps.inTurn(IntStream.range(0, room / Long.BYTES)
                .mapToObj(i -> Steps.keep(place + i * Long.BYTES, Term.of(words.getLong(i * Long.BYTES))))
                .toList());
    }

    static Term clear(ValueKind kind, int place) {
        return storeLiteral(ByteString.EMPTY, kind.size(), place);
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
                        isOwn);
            default ->
                new CompiledValue.Compound(
                        kind,
                        Steps.NOTHING,
                        IntStream.range(0, kind.parts().size())
                                .mapToObj(i -> load(
                                        kind.parts().get(i),
                                        place + ValueKind.sizeOf(kind.parts().subList(0, i))))
                                .toList());
        };
    }

    /** A copy of a value that is computed once and then read from room of its own. */
    CompiledValue settled(int at, CompiledValue value) {
        int place = reserve(at, value.kind().size());
        return load(value.kind(), place).after(store(value, value.kind(), place));
    }
}
