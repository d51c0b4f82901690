package dev.dowse.language.expr;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the bytes of a value mean. {@code name} is as the program spells it. */
public sealed interface Type {
    String name();

    /** The size of a value in bytes. */
    long size();

    /** A type of which only the name is known. */
    static Type unknown(String name) {
        return new Opaque(name, 0);
    }

    default Pointer pointer() {
        return new Pointer(
                name() + (name().endsWith("*") ? "*" : " *"),
                () -> this,
                isCharacter() ? Pointer.Role.TEXT : Pointer.Role.ADDRESS);
    }

    /** Whether a value of this type is a number of at most 64 bits to the evaluator. */
    default boolean isScalar() {
        return this instanceof Whole || this instanceof Enumeration || this instanceof Pointer;
    }

    default boolean isCharacter() {
        return this instanceof Whole whole && whole.use() == Whole.Use.CHARACTER;
    }

    default boolean signed() {
        return false;
    }

    record Nothing() implements Type {
        @Override
        public String name() {
            return "void";
        }

        @Override
        public long size() {
            return 0;
        }
    }

    record Whole(String name, long size, boolean signed, Use use) implements Type {
        public enum Use {
            NUMBER,
            CHARACTER,
            TRUTH,
            /** A register, whose contents are not known to be a number. */
            UNTYPED
        }
    }

    record Real(String name, long size) implements Type {}

    record Enumeration(String name, long size, boolean signed, SequencedMap<String, Long> values) implements Type {
        /** An enumerator, or several that are single bits; null if the value is neither. */
        public @Nullable String nameOf(long value) {
            for (Map.Entry<String, Long> entry : values.entrySet()) {
                if (entry.getValue() == value) {
                    return entry.getKey();
                }
            }
            Map<Long, String> bits = new LinkedHashMap<>();
            values.forEach((name, bit) -> bits.putIfAbsent(bit, name));
            // Values such as 0, 1 and 2 may be a plain count.
            boolean areFlags = bits.containsKey(4L) && bits.keySet().stream().allMatch(bit -> Long.bitCount(bit) <= 1);
            bits.keySet().removeIf(bit -> (bit & value) == 0);
            return areFlags && value != 0 && bits.size() == Long.bitCount(value)
                    ? String.join("|", bits.values())
                    : null;
        }
    }

    /** A pointer. Its target type is found only when it is needed, since types refer to themselves. */
    record Pointer(String name, Supplier<Type> target, Role role) implements Type {
        public enum Role {
            ADDRESS,
            TEXT,
            REFERENCE
        }

        @Override
        public long size() {
            return Long.BYTES;
        }
    }

    /** An array; {@code count} is negative if it is not known. */
    record Array(String name, Type element, long count) implements Type {
        @Override
        public long size() {
            return element.size() * Math.max(0, count);
        }
    }

    /**
     * A structure, class or union. The members of base classes and of unnamed members are among its own.
     *
     */
    record Struct(String name, long size, List<Member> members, Passing passing) implements Type {

        public enum Passing {
            USUAL,
            /** Passed by address, since C++ forbids copying the structure into registers. */
            BY_ADDRESS,
            UNKNOWN
        }

        public Optional<Member> member(String wanted) {
            return members.reversed().stream()
                    .filter(member -> member.name().equals(wanted))
                    .findFirst();
        }
    }

    /** A structure's field; {@code bits} is 0 unless it is a bit field. */
    record Member(String name, Type type, long bitOffset, int bits) {}

    /** A type whose values cannot be shown or taken apart. */
    record Opaque(String name, long size) implements Type {}
}
