package dev.dowse.language.script.compile;

import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.ValueKind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * The statements that an expression has in it: blocks, increments, deletions. They are taken out, and run before the
 * statement that the expression is part of. What is left can then be computed twice, or not at all, and a statement
 * always starts with an empty stack, so it can be left by a jump.
 */
final class Effects {
    /** A value, and the statements that have to run before it is computed. */
    record Captured<T>(Term statements, T value) {
        boolean hasNone() {
            return statements.equals(Steps.NOTHING);
        }
    }

    /** Room for a value that outlasts a statement. The word after it says whether the value has failed. */
    record Cell(ValueKind kind, int place) {
        int failure() {
            return place + kind.size();
        }

        Term assign(CompiledValue value) {
            return Failures.keptAt(failure(), ScratchValues.store(value, kind, place));
        }

        CompiledValue read(boolean mayHaveFailed) {
            CompiledValue value = ScratchValues.load(kind, place);
            return mayHaveFailed ? value.after(Failures.repeated(failure())) : value;
        }
    }

    private final ScratchLayout layout;
    private List<Term> pending = new ArrayList<>();

    Effects(ScratchLayout layout) {
        this.layout = layout;
    }

    void add(Term statement) {
        pending.add(statement);
    }

    <T> Captured<T> capture(Supplier<T> work) {
        List<Term> outer = pending;
        pending = new ArrayList<>();
        try {
            T value = work.get();
            return new Captured<>(Steps.inTurn(pending), value);
        } finally {
            pending = outer;
        }
    }

    /** A statement, after the effects of its expressions. */
    Term statement(Supplier<Term> work) {
        Captured<Term> captured = capture(work);
        return Steps.inTurn(captured.statements(), captured.value());
    }

    Cell cell(int at, ValueKind kind) {
        return new Cell(kind, layout.reserve(at, kind.size() + Long.BYTES));
    }

    /** Has a value computed now, and gives what it was. */
    CompiledValue saved(int at, CompiledValue value) {
        if (value.isConstant()) {
            return value;
        }
        Cell cell = cell(at, value.kind());
        Term storing = ScratchValues.store(value, cell.kind(), cell.place());
        boolean canFail = Failures.canComeFrom(storing);
        add(canFail ? cell.assign(value) : storing);
        return cell.read(canFail);
    }

    /** Compiles operands, so that each has the value that it had before the effects of those after it. */
    List<CompiledValue> inOrder(int at, List<Supplier<CompiledValue>> operands) {
        List<CompiledValue> values = new ArrayList<>();
        for (Supplier<CompiledValue> operand : operands) {
            Captured<CompiledValue> next = capture(operand);
            if (!next.hasNone()) {
                values.replaceAll(earlier -> saved(at, earlier));
                add(next.statements());
            }
            values.add(next.value());
        }
        return values;
    }
}
