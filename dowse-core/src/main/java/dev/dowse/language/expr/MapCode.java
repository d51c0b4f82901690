package dev.dowse.language.expr;

import static dev.dowse.abi.Abi.MEMORY_REGISTER;
import static dev.dowse.abi.Abi.SCRIPT_REGISTER;
import static dev.dowse.language.expr.BpfAssembler.EQUAL;
import static dev.dowse.language.expr.BpfAssembler.LESS;
import static dev.dowse.language.expr.BpfAssembler.UNEQUAL;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.BpfAssembler.Label;
import java.util.List;
import java.util.function.IntSupplier;

/** The instructions for a step on a map's entry. Refusals and new sums are left to the evaluator, by {@code failed}. */
record MapCode(BpfAssembler code, Routine.Step step, List<Translation.Table> tables, Label failed) {
    private static final int LOOKUP = 1;
    private static final int UPDATE = 2;
    private static final int DELETE = 3;
    private static final int ENOENT = 2;

    private int field(int offset) {
        return (char) (step.operand() >> (offset * Byte.SIZE));
    }

    private int map() {
        return field(Abi.MapOperand.MAP);
    }

    private Translation.Table table() {
        return tables.get(field(Abi.MapOperand.TABLE));
    }

    private void passMapAndKey() {
        code.load(1, SCRIPT_REGISTER, Abi.Script.GENERATIONS + map() * Long.BYTES);
        code.store(MEMORY_REGISTER, step.size(), 1);
        code.setToMap(1, table().descriptor());
        code.setToAddress(2, MEMORY_REGISTER, step.size());
    }

    /** Looks up the entry and leaves its address in r0, or jumps to {@code absent}. */
    private void find(Label absent) {
        passMapAndKey();
        code.call(LOOKUP);
        code.jumpIfNumber(0, EQUAL, 0, absent);
    }

    private void setInEntry(int field, int number) {
        code.set(1, number);
        code.store(0, field, 1);
    }

    void read(int register) {
        Label absent = new Label();
        code.set(register, 0);
        find(absent);
        code.load(register, 0, step.has(Abi.STEP_TALLIES) ? Abi.MapValue.COUNT : Abi.MapValue.NUMBER);
        code.place(absent);
    }

    void has(int register) {
        Label absent = new Label();
        code.set(register, 0);
        find(absent);
        if (step.has(Abi.STEP_TALLIES)) {
            code.load(1, 0, Abi.MapValue.COUNT);
            code.jumpIfNumber(1, EQUAL, Abi.ENTRY_DELETED, absent);
        }
        code.set(register, 1);
        code.place(absent);
    }

    /**
     * Adds to the entry's number. {@code amount} gives the register to add, which receives the old number if the step
     * has {@code STEP_GIVES}.
     */
    void add(IntSupplier amount) {
        find(failed);
        code.addAtomically(0, Abi.MapValue.NUMBER, amount.getAsInt(), step.has(Abi.STEP_GIVES));
        if (step.has(Abi.STEP_TALLIES)) {
            code.set(1, 1);
            code.addAtomically(0, Abi.MapValue.COUNT, 1, false);
        }
    }

    void write() {
        int value = field(Abi.MapOperand.VALUE_PLACE);
        Label done = new Label();
        if (table().hasTombstones() || step.has(Abi.STEP_IN_PLACE)) {
            Label absent = new Label();
            find(absent);
            code.load(1, MEMORY_REGISTER, value);
            code.store(0, Abi.MapValue.NUMBER, 1);
            code.load(1, 0, Abi.MapValue.COUNT);
            code.jumpIfNumber(1, EQUAL, 0, done);
            setInEntry(Abi.MapValue.COUNT, Abi.ENTRY_LIVE);
            code.jump(done);
            code.place(absent);
        }
        passMapAndKey();
        code.setToAddress(3, MEMORY_REGISTER, value);
        code.set(4, 0);
        code.call(UPDATE);
        code.jumpIfAnswer(UNEQUAL, 0, failed);
        code.place(done);
    }

    /** If the step has {@code STEP_GIVES}, {@code result} gives the register for whether there was an entry. */
    void delete(IntSupplier result) {
        Label done = new Label();
        if (table().hasTombstones()) {
            leaveTombstone(done);
        }
        passMapAndKey();
        code.call(DELETE);
        code.jumpIfAnswer(EQUAL, -ENOENT, done);
        code.jumpIfAnswer(UNEQUAL, 0, failed);
        code.place(done);
        if (step.has(Abi.STEP_GIVES)) {
            int register = result.getAsInt();
            Label absent = new Label();
            code.set(register, 0);
            code.jumpIfAnswer(UNEQUAL, 0, absent);
            code.set(register, 1);
            code.place(absent);
        }
    }

    /** Marks the entry as deleted, or falls through to the real deletion if the map has too many tombstones. */
    private void leaveTombstone(Label done) {
        int counter = Abi.Script.TOMBSTONES + map() * Long.BYTES;
        Label counted = new Label();
        Label tooMany = new Label();
        find(done);
        code.load(1, 0, Abi.MapValue.COUNT);
        code.jumpIfNumber(1, UNEQUAL, 0, counted);
        code.load(1, SCRIPT_REGISTER, counter);
        code.set(2, Abi.MOST_TOMBSTONES - 1);
        code.jumpIf(2, LESS, 1, tooMany);
        code.set(1, 1);
        code.addAtomically(SCRIPT_REGISTER, counter, 1, false);
        code.place(counted);
        setInEntry(Abi.MapValue.COUNT, Abi.ENTRY_DELETED);
        setInEntry(Abi.MapValue.NUMBER, 0);
        code.jump(done);
        code.place(tooMany);
    }
}
