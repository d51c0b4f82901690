package dev.dowse.decode.syscall;

import java.util.Optional;

/**
 * What a filter needs to know of a syscall's parameter.
 *
 * @param index the index of its register
 * @param size in bytes
 */
public record Argument(String name, int index, int size, Kind kind) {
    public enum Kind {
        SIGNED,
        UNSIGNED,
        STRING,
        /** An address where the kernel writes. */
        OUTPUT
    }

    static Argument of(Signature.Parameter parameter) {
        ArgumentType type = parameter.type();
        Kind kind =
                switch (type) {
                    case Descriptors descriptor -> descriptor == Descriptors.FDPAIR ? Kind.OUTPUT : Kind.SIGNED;
                    case Strings text when text != Strings.ARGV -> Kind.STRING;
                    case Pointer pointer when pointer.direction() == Direction.OUT -> Kind.OUTPUT;
                    case Scalars scalar
                    when scalar == Scalars.INT || scalar == Scalars.LONG || scalar == Scalars.ID -> Kind.SIGNED;
                    default -> Kind.UNSIGNED;
                };
        int size = type instanceof Scalar scalar ? scalar.size() : kind == Kind.SIGNED ? Integer.BYTES : Long.BYTES;
        return new Argument(parameter.name().text(), parameter.index(), size, kind);
    }

    /** The value of a named constant: a flag, a command, a signal or an error. */
    public static Optional<Long> constant(String name) {
        return name.equals("AT_FDCWD")
                ? Optional.of((long) Descriptors.AT_FDCWD)
                : Optional.ofNullable(Errors.numbers().get(name))
                        .map(Long::valueOf)
                        .or(() -> Constants.inAnySet(name));
    }
}
