package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/** A list of steps, as it is being assembled. Targets count from its first step. */
final class Routine {

    /** The target of a step whose failure rejects the event. */
    static final int NOWHERE = -1;

    /** The stack height of the steps whose height a {@link Translation} never needs. */
    private static final int UNKNOWN_HEIGHT = -1;

    /** One step of the evaluator. {@code height} is how many numbers the stack has before it. */
    record Step(int code, int flags, int size, int target, long operand, int height) {
        boolean has(int flag) {
            return (flags & flag) != 0;
        }

        Step withTarget(int other) {
            return new Step(code, flags, size, other, operand, height);
        }
    }

    private final List<Step> steps = new ArrayList<>();

    /** For each labelled statement that is being assembled, the jumps that leave it. */
    private final Map<Integer, List<Integer>> exits = new HashMap<>();

    /** The offset of the item that holds what a term was on entry; empty if this routine runs on entry. */
    private final Optional<Map<Term, Integer>> saved;

    Routine(Optional<Map<Term, Integer>> saved) {
        this.saved = saved;
    }

    List<Step> steps() {
        return steps;
    }

    /** Whether a routine that runs on return takes a term's value from what was saved on entry. */
    static boolean isSaved(Term term) {
        return term instanceof Term.OnEntry || (term instanceof Term.Input(int index) && index <= Abi.INPUT_FLAGS);
    }

    void add(int code, int height) {
        add(code, height, 0, 0, 0);
    }

    private void add(int code, int height, int flags, int size, long operand) {
        if (steps.size() == Abi.MAX_STEPS - 1) {
            throw new ExpressionException(0, "there is too much to evaluate at one probe; ask for less");
        }
        steps.add(new Step(code, flags, size, NOWHERE, operand, height));
    }

    private void aimHere(int index) {
        steps.set(index, steps.get(index).withTarget(steps.size()));
    }

    void perform(Term statement) {
        push(statement, 0);
    }

    void require(Term condition) {
        push(condition, 0);
        add(Abi.STEP_REQUIRE, 1);
    }

    /** Rejects the hit if a condition holds. A condition that cannot be evaluated does not hold. */
    void rejectIf(Term condition) {
        ifHolds(condition, () -> require(Term.of(0)));
    }

    /**
     * Accepts a hit for which one of the conditions holds, even if another cannot be evaluated. If none holds, that
     * failure counts. Nothing may follow in the routine.
     */
    void requireAny(List<Term> conditions) {
        List<Integer> toEnd = new ArrayList<>();
        Term last = conditions.getLast();
        for (Term condition : conditions.subList(0, conditions.size() - 1)) {
            ifHolds(condition, () -> {
                toEnd.add(steps.size());
                add(Abi.STEP_JUMP, UNKNOWN_HEIGHT);
            });
            last = condition.canFail() ? Term.choice(last, Term.of(1), condition) : last;
        }
        require(last);
        toEnd.forEach(this::aimHere);
    }

    private void ifHolds(Term condition, Runnable then) {
        int start = steps.size();
        push(condition, 0);
        add(Abi.STEP_JUMP_IF_ZERO, 1);
        int end = steps.size();
        then.run();
        for (int i = start; i < end; i++) {
            Step step = steps.get(i);
            if (step.target() == NOWHERE) {
                steps.set(
                        i,
                        new Step(
                                step.code(),
                                step.flags() | Abi.STEP_LENIENT,
                                step.size(),
                                steps.size(),
                                step.operand(),
                                step.height()));
            }
        }
    }

    /** Adds the steps that emit an item. If one fails, the item records that, and the routine goes on after it. */
    void emit(Display.Item item) {
        int start = steps.size();
        switch (item) {
            case Display.Item.Scalar(Term term) -> {
                push(term, 0);
                add(Abi.STEP_EMIT, 1);
            }
            case Display.Item.Text(Characters.InMemory text, int limit) -> {
                pushAll(text.parts(), 0);
                add(Abi.STEP_EMIT_TEXT, text.parts().size(), flagsOf(text), 0, limit);
            }
            case Display.Item.Text _ -> add(Abi.STEP_EMIT_COMM, 0);
        }
        IntStream.range(start, steps.size())
                .filter(i -> steps.get(i).target() == NOWHERE)
                .forEach(this::aimHere);
    }

    private static int flagsOf(Characters.InMemory text) {
        return text.form() == Characters.Form.TERMINATED ? 0 : Abi.STEP_COUNTED;
    }

    private void pushAll(List<Term> terms, int depth) {
        for (int i = 0; i < terms.size(); i++) {
            push(terms.get(i), depth + i);
        }
    }

