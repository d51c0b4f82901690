package dev.dowse.event;

import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/** An argument or a result. Later releases may add kinds. */
public sealed interface Value {
    record Signed(long value) implements Value {}

    /** All 64 bits count; see {@link Long#toUnsignedString(long)}. */
    record Unsigned(long value) implements Value {}

    record Real(double value) implements Value {}

    record Truth(boolean value) implements Value {}

    /** The result of a function that has none. */
    record Nothing() implements Value {}

    record Pointer(long address) implements Value {}

    /** Constants by name, such as {@code O_RDONLY|O_CLOEXEC}. */
    record Symbol(String name) implements Value {}

    record Text(String text) implements Value {}

    /** Bytes that are not UTF-8. */
    record Bytes(String hex) implements Value {
        public byte[] toByteArray() {
            return HexFormat.of().parseHex(hex);
        }
    }

    /** A file descriptor, and what it referred to, such as {@code /etc/passwd} or {@code pipe:[123]}. */
    record Descriptor(int number, Optional<String> refersTo) implements Value {}

    record Array(List<Value> elements) implements Value {
        public Array {
            elements = List.copyOf(elements);
        }
    }

    record Struct(SequencedMap<String, Value> fields) implements Value {
        public Struct {
            fields = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(fields));
        }
    }

    /** The start of a value that was over a limit. */
    record Cut(Value start) implements Value {}

    record Unavailable(String reason) implements Value {}
}
