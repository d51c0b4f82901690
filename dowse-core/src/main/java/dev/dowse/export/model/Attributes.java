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

    public boolean has(String key) {
        return values.containsKey(key);
    }

    /** Gives each value as a {@link Value.Text} or a {@link Value.Signed}. */
    public void forEach(BiConsumer<String, Value> receiver) {
        values.forEach(receiver);
    }

    /** A copy with at most so many attributes, whose texts have at most so many characters. */
    public Attributes limited(int count, int length) {
        Attributes copy = new Attributes();
        values.forEach((key, value) -> {
            if (copy.size() < count) {
                boolean isLong = value instanceof Value.Text(String text)
                        && text.length() > length
                        && text.codePointCount(0, text.length()) > length;
                copy.values.put(key, isLong ? startOf(textOf(value), length) : value);
            }
        });
        return copy;
    }

    private static Value startOf(String text, int length) {
        return new Value.Text(text.substring(0, text.offsetByCodePoints(0, length)));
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
