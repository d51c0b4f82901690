package dev.dowse.language.script.run;

import static java.util.Objects.requireNonNullElseGet;

import com.google.protobuf.ByteString;
import dev.dowse.event.Value;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.sys.ByteStrings;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A value that has been read from a record or a map. */
sealed interface Datum extends Comparable<Datum> {
    /** The value as it is printed. */
    ByteString text();

    /** The value with no blanks between its parts, as JSON has it in a key. */
    default ByteString tight() {
        return text();
    }

    /** The value as the API gives it. */
    Value toValue();

    @Override
    default int compareTo(Datum other) {
        return this instanceof Whole first && other instanceof Whole second
                ? Long.compareUnsigned(first.value(), second.value())
                : ByteString.unsignedLexicographicalComparator().compare(text(), other.text());
    }

    private static Value valueOf(ByteString bytes) {
        return ValueBuilder.value(sink -> sink.bytes(bytes.toByteArray(), 0, bytes.size(), false));
    }

    /** A number. Those that are compared have one type, so that is left out of the comparison. */
    record Whole(long value, Type type) implements Datum {
        boolean isTruth() {
            return ValueKind.Whole.isTruth(type);
        }

        String digits() {
            return type.signed() ? Long.toString(value) : Long.toUnsignedString(value);
        }

        @Override
        public ByteString text() {
            return ByteString.copyFromUtf8(
                    switch (type) {
                        case Type.Pointer _ -> "0x" + Long.toHexString(value);
                        case Type.Enumeration names -> requireNonNullElseGet(names.nameOf(value), this::digits);
                        default -> isTruth() ? Boolean.toString(value != 0) : digits();
                    });
        }

        @Override
        public Value toValue() {
            if (type instanceof Type.Pointer) {
                return new Value.Pointer(value);
            }
            return isTruth()
                    ? new Value.Truth(value != 0)
                    : type.signed() ? new Value.Signed(value) : new Value.Unsigned(value);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Whole its && value == its.value;
        }

        @Override
        public int hashCode() {
            return Long.hashCode(value);
        }
    }

    /** {@code origin} tells apart the texts that only look the same, as two addresses in one function do. */
    record Text(@Override ByteString text, long origin) implements Datum {
        Text(String text, long origin) {
            this(ByteString.copyFromUtf8(text), origin);
        }

        @Override
        public Value toValue() {
            return valueOf(text);
        }
    }

    /** Stands in place of a value that could not be read or computed. */
    record Unavailable() implements Datum {
        @Override
        public ByteString text() {
            return ByteString.copyFromUtf8("<unavailable>");
        }

        @Override
        public Value toValue() {
            return new Value.Unavailable("unavailable");
        }
    }

    record Bytes(ByteString bytes) implements Datum {
        @Override
        public ByteString text() {
            return as("r");
        }

        @Override
        public Value toValue() {
            return valueOf(bytes);
        }

        /** Formats the value by a conversion of printf. */
        ByteString as(String letters) {
            return ByteString.copyFromUtf8(IntStream.range(0, bytes.size())
                    .map(bytes::byteAt)
                    .mapToObj(c -> letters.equals("r") && c >= ' ' && c <= '~'
                            ? Character.toString(c)
                            : (letters.equals("rh") ? "" : "\\x")
                                    + HexFormat.of().toHexDigits((byte) c))
                    .collect(Collectors.joining(letters.equals("rh") ? " " : "")));
        }
    }

    /** A tuple or an array. */
    record Sequence(List<Datum> items, boolean isArray) implements Datum {
        @Override
        public ByteString text() {
            return isArray
                    ? tight()
                    : ByteStrings.concat(
                            "(", ByteStrings.join(", ", items.stream().map(Datum::text)), ")");
        }

        @Override
        public ByteString tight() {
            return ByteStrings.concat(
                    isArray ? "[" : "(",
                    ByteStrings.join(",", items.stream().map(isArray ? Datum::text : Datum::tight)),
                    isArray ? "]" : ")");
        }

        @Override
        public Value toValue() {
            return new Value.Array(items.stream().map(Datum::toValue).toList());
        }
    }

    /** A record or a structure. */
    record Fields(SequencedMap<String, Datum> fields) implements Datum {
        static Fields of(List<String> names, List<Datum> values) {
            SequencedMap<String, Datum> fields = new LinkedHashMap<>();
            IntStream.range(0, names.size()).forEach(i -> fields.put(names.get(i), values.get(i)));
            return new Fields(fields);
        }

        @Override
        public ByteString text() {
            return spaced(" ", Datum::text);
        }

        @Override
        public ByteString tight() {
            return spaced("", Datum::tight);
        }

        private ByteString spaced(String blank, Function<Datum, ByteString> showing) {
            Stream<ByteString> each = fields.entrySet().stream()
                    .map(field -> ByteStrings.concat(
                            ".", field.getKey(), blank, "=", blank, showing.apply(field.getValue())));
            return ByteStrings.concat("{", blank, ByteStrings.join("," + blank, each), blank, "}");
        }

        @Override
        public Value toValue() {
            SequencedMap<String, Value> values = new LinkedHashMap<>();
            fields.forEach((name, value) -> values.put(name, value.toValue()));
            return new Value.Struct(values);
        }
    }
}
