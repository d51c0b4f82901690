package dev.dowse.event;

import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.stream.Collectors;

/** An argument or a result. Its {@code toString} is for people, and safe to print. Later releases may add kinds. */
public sealed interface Value {
    /** The number of an integer, a pointer or a descriptor. */
    default OptionalLong asLong() {
        return switch (this) {
            case Signed(long number) -> OptionalLong.of(number);
            case Unsigned(long number) -> OptionalLong.of(number);
            case Pointer(long address) -> OptionalLong.of(address);
            case Descriptor file -> OptionalLong.of(file.number());
            default -> OptionalLong.empty();
        };
    }

    /** The value's text, as it is, or the names of constants. Empty for a text that was {@linkplain Cut cut}. */
    default Optional<String> asText() {
        return switch (this) {
            case Text(String text) -> Optional.of(text);
            case Symbol(String name) -> Optional.of(name);
            default -> Optional.empty();
        };
    }

    /** An integer whose type has a sign. */
    record Signed(long value) implements Value {
        @Override
        public String toString() {
            return Long.toString(value);
        }
    }

    /** An integer without a sign. All 64 bits count; see {@link Long#toUnsignedString(long)}. */
    record Unsigned(long value) implements Value {
        @Override
        public String toString() {
            return Long.toUnsignedString(value);
        }
    }

    /** A float or a double. */
    record Real(double value) implements Value {
        @Override
        public String toString() {
            return Double.toString(value);
        }
    }

    /** A boolean. */
    record Truth(boolean value) implements Value {
        @Override
        public String toString() {
            return Boolean.toString(value);
        }
    }

    /** The result of a function that has none. */
    record Nothing() implements Value {
        @Override
        public String toString() {
            return "void";
        }
    }

    /** An address, where what it points to has not been read. */
    record Pointer(long address) implements Value {
        @Override
        public String toString() {
            return address == 0 ? "NULL" : "0x" + Long.toHexString(address);
        }
    }

    /** Constants by name, such as {@code O_RDONLY|O_CLOEXEC}. */
    record Symbol(String name) implements Value {
        @Override
        public String toString() {
            return Printable.of(name);
        }
    }

    /** Bytes that are UTF-8. */
    record Text(String text) implements Value {
        @Override
        public String toString() {
            return '"' + Printable.of(text) + '"';
        }
    }

    /** Bytes that are not UTF-8. */
    record Bytes(String hex) implements Value {
        public byte[] toByteArray() {
            return HexFormat.of().parseHex(hex);
        }

        @Override
        public String toString() {
            return '"' + HexFormat.of().withPrefix("\\x").formatHex(toByteArray()) + '"';
        }
    }

    /** A file descriptor, and what it referred to, such as {@code /etc/passwd} or {@code pipe:[123]}. */
    record Descriptor(int number, Optional<String> refersTo) implements Value {
        @Override
        public String toString() {
            return number + refersTo.map(name -> "<" + Printable.of(name) + ">").orElse("");
        }
    }

    /** Values of one type. */
    record Array(List<Value> elements) implements Value {
        public Array {
            elements = List.copyOf(elements);
        }

        @Override
        public String toString() {
            return elements.toString();
        }
    }

    /** Values by name, in order: a structure's fields, or a call's arguments. */
    record Struct(SequencedMap<String, Value> fields) implements Value {
        public Struct {
            fields = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(fields));
        }

        /** One field. If there is none of that name, it is {@link Unavailable}. */
        public Value get(String name) {
            Value value = fields.get(name);
            return value != null ? value : new Unavailable("there is no '" + name + "' among " + fields.keySet());
        }

        @Override
        public String toString() {
            return fields.entrySet().stream()
                    .map(field -> field.getKey() + ": " + field.getValue())
                    .collect(Collectors.joining(", ", "{", "}"));
        }
    }

    /** The start of a value that was over a limit. */
    record Cut(Value start) implements Value {
        @Override
        public String toString() {
            return start + "...";
        }
    }

    /** A value that could not be known, and the reason. */
    record Unavailable(String reason) implements Value {
        @Override
        public String toString() {
            return "<" + reason + ">";
        }
    }
}
