package dev.dowse.language.script.run;

import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** A value that has been read from a record or a map. In its texts, each character is one byte. */
sealed interface Datum extends Comparable<Datum> {
    String text();

    /** As bpftrace shows a key. */
    default String asKey() {
        return text();
    }

    @Override
    default int compareTo(Datum other) {
        return this instanceof Whole first && other instanceof Whole second
                ? Long.compareUnsigned(first.value(), second.value())
                : text().compareTo(other.text());
    }

    record Whole(long value, boolean isSigned, boolean isPointer) implements Datum {
        @Override
        public String text() {
            return isSigned ? Long.toString(value) : Long.toUnsignedString(value);
        }

        @Override
        public String asKey() {
            return isPointer ? "0x" + Long.toHexString(value) : text();
        }
    }

    /** {@code origin} tells apart those that only look the same, as two addresses in one function do. */
    record Text(@Override String text, long origin) implements Datum {}

    /** In place of what could not be read or computed. */
    record Unavailable() implements Datum {
        @Override
        public String text() {
            return "<unavailable>";
        }
    }

    record Bytes(String bytes) implements Datum {
        @Override
        public String text() {
            return as("r");
        }

        /** By a conversion of printf. */
        String as(String letters) {
            return bytes.chars()
                    .mapToObj(c -> letters.equals("r") && c >= ' ' && c <= '~'
                            ? Character.toString(c)
                            : (letters.equals("rh") ? "" : "\\x")
                                    + HexFormat.of().toHexDigits((byte) c))
                    .collect(Collectors.joining(letters.equals("rh") ? " " : ""));
        }
    }

    record Tuple(List<Datum> items) implements Datum {
        @Override
        public String text() {
            return items.stream().map(Datum::text).collect(Collectors.joining(", ", "(", ")"));
        }
    }
}
