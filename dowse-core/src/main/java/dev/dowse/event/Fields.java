package dev.dowse.event;

import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/** Collects an event's fields in order. A field whose value is absent is left out. */
final class Fields {
    private final SequencedMap<String, Value> fields = new LinkedHashMap<>();

    Fields with(String name, Value value) {
        fields.put(name, value);
        return this;
    }

    /** Adds a count or a duration. */
    Fields with(String name, long amount) {
        return with(name, new Value.Unsigned(amount));
    }

    Fields with(String name, boolean truth) {
        return with(name, new Value.Truth(truth));
    }

    Fields with(String name, Optional<String> text) {
        return text.map(some -> with(name, new Value.Text(some))).orElse(this);
    }

    Fields with(String name, OptionalLong number) {
        return number.isPresent() ? with(name, new Value.Signed(number.getAsLong())) : this;
    }

    Value.Struct struct() {
        return new Value.Struct(fields);
    }
}
