package dev.dowse.language.script.model;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Type;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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

    default boolean hasUserStack() {
        return (this instanceof Frames frames && frames.isInUserCode())
                || parts().stream().anyMatch(ValueKind::hasUserStack);
    }

    /** This kind, with another limit for those of the target's strings that have a certain one. */
    default ValueKind withTextLimit(int from, int to) {
        return switch (this) {
            case Text text when text.limit() == from && !text.isOwn() -> new Text(to, text.isCounted(), false);
            case Tuple tuple ->
                new Tuple(
                        parts().stream()
                                .map(part -> part.withTextLimit(from, to))
                                .toList(),
                        tuple.names());
            default -> this;
        };
    }

    /** Types are made anew each time that they are named, so they are compared by their descriptions. */
    private static List<Object> identity(Type type) {
        return type instanceof Type.Enumeration own
                ? List.of(own.values())
                : List.of(type.name(), type.size(), type.signed());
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
            if (!(other instanceof Whole(Type its))) {
                return Optional.empty();
            }
            boolean isNamed = isTruth(type) || type instanceof Type.Enumeration;
            boolean isKept = isNamed ? equals(other) || (isTruth(type) && isTruth(its)) : its.size() <= type.size();
            return Optional.of(
                    isKept ? this : new Whole(type.signed() || isTruth(type) ? CTypes.LONG : CTypes.UNTYPED));
        }

        public static boolean isTruth(Type type) {
            return type instanceof Type.Whole whole && whole.use() == Type.Whole.Use.TRUTH;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Whole(Type its) && identity(type).equals(identity(its));
        }

        @Override
        public int hashCode() {
            return identity(type).hashCode();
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
            return (other instanceof Named(NameTable table) ? table.asText() : other) instanceof Text text
                    ? Optional.of(new Text(
                            Math.max(limit, text.limit),
                            (text.limit > limit ? text : this).isCounted,
                            isOwn && text.isOwn))
                    : Optional.empty();
        }
    }

    /** A tuple or, if its parts have names, a record. */
    record Tuple(@Override List<ValueKind> parts, List<String> names) implements ValueKind {
        @Override
        public String description() {
            return IntStream.range(0, parts.size())
                    .mapToObj(i -> (names.isEmpty() ? "" : names.get(i) + " = ")
                            + parts.get(i).description())
                    .collect(Collectors.joining(", ", names.isEmpty() ? "a tuple of (" : "a record of (", ")"));
        }

        /** What this has for each of its parts, in the order that a record with the same names has them in. */
        public <T> List<T> inOrderOf(Tuple other, List<T> each) {
            return names.isEmpty()
                    ? each
                    : other.names.stream().map(names::indexOf).map(each::get).toList();
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return other instanceof Tuple its && Set.copyOf(names).equals(Set.copyOf(its.names))
                    ? together(parts, its.inOrderOf(this, its.parts)).map(both -> new Tuple(both, names))
                    : Optional.empty();
        }
    }

    /** A copy of a structure or an array. Of one that is too large to copy, only the address is kept. */
    record Copy(Type type) implements ValueKind {
        public boolean isByAddress() {
            return type.size() > Abi.MAX_TEXT || type.size() == 0;
        }

        @Override
        public String description() {
            return "a value of the type " + type.name();
        }

        @Override
        public int size() {
            return isByAddress() ? Long.BYTES : (int) Math.ceilDiv(type.size(), Long.BYTES) * Long.BYTES;
        }

        /** Arrays of numbers of one size and sign are one kind, whatever their elements' type is called. */
        private List<Object> shape() {
            return type instanceof Type.Array array && array.element() instanceof Type.Whole element
                    ? List.of(element.size(), element.signed(), array.count())
                    : identity(type);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Copy its && shape().equals(its.shape());
        }

        @Override
        public int hashCode() {
            return shape().hashCode();
        }
    }

    /** A kind that is one word, of which the tracer makes a text. */
    sealed interface Word extends ValueKind {
        @Override
        default List<ValueKind> parts() {
            return List.of(Whole.WORD);
        }
    }

    /** A number that stands for its name. That is a string to the script, but is only spelt out if it has to be. */
    record Named(NameTable table) implements Word {
        @Override
        public String description() {
            return "a string";
        }

        @Override
        public Optional<ValueKind> with(ValueKind other) {
            return equals(other) ? Optional.of(this) : table.asText().with(other);
        }
    }

    record UserName() implements Word {
        @Override
        public String description() {
            return "a user's name";
        }
    }

    /** A cgroup's id. {@code hierarchies} is a pattern for those in which to look for it. */
    record CgroupPath(String hierarchies) implements Word {
        @Override
        public String description() {
            return "a cgroup's path";
        }
    }

    record MacAddress() implements Word {
        public static final int BYTES = 6;

        @Override
        public String description() {
            return "a MAC address";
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
    record Frames(boolean isInUserCode, int limit, Style style) implements Word {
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
    record Moment(Timeform form) implements Word {
        @Override
        public String description() {
            return "a time as \"" + form.pattern() + "\"";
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
