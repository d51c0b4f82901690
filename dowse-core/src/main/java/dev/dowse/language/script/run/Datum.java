package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.event.Value;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.linux.sys.ByteStrings;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A value that has been read from a record or a map. */
sealed interface Datum extends Comparable<Datum> {
    /** The value as it is printed. */
    ByteString text();

    /** The value as the API gives it. */
    Value toValue();

    /** The value as bpftrace shows a key. */
    default ByteString asKey() {
        return text();
    }

    @Override
    default int compareTo(Datum other) {
        return this instanceof Whole first && other instanceof Whole second
                ? Long.compareUnsigned(first.value(), second.value())
                : ByteString.unsignedLexicographicalComparator().compare(text(), other.text());
    }

    private static Value valueOf(ByteString bytes) {
        return ValueBuilder.value(sink -> sink.bytes(bytes.toByteArray(), 0, bytes.size(), false));
    }

    record Whole(long value, boolean isSigned, boolean isPointer) implements Datum {
        String digits() {
            return isSigned ? Long.toString(value) : Long.toUnsignedString(value);
        }

        @Override
        public ByteString text() {
            return ByteString.copyFromUtf8(digits());
        }

        @Override
        public ByteString asKey() {
            return isPointer ? ByteString.copyFromUtf8("0x" + Long.toHexString(value)) : text();
        }

        @Override
        public Value toValue() {
            return isPointer
                    ? new Value.Pointer(value)
                    : isSigned ? new Value.Signed(value) : new Value.Unsigned(value);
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

    record Tuple(List<Datum> items) implements Datum {
        @Override
        public ByteString text() {
            return ByteStrings.concat("(", ByteStrings.join(", ", items.stream().map(Datum::text)), ")");
        }

        @Override
        public Value toValue() {
            return new Value.Array(items.stream().map(Datum::toValue).toList());
        }
    }
}
