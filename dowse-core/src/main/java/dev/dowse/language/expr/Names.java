package dev.dowse.language.expr;

import java.util.Optional;

/** What an expression can name at one place. */
public interface Names {
    /** A parameter or a local variable. */
    Optional<Operand> local(String name);

    Optional<Operand> global(String name);

    /** One of the program's, as in {@code struct request}. */
    Optional<Type> type(String name);

    /** {@code argN}; empty past the last. */
    Optional<Operand> argument(int index);

    /** Empty where there is no return. */
    Optional<Operand> result();

    /** Whether there is a {@code duration}. */
    default boolean isTimed() {
        return result().isPresent();
    }

    default boolean hasRegisters() {
        return true;
    }

    /** What to say of a name that is not known. */
    String advice(String name);
}