    private void push(Term term, int depth) {
        if (depth >= Abi.STACK_SLOTS) {
            throw new ExpressionException(0, "the expression is nested too deeply; simplify it");
        }
        if (saved.isPresent() && isSaved(term)) {
            add(Abi.STEP_SAVED, depth, 0, 0, requireNonNull(saved.get().get(term)));
            return;
        }
        switch (term) {
            case Term.Constant(long value) -> add(Abi.STEP_CONSTANT, depth, 0, 0, value);
            case Term.Input(int index) -> add(Abi.STEP_INPUT, depth, 0, 0, index);
            case Term.Result(int register) -> add(Abi.STEP_INPUT, depth, 0, 0, register);
            case Term.IsOn(int addition) -> add(Abi.STEP_IS_ON, depth, 0, 0, addition);
            case Term.OnEntry(Term inner) -> push(inner, depth);
            case Term.Arrived(Term frame, int register) -> {
                push(frame, depth);
                add(Abi.STEP_ARRIVED, depth + 1, 0, 0, register);
            }
            case Term.Load(Term address, int size) -> {
                push(address, depth);
                add(Abi.STEP_LOAD, depth + 1, 0, size, 0);
            }
            case Term.Calculation(Operator operator, Term left, Term.Constant(long right)) -> {
                push(left, depth);
                add(operator.code, depth + 1, Abi.STEP_IMMEDIATE, 0, right);
            }
            case Term.Calculation calculation -> {
                pushAll(calculation.parts(), depth);
                add(calculation.operator().code, depth + 2);
            }
            case Term.Operation operation -> {
                pushAll(operation.operands(), depth);
                add(
                        operation.code(),
                        depth + operation.operands().size(),
                        operation.flags(),
                        operation.place(),
                        operation.operand());
            }
            case Term.Sequence(List<Term> terms) -> terms.forEach(part -> push(part, depth));
            case Term.Labelled(int label, Term statement) -> {
                exits.put(label, new ArrayList<>());
                push(statement, depth);
                requireNonNull(exits.remove(label)).forEach(this::aimHere);
            }
            case Term.Leave(int label) -> {
                requireNonNull(exits.get(label)).add(steps.size());
                add(Abi.STEP_JUMP, depth);
            }
            case Term.Loop(int at, Term statement) -> {
                int head = steps.size();
                push(statement, depth);
                add(Abi.STEP_REPEAT, depth, 0, 0, at);
                steps.set(steps.size() - 1, steps.getLast().withTarget(head));
            }
            case Term.Choice choice -> choose(choice, depth);
            case Term.TextOrder order -> compare(order, depth);
            case Term.Missing missing -> throw new IllegalArgumentException("cannot compute " + missing);
        }
    }

    private void choose(Term.Choice choice, int depth) {
        push(choice.condition(), depth);
        int toOtherwise = steps.size();
        add(Abi.STEP_JUMP_IF_ZERO, depth + 1);
        push(choice.then(), depth);
        if (choice.otherwise() instanceof Term.Sequence(List<Term> terms) && terms.isEmpty()) {
            aimHere(toOtherwise);
            return;
        }
        int toEnd = steps.size();
        add(Abi.STEP_JUMP, UNKNOWN_HEIGHT);
        aimHere(toOtherwise);
        push(choice.otherwise(), depth);
        aimHere(toEnd);
    }

    private void compare(Term.TextOrder order, int depth) {
        // All operands first, since one of them may itself compare texts.
        pushAll(order.parts(), depth);
        add(Abi.STEP_CLEAR_TEXTS, depth + order.parts().size());
        setComparand(order.right(), Abi.STEP_SECOND, order.length());
        setComparand(order.left(), 0, order.length());
        add(Abi.STEP_COMPARE_TEXTS, depth, 0, 0, order.length());
    }

    private void setComparand(Characters characters, int side, int length) {
        switch (characters) {
            case Characters.InMemory text -> add(Abi.STEP_SET_TEXT, UNKNOWN_HEIGHT, side | flagsOf(text), 0, length);
            case Characters.ThreadName _ -> add(Abi.STEP_SET_COMM, UNKNOWN_HEIGHT, side, 0, 0);
            case Characters.Literal(ByteString bytes) -> {
                for (int at = 0; at < bytes.size(); at += Long.BYTES) {
                    long word = 0;
                    for (int i = at; i < Math.min(at + Long.BYTES, bytes.size()); i++) {
                        word |= Byte.toUnsignedLong(bytes.byteAt(i)) << ((i - at) * Byte.SIZE);
                    }
                    add(Abi.STEP_SET_WORD, UNKNOWN_HEIGHT, side, at / Long.BYTES, word);
                }
            }
        }
    }
}
