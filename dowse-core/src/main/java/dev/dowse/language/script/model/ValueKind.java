package dev.dowse.language.script.model;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** What a script's value is, and so how it is laid out in memory: in whole words, with its parts one after another. */
public sealed interface ValueKind {
    /** What messages call this kind, as in "a string". */
    String description();

    default List<ValueKind> parts() {
        return List.of();
    }

    default int size() {
        return sizeOf(parts());
    }

    static int sizeOf(List<ValueKind> kinds) {
        return kinds.stream().mapToInt(ValueKind::size).sum();
    }

    default boolean hasStack() {
        return this instanceof Frames || parts().stream().anyMatch(ValueKind::hasStack);
    }

    /** A kind that holds the values of both kinds; empty if there is none. A number keeps this kind's sign. */
    default Optional<ValueKind> with(ValueKind other) {
        return equals(other) ? Optional.of(this) : Optional.empty();
    }

    static Optional<List<ValueKind>> together(List<ValueKind> first, List<ValueKind> second) {
        List<ValueKind> both = IntStream.range(0, Math.min(first.size(), second.size()))
                .mapToObj(i -> first.get(i).with(second.get(i)))
                .flatMap(Optional::stream)
                .toList();
        return Optional.of(both).filter(_ -> both.size() == first.size() && both.size() == second.size());
    }

    record Whole(Type type) implements ValueKind {
        public static final Whole WORD = new Whole(CTypes.UNTYPED);

        @Override
        public String description() {
            return "a number";
        }

        @Override
        public int size() {
            return Long.BYTES;
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return other instanceof Whole(Type its)
                    ? Optional.of(
                            its.size() > type.size() ? new Whole(type.signed() ? CTypes.LONG : CTypes.UNTYPED) : this)
                    : Optional.empty();
        }
    }

    /**
     * Up to {@code limit} bytes, and then NULs.
     *
     * @param isCounted whether the bytes can be NULs themselves
     * @param isOwn whether it is always one that the script has spelt out, and so is printed as it is
     */
    record Text(int limit, boolean isCounted, boolean isOwn) implements ValueKind {
        @Override
        public String description() {
            return "a string";
        }

        @Override
        public int size() {
            return (limit / Long.BYTES + 1) * Long.BYTES;
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return other instanceof Text text
                    ? Optional.of(new Text(
                            Math.max(limit, text.limit),
                            (text.limit > limit ? text : this).isCounted,
                            isOwn && text.isOwn))
                    : Optional.empty();
        }
    }

    record Tuple(@Override List<ValueKind> parts) implements ValueKind {
        @Override
        public String description() {
            return parts.stream().map(ValueKind::description).collect(Collectors.joining(", ", "a tuple of (", ")"));
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return other instanceof Tuple ? together(parts, other.parts()).map(Tuple::new) : Optional.empty();
        }
    }

    /** A buffer: a length, then the bytes. */
    record Buffer(int limit) implements ValueKind {
        @Override
        public String description() {
            return "a buffer";
        }

        @Override
        public List<ValueKind> parts() {
            return List.of(Whole.WORD, new Text(limit, true, false));
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return other instanceof Buffer(int its) ? Optional.of(new Buffer(Math.max(limit, its))) : Optional.empty();
        }
    }

    /** The id of a stack, and how to show it. */
    record Frames(boolean isInUserCode, int limit, Style style) implements ValueKind {
        public enum Style {
            BPFTRACE,
            PERF,
            RAW
        }

        @Override
        public String description() {
            return (isInUserCode ? "a ustack" : "a kstack")
                    + (limit == Integer.MAX_VALUE ? "" : " of " + limit + " frames")
                    + (style == Style.BPFTRACE ? "" : " in another style");
        }

        @Override
        public List<ValueKind> parts() {
            return List.of(Whole.WORD);
        }
    }

    /** An address; in user code, then its id. */
    record Symbol(boolean isInUserCode) implements ValueKind {
        @Override
        public String description() {
            return isInUserCode ? "a usym" : "a ksym";
        }

        @Override
        public List<ValueKind> parts() {
            return isInUserCode ? List.of(Whole.WORD, Whole.WORD) : List.of(Whole.WORD);
        }
    }

    /** A time on the clock of {@code nsecs}. */
    record Moment(Timeform form) implements ValueKind {
        @Override
        public String description() {
            return "a time as \"" + form.pattern() + "\"";
        }

        @Override
        public List<ValueKind> parts() {
            return List.of(Whole.WORD);
        }
    }

    /** An IP address: a family, then 16 bytes. */
    record IpAddress() implements ValueKind {
        public static final int IPV4 = 2;
        public static final int IPV6 = 10;

        @Override
        public String description() {
            return "an IP address";
        }

        @Override
        public List<ValueKind> parts() {
            return List.of(Whole.WORD, Whole.WORD, Whole.WORD);
        }
    }
}
