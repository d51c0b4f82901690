package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Value;
import dev.dowse.event.stream.ValueBuilder;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The fields of an event that is no span, by name. A field that is missing, or of the wrong type, is damage. */
record StoredFields(Map<String, Value> values) {
    static StoredFields of(StoredEvent event) {
        return new StoredFields(ValueBuilder.fields(sink -> event.fields(event.type.fields.length, sink))
                .fields());
    }

    boolean has(String name) {
        return values.containsKey(name);
    }

    <T extends Value> T get(String name, Class<T> type) throws Damage {
        Value value = values.get(name);
        if (!type.isInstance(value)) {
            throw wrong(name);
        }
        return type.cast(value);
    }

    static Damage wrong(String name) {
        return new Damage("an event has no proper field '" + name + "'");
    }

    long number(String name) throws Damage {
        return switch (values.get(name)) {
            case Value.Signed(long number) -> number;
            case Value.Unsigned(long number) -> number;
            case Value.Pointer(long number) -> number;
            case null, default -> throw wrong(name);
        };
    }

    /** Reads a count or a duration. */
    long amount(String name) throws Damage {
        long number = number(name);
        if (number < 0 || number >= Description.END_OF_TIME) {
            throw wrong(name);
        }
        return number;
    }

    int id(String name) throws Damage {
        return (int) number(name);
    }

    boolean truth(String name) throws Damage {
        return get(name, Value.Truth.class).value();
    }

    String symbol(String name) throws Damage {
        return get(name, Value.Symbol.class).name();
    }

    String text(String name) throws Damage {
        return values.get(name) instanceof Value.Bytes bytes
                ? new String(bytes.toByteArray(), UTF_8)
                : get(name, Value.Text.class).text();
    }

    Optional<String> optionalText(String name) throws Damage {
        return has(name) ? Optional.of(text(name)) : Optional.empty();
    }

    OptionalInt optionalId(String name) throws Damage {
        return has(name) ? OptionalInt.of(id(name)) : OptionalInt.empty();
    }
}
