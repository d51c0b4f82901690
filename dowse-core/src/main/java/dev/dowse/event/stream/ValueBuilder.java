package dev.dowse.event.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns what a {@link ValueSink} is told into immutable values. */
public final class ValueBuilder implements ValueSink {
    private static final class Level {
        final SequencedMap<String, Value> fields = new LinkedHashMap<>();
        final List<Value> elements = new ArrayList<>();

        @Nullable
        String nextField;
    }

    private final Deque<Level> levels = new ArrayDeque<>(List.of(new Level()));

    private ValueBuilder() {}

    public static Value.Struct fields(Consumer<ValueSink> writer) {
        ValueBuilder builder = new ValueBuilder();
        writer.accept(builder);
        return new Value.Struct(builder.levels.element().fields);
    }

    public static Value value(Consumer<ValueSink> writer) {
        ValueBuilder builder = new ValueBuilder();
        writer.accept(builder);
        return builder.levels.element().elements.getFirst();
    }

    /** Tells a sink of a value, which is the reverse of building one. */
    public static void replay(Value value, ValueSink sink) {
        replay(value, false, sink);
    }

    private static void replay(Value value, boolean cut, ValueSink sink) {
        switch (value) {
            case Value.Signed(long number) -> sink.signed(number);
            case Value.Unsigned(long number) -> sink.unsigned(number);
            case Value.Real(double number) -> sink.real(number);
            case Value.Truth(boolean holds) -> sink.truth(holds);
            case Value.Nothing _ -> sink.nothing();
            case Value.Pointer(long address) -> sink.pointer(address);
            case Value.Symbol(String name) -> sink.symbol(name);
            case Value.Text(String text) -> replay(text.getBytes(UTF_8), cut, sink);
            case Value.Bytes bytes -> replay(bytes.toByteArray(), cut, sink);
            case Value.Descriptor(int number, Optional<String> name) ->
                sink.descriptor(number, name.map(Label::new).orElse(null));
            case Value.Cut(Value start) -> replay(start, true, sink);
            case Value.Unavailable(String reason) -> sink.unavailable(reason);
            case Value.Array(List<Value> elements) -> {
                sink.beginArray(cut);
                elements.forEach(element -> replay(element, sink));
                sink.endArray(cut);
            }
            case Value.Struct(SequencedMap<String, Value> fields) -> {
                sink.beginStruct();
                fields.forEach((name, field) -> {
                    sink.field(new Label(name));
                    replay(field, sink);
                });
                sink.endStruct();
            }
        }
    }

    private static void replay(byte[] data, boolean cut, ValueSink sink) {
        sink.bytes(data, 0, data.length, cut);
    }

    private void add(Value value) {
        Level level = levels.element();
        if (level.nextField == null) {
            level.elements.add(value);
        } else {
            level.fields.put(level.nextField, value);
        }
    }

    @Override
    public void field(Label name) {
        levels.element().nextField = name.text();
    }

    @Override
    public void signed(long value) {
        add(new Value.Signed(value));
    }

    @Override
    public void unsigned(long value) {
        add(new Value.Unsigned(value));
    }

    @Override
    public void register(long value) {
        unsigned(value);
    }

    @Override
    public void real(double value) {
        add(new Value.Real(value));
    }

    @Override
    public void truth(boolean value) {
        add(new Value.Truth(value));
    }

    @Override
    public void nothing() {
        add(new Value.Nothing());
    }

    @Override
    public void pointer(long address) {
        add(new Value.Pointer(address));
    }

    @Override
    public void symbol(CharSequence name) {
        add(new Value.Symbol(name.toString()));
    }

    @Override
    public void bytes(byte[] data, int offset, int length, boolean cut) {
        int text = Utf8.textLength(data, offset, length, cut);
        Value value = text < 0
                ? new Value.Bytes(HexFormat.of().formatHex(data, offset, offset + length))
                : new Value.Text(new String(data, offset, text, UTF_8));
        add(cut ? new Value.Cut(value) : value);
    }

    @Override
    public void descriptor(int number, @Nullable Label refersTo) {
        add(new Value.Descriptor(number, Optional.ofNullable(refersTo).map(Label::text)));
    }

    @Override
    public void beginStruct() {
        levels.push(new Level());
    }

    @Override
    public void endStruct() {
        add(new Value.Struct(levels.pop().fields));
    }

    @Override
    public void beginArray(boolean cut) {
        levels.push(new Level());
    }

    @Override
    public void endArray(boolean cut) {
        Value array = new Value.Array(levels.pop().elements);
        add(cut ? new Value.Cut(array) : array);
    }

    @Override
    public void unavailable(String reason) {
        add(new Value.Unavailable(reason));
    }
}
