package dev.dowse.arch;

import dev.dowse.language.expr.Term;
import java.util.Set;

/**
 * The instruction that gets the breakpoint for a place: the place's own, or one soon after that always follows it.
 *
 * @param changedRegisters the registers that the instructions in between write, by their DWARF numbers
 */
public record Placement(long address, Set<Integer> changedRegisters, boolean changesMemory) {
    /** Whether a term still has the value that it had at the place. */
    public boolean preserves(Term term) {
        return !term.contains(part -> (changesMemory && part instanceof Term.Load)
                || (part instanceof Term.Input(int index) && changedRegisters.contains(index)));
    }
}
