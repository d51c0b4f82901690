package dev.dowse.language.expr;

import java.util.List;
import java.util.Optional;

/** What an expression can name at one place. */
public interface Names {
    /** A parameter or a local variable. */
    Optional<Operand> local(String name);

    /** The names of a function's parameters, or of a tracepoint's fields, where they are known. */
    default List<String> parameterNames() {
        return List.of();
    }

    Optional<Operand> global(String name);

    /** A type of the program's, by a name such as {@code struct request}. */
    Optional<Type> type(String name);

    /** The value of {@code argN}; empty past the last. */
    Optional<Operand> argument(int index);

    /** The value of {@code ret}; empty where there is no return. */
    Optional<Operand> result();

    /** Whether there is a {@code duration}. */
    default boolean isTimed() {
        return result().isPresent();
    }

    /** How an expression names a processor's registers. */
    interface RegisterNames {
        /** A register or a part of one, as the assembler names it, without a prefix such as "%". */
        Optional<Term> registerNamed(String name);

        /** Some names, for messages. The first is that of a function's first argument. */
        List<String> exampleRegisters();
    }

    /** The names of the registers; empty where no registers can be read. */
    default Optional<RegisterNames> registers() {
        return Optional.empty();
    }

    /** What to say of a name that is not known. */
    String advice(String name);
}
