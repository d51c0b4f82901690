package dev.dowse.export.model;

import dev.dowse.event.Value;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Texts and integers by name. Each {@code with} changes this object, so call none once it has been handed on. */
public final class Attributes {
    private final Map<String, Value> values = new LinkedHashMap<>();

    public Attributes with(String key, String text) {
        values.put(key, new Value.Text(text));
        return this;
    }

    public Attributes with(String key, long number) {
        values.put(key, new Value.Signed(number));
        return this;
    }

    public Attributes with(String key, Optional<String> text) {
        return text.isPresent() ? with(key, text.get()) : this;
    }

    /** Adds a target's value: as a number if it is a signed integer, and otherwise as its text. */
    public Attributes with(String key, Value value) {
        return value instanceof Value.Signed(long number) ? with(key, number) : with(key, textOf(value));
    }

    public Attributes withAll(Attributes more) {
        values.putAll(more.values);
        return this;
    }

    /** Gives each value as a {@link Value.Text} or a {@link Value.Signed}. */
    public void forEach(BiConsumer<String, Value> receiver) {
        values.forEach(receiver);
    }

    /** The first so many attributes, with their texts cut at so many characters. */
    public Attributes limited(int count, int length) {
        boolean fits = size() <= count;
        for (Value value : values.values()) {
            fits &= !isLonger(value, length);
        }
        if (fits) {
            return this;
        }
        Attributes copy = new Attributes();
        values.entrySet().stream()
                .limit(count)
                .forEach(pair -> copy.values.put(pair.getKey(), cut(pair.getValue(), length)));
        return copy;
    }

    private static boolean isLonger(Value value, int length) {
        return value instanceof Value.Text(String text)
                && text.length() > length
                && text.codePointCount(0, text.length()) > length;
    }

    private static Value cut(Value value, int length) {
        String text = textOf(value);
        return isLonger(value, length) ? new Value.Text(text.substring(0, text.offsetByCodePoints(0, length))) : value;
    }

    public int size() {
        return values.size();
    }

    /** A value without the quotes and escapes that it has on a terminal. */
    public static String textOf(Value value) {
        return value instanceof Value.Cut(Value start)
                ? textOf(start) + "..."
                : value.asText().orElseGet(value::toString);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Attributes that && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }
}
