package dev.dowse.arch;

import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import java.util.Optional;

/**
 * What a function's first instructions copy to its frame. Unoptimised code describes its parameters by those copies,
 * which do not exist yet when the function is entered. Offsets count from the stack pointer on entry.
 */
public interface Prologue {
    /** Whether the prologue has been followed to the end that was asked for. */
    boolean isWhole();

    /** Where a register's value after the prologue was on entry. */
    Term sourceOfRegister(int number);

    /** What a register points to after the prologue; empty if that is not a known place on the stack. */
    Optional<Long> offsetIn(int register);

    /** Where the bytes at an offset were on entry. */
    Storage sourceOf(long start);
}
