package dev.dowse.language.expr;

import dev.dowse.abi.Abi;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A 64-bit number that the BPF programs can compute at a probe. The static methods fold what is already known. */
public sealed interface Term {
    record Constant(long value) implements Term {}

    /** A register by its DWARF number, or another of the evaluator's inputs. A register is read on entry. */
    record Input(int index) implements Term {
        public static final Term IP = new Input(Abi.INPUT_IP);
        public static final Term FLAGS = new Input(Abi.INPUT_FLAGS);
        public static final Term THREAD_POINTER = new Input(Abi.INPUT_THREAD_POINTER);
        static final Term DURATION = new Input(Abi.INPUT_DURATION);
    }

    /** A register as the function returns. */
    record Result(int register) implements Term {}

    /** A register as it was when the function whose return address is at {@code frame} was entered. */
    record Arrived(Term frame, int register) implements Term {}

    /** An unsigned number that is read from the target's memory. */
    record Load(Term address, int size) implements Term {}

    record Calculation(Operator operator, Term left, Term right) implements Term {}

    record Choice(Term condition, Term then, Term otherwise) implements Term {}

    /** The order of two texts, as strncmp gives it. */
    record TextOrder(Characters left, Characters right, int length) implements Term {}

    /** Whether the events that were added to the trace, with this first probe, are still on. */
    record IsOn(int addition) implements Term {}

    /** A term that is computed on entry, even as part of something that is computed on return. */
    record OnEntry(Term term) implements Term {}

    /**
     * A step that only scripts have, after its operands. Some leave no number, and are statements.
     *
     * @param place in the script's memory
     */
    record Operation(int code, int flags, int place, long operand, List<Term> operands) implements Term {}

    /** Statements, of which the last may be a number. */
    record Sequence(List<Term> terms) implements Term {}

    /** A statement that a {@link Leave} with its label can end. */
    record Labelled(int label, Term statement) implements Term {}

    record Leave(int label) implements Term {}

    /** A statement that is run until it is left. {@code at} is the loop's place in the text. */
    record Loop(int at, Term statement) implements Term {}

    /** A value that cannot be known, and why. */
    record Missing(String reason) implements Term {
        /** BPF programs get only the general registers. */
        public static final Term IN_FLOAT_REGISTER = new Missing("in a floating-point register");
    }

    static Term of(long value) {
        return new Constant(value);
    }

    static Term load(Term address, int size) {
        return address instanceof Missing ? address : new Load(address, size);
    }

    static Term choice(Term condition, Term then, Term otherwise) {
        if (condition instanceof Constant(long value)) {
            return value != 0 ? then : otherwise;
        }
        return firstMissing(List.of(condition, then, otherwise))
                .orElseGet(() -> new Choice(condition, then, otherwise));
    }

    static Optional<Term> firstMissing(List<Term> terms) {
        return terms.stream().filter(Missing.class::isInstance).findFirst();
    }

    default Term apply(Operator operator, Term right) {
        if (this instanceof Missing || right instanceof Missing) {
            return this instanceof Missing ? this : right;
        }
        if (right instanceof Constant(long b)) {
            if (this instanceof Constant(long a) && !(b == 0 && operator.divides())) {
                return of(operator.on(a, b));
            }
            if (operator.ignores(b)) {
                return this;
            }
            if (operator == Operator.SUBTRACT) {
                return plus(-b);
            }
            if (operator == Operator.ADD
                    && this instanceof Calculation(Operator inner, Term base, Constant(long a))
                    && inner == Operator.ADD) {
                return base.plus(a + b);
            }
        }
        return new Calculation(operator, this, right);
    }

    default Term apply(Operator operator, long right) {
        return apply(operator, of(right));
    }

    default Term plus(long offset) {
        return apply(Operator.ADD, offset);
    }

    /** 1 if this term is zero, and otherwise 0. */
    default Term not() {
        return apply(Operator.EQUAL, 0);
    }

    /** This term's lowest bits, as a number of that width. */
    default Term extended(int bits, boolean signed) {
        if (bits >= Long.SIZE || (!signed && this instanceof Load load && load.size() * Byte.SIZE <= bits)) {
            return this;
        }
        Term mask = of((1L << bits) - 1);
        boolean isMasked = this instanceof Calculation c
                && c.operator() == Operator.AND
                && c.right().equals(mask);
        if (!signed) {
            return isMasked ? this : apply(Operator.AND, mask);
        }
        return (isMasked ? parts().getFirst() : this)
                .apply(Operator.SHIFT_LEFT, Long.SIZE - bits)
                .apply(Operator.SHIFT_RIGHT_SIGNED, Long.SIZE - bits);
    }

    default Term onEntry() {
        return this instanceof Constant || this instanceof Missing || this instanceof OnEntry
                ? this
                : new OnEntry(this);
    }

    default List<Term> parts() {
        return switch (this) {
            case Arrived arrived -> List.of(arrived.frame());
            case Load load -> List.of(load.address());
            case Calculation calculation -> List.of(calculation.left(), calculation.right());
            case Choice choice -> List.of(choice.condition(), choice.then(), choice.otherwise());
            case TextOrder order ->
                Stream.concat(order.left().parts().stream(), order.right().parts().stream())
                        .toList();
            case OnEntry entry -> List.of(entry.term());
            case Operation operation -> operation.operands();
            case Sequence sequence -> sequence.terms();
            case Labelled labelled -> List.of(labelled.statement());
            case Loop loop -> List.of(loop.statement());
            default -> List.of();
        };
    }

    default boolean contains(Predicate<Term> isWanted) {
        return isWanted.test(this) || parts().stream().anyMatch(part -> part.contains(isWanted));
    }

    default boolean needsReturn() {
        return contains(term -> term instanceof Result || term.equals(Term.Input.DURATION));
    }

    /** Whether evaluating this term can fail. It is meant for a syscall's filter, whose inputs are always there. */
    default boolean canFail() {
        return contains(term -> term instanceof Load
                || term instanceof TextOrder
                || (term instanceof Calculation calculation
                        && calculation.operator().divides()));
    }
}
