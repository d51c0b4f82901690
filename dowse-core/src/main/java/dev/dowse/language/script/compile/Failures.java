package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Term;
import java.util.Set;

/**
 * Keeps a failed read or division from passing for a value. The BPF programs set one word of a script's memory at each
 * failure, and change no map while that is set. These terms carry the failure to variables, conditions and lines, and
 * clear it.
 */
final class Failures {
    static final Term ANY = Steps.fetch(Abi.SCRIPT_FAILED);
    static final Term CLEAR = Steps.keep(Abi.SCRIPT_FAILED, Term.of(0));

    /** A number that fails as a read does. */
    static final Term UNREADABLE = Term.load(Term.of(0), Long.BYTES);

    private static final Term SET = Steps.keep(Abi.SCRIPT_FAILED, Term.of(1));
    private static final Set<Integer> AT_HAND = Set.of(Abi.INPUT_RECORD, Abi.INPUT_MEMORY);

    private Failures() {}

    static boolean canComeFrom(Term term) {
        return term.contains(part -> switch (part) {
            case Term.Load load -> isForeign(load.address());
            case Term.Calculation calculation ->
                calculation.operator().divides() && !(calculation.right() instanceof Term.Constant);
            case Term.Operation step ->
                step.equals(SET)
                        || (step.code() == Abi.STEP_KEEP_TEXT
                                && isForeign(step.operands().getFirst()));
            default -> false;
        });
    }

    /** Whether an address may be one that cannot be read. */
    static boolean isForeign(Term address) {
        return switch (address) {
            case Term.Input(int index) -> !AT_HAND.contains(index);
            case Term.Calculation calculation
            when calculation.right() instanceof Term.Constant -> isForeign(calculation.left());
            case Term.OnEntry inner -> isForeign(inner.term());
            case Term.Sequence sequence -> isForeign(sequence.terms().getLast());
            default -> true;
        };
    }

    /** A statement whose failure does not reach the next. */
    static Term contained(Term statement) {
        return canComeFrom(statement) ? Steps.inTurn(statement, CLEAR) : statement;
    }

    /** Runs a statement, and keeps at a place whether it has failed. */
    static Term keptAt(int place, Term statement) {
        return Steps.inTurn(statement, Steps.keep(place, ANY), CLEAR);
    }

    /** Sets the failure flag again, if the word at a place records a failure. */
    static Term repeated(int place) {
        return Term.choice(Steps.fetch(place), SET, Steps.NOTHING);
    }

    /** An if statement, in which a condition that fails takes neither branch. */
    static Term branch(Term condition, Term then, Term otherwise) {
        return canComeFrom(condition)
                ? Steps.inTurn(
                        Steps.keep(Abi.SCRIPT_CONDITION, condition),
                        Term.choice(ANY, CLEAR, Term.choice(Steps.fetch(Abi.SCRIPT_CONDITION), then, otherwise)))
                : Term.choice(condition, then, otherwise);
    }

    /** A clause's predicate; one that fails does not hold. */
    static Term predicate(Term condition) {
        return canComeFrom(condition)
                ? Steps.inTurn(
                        Steps.keep(Abi.SCRIPT_CONDITION, condition),
                        Term.choice(ANY, Term.of(0), Steps.fetch(Abi.SCRIPT_CONDITION)))
                : condition;
    }
}
