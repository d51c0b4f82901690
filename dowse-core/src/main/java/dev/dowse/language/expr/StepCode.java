package dev.dowse.language.expr;

import static dev.dowse.abi.Abi.INPUTS_REGISTER;
import static dev.dowse.abi.Abi.MEMORY_REGISTER;
import static dev.dowse.abi.Abi.TOP_REGISTER;
import static dev.dowse.language.expr.BpfAssembler.ADD;
import static dev.dowse.language.expr.BpfAssembler.EQUAL;
import static dev.dowse.language.expr.BpfAssembler.LESS_SIGNED;
import static dev.dowse.language.expr.BpfAssembler.MOVE;
import static dev.dowse.language.expr.BpfAssembler.SHIFT_LEFT;
import static dev.dowse.language.expr.BpfAssembler.SHIFT_RIGHT;
import static dev.dowse.language.expr.BpfAssembler.UNEQUAL;
import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.BpfAssembler.Label;
import java.util.Map;
import java.util.Set;

/**
 * The instructions for one step that is not a jump or an end. Where they cannot do it, they go to {@code failed} with the
 * stack as it was.
 */
record StepCode(BpfAssembler code, Routine.Step step, Translation.Linkage linkage, Label failed) {
    private static final int READ_USER = 112;
    private static final int READ_KERNEL = 113;

    private static final Map<Integer, Integer> OPERATIONS = Map.of(
            Abi.STEP_ADD, ADD,
            Abi.STEP_SUBTRACT, BpfAssembler.SUBTRACT,
            Abi.STEP_MULTIPLY, BpfAssembler.MULTIPLY,
            Abi.STEP_AND, BpfAssembler.AND,
            Abi.STEP_OR, BpfAssembler.OR,
            Abi.STEP_XOR, BpfAssembler.XOR);

    /** The shifts, which like the divisions below mean the same in BPF only for some right operands. */
    private static final Map<Integer, Integer> SHIFTS = Map.of(
            Abi.STEP_SHIFT_LEFT, SHIFT_LEFT,
            Abi.STEP_SHIFT_RIGHT, SHIFT_RIGHT,
            Abi.STEP_SHIFT_RIGHT_SIGNED, BpfAssembler.SHIFT_RIGHT_SIGNED);

    private static final Map<Integer, Integer> DIVISIONS =
            Map.of(Abi.STEP_DIVIDE, BpfAssembler.DIVIDE, Abi.STEP_REMAINDER, BpfAssembler.REMAINDER);

    private static final Map<Integer, Integer> COMPARISONS =
            Map.of(Abi.STEP_EQUAL, EQUAL, Abi.STEP_LESS, BpfAssembler.LESS, Abi.STEP_LESS_SIGNED, LESS_SIGNED);

    private static final Set<Integer> INFALLIBLE = Set.of(
            Abi.STEP_CONSTANT,
            Abi.STEP_INPUT,
            Abi.STEP_FETCH,
            Abi.STEP_KEEP,
            Abi.STEP_FETCH_AT,
            Abi.STEP_BIT_LENGTH,
            Abi.STEP_ASK,
            Abi.STEP_SEND,
            Abi.STEP_MAP_NUMBER,
            Abi.STEP_MAP_HAS);
    private static final Set<Integer> FALLIBLE =
            Set.of(Abi.STEP_LOAD, Abi.STEP_KEEP_TEXT, Abi.STEP_MAP_WRITE, Abi.STEP_MAP_DELETE, Abi.STEP_MAP_ADD);

    static boolean existsFor(Routine.Step step) {
        int kind = step.code();
        // Only the evaluator keeps a spoilt statement from changing a map.
        boolean spoils = kind == Abi.STEP_KEEP && step.size() == Abi.SCRIPT_FAILED && step.operand() != 0;
        return (INFALLIBLE.contains(kind) && !spoils)
                || canFail(step)
                || OPERATIONS.containsKey(kind)
                || COMPARISONS.containsKey(kind)
                || (SHIFTS.containsKey(kind) && step.operand() >>> 6 == 0)
                || (DIVISIONS.containsKey(kind) && step.operand() != 0);
    }

    static boolean canFail(Routine.Step step) {
        return FALLIBLE.contains(step.code())
                || (!step.has(Abi.STEP_IMMEDIATE)
                        && (SHIFTS.containsKey(step.code()) || DIVISIONS.containsKey(step.code())));
    }

    private static int slot(int index) {
        return (Abi.INPUTS + index) * Long.BYTES;
    }

    void write() {
        switch (step.code()) {
            case Abi.STEP_CONSTANT -> code.set(pushed(), step.operand());
            case Abi.STEP_INPUT -> code.load(pushed(), INPUTS_REGISTER, (int) step.operand() * Long.BYTES);
            case Abi.STEP_FETCH -> code.load(pushed(), MEMORY_REGISTER, step.size());
            case Abi.STEP_KEEP -> code.store(MEMORY_REGISTER, step.size(), second());
            case Abi.STEP_FETCH_AT -> fetchAt();
            case Abi.STEP_KEEP_TEXT -> keepText();
            case Abi.STEP_ASK -> ask();
            case Abi.STEP_SEND -> send();
            case Abi.STEP_MAP_HAS -> onMap().has(pushed());
            case Abi.STEP_BIT_LENGTH -> bitLength();
            case Abi.STEP_LOAD -> load();
            case Abi.STEP_MAP_NUMBER -> onMap().read(pushed());
            case Abi.STEP_MAP_WRITE -> onMap().write();
            case Abi.STEP_MAP_DELETE -> onMap().delete(this::pushed);
            case Abi.STEP_MAP_ADD -> onMap().add(step.has(Abi.STEP_GIVES) ? () -> TOP_REGISTER : this::popped);
            default -> calculate();
        }
    }

    private MapCode onMap() {
        return new MapCode(code, step, linkage.tables(), failed);
    }

    /** Makes room for a number, and gives its register. */
    private int pushed() {
        if (step.height() > 0) {
            code.store(INPUTS_REGISTER, slot(step.height() - 1), TOP_REGISTER);
        }
        return TOP_REGISTER;
    }

    /** Takes a number off the stack, and gives the register that has it. */
    int popped() {
        code.calculate(MOVE, 1, TOP_REGISTER);
        if (step.height() > 1) {
            code.load(TOP_REGISTER, INPUTS_REGISTER, slot(step.height() - 2));
        }
        return 1;
    }

    private int second() {
        if (!step.has(Abi.STEP_IMMEDIATE)) {
            return popped();
        }
        code.set(1, step.operand());
        return 1;
    }

    private void calculate() {
        int kind = step.code();
        if (canFail(step) && SHIFTS.containsKey(kind)) {
            code.set(1, Long.SIZE - 1);
            code.jumpIf(1, BpfAssembler.LESS, TOP_REGISTER, failed);
        } else if (canFail(step)) {
            code.jumpIfNumber(TOP_REGISTER, EQUAL, 0, failed);
        }
        int right = second();
        Integer condition = COMPARISONS.get(kind);
        if (condition == null) {
            Integer operation = OPERATIONS.getOrDefault(kind, SHIFTS.getOrDefault(kind, DIVISIONS.get(kind)));
            code.calculate(requireNonNull(operation), TOP_REGISTER, right);
            return;
        }
        Label holds = new Label();
        code.calculate(MOVE, 0, TOP_REGISTER);
        code.set(TOP_REGISTER, 1);
        code.jumpIf(0, condition, right, holds);
        code.set(TOP_REGISTER, 0);
        code.place(holds);
    }

    private void fetchAt() {
        code.calculateWith(ADD, TOP_REGISTER, step.size());
        code.calculateWith(BpfAssembler.AND, TOP_REGISTER, Abi.SCRIPT_MEMORY - 1);
        code.calculate(ADD, TOP_REGISTER, MEMORY_REGISTER);
        code.load(TOP_REGISTER, TOP_REGISTER, 0);
    }

    private void callWithWorkspace(String function) {
        code.setToAddress(1, INPUTS_REGISTER, -Abi.INPUTS_OFFSET);
        code.callFunction(linkage.functions().applyAsInt(function));
    }

    private void keepText() {
        code.load(2, INPUTS_REGISTER, slot(step.height() - 2));
        code.calculate(MOVE, 3, TOP_REGISTER);
        code.set(4, step.size() << Byte.SIZE | step.flags());
        code.set(5, step.operand());
        callWithWorkspace("try_to_keep_text");
        code.jumpIfAnswer(EQUAL, 0, failed);
        if (step.height() > 2) {
            code.load(TOP_REGISTER, INPUTS_REGISTER, slot(step.height() - 3));
        }
    }

    private void ask() {
        int result = pushed();
        code.load(1, INPUTS_REGISTER, Abi.INPUT_TIME * Long.BYTES);
        code.set(2, step.operand());
        code.callFunction(linkage.functions().applyAsInt("answer"));
        code.calculate(MOVE, result, 0);
    }

    private void send() {
        if (step.has(Abi.STEP_APPENDS)) {
            code.load(2, MEMORY_REGISTER, Abi.SCRIPT_CURSOR);
        } else {
            code.set(2, step.size());
        }
        code.set(3, step.operand());
        callWithWorkspace("send_action");
    }

    /** Computes the top number's bit length without a branch, which would double the verifier's work at each round. */
    private void bitLength() {
        code.set(0, 0);
        for (int power = 5; power >= 0; power--) {
            code.calculate(MOVE, 1, TOP_REGISTER);
            code.calculateWith(SHIFT_RIGHT, 1, 1 << power);
            code.calculateWith(BpfAssembler.NEGATE, 1, 0);
            code.calculateWith(SHIFT_RIGHT, 1, Long.SIZE - 1);
            code.calculateWith(SHIFT_LEFT, 1, power);
            code.calculate(SHIFT_RIGHT, TOP_REGISTER, 1);
            code.calculate(ADD, 0, 1);
        }
        code.calculate(ADD, TOP_REGISTER, 0);
    }

    /** Reads memory at the top number's address. A page that has to be faulted in is left to the evaluator. */
    private void load() {
        int room = slot(step.height() - 1);
        Label inKernel = new Label();
        Label read = new Label();
        code.set(1, 0);
        code.store(INPUTS_REGISTER, room, 1);
        code.setToAddress(1, INPUTS_REGISTER, room);
        code.set(2, Math.min(step.size(), Long.BYTES));
        code.calculate(MOVE, 3, TOP_REGISTER);
        code.jumpIfNumber(TOP_REGISTER, LESS_SIGNED, 0, inKernel);
        code.call(READ_USER);
        code.jump(read);
        code.place(inKernel);
        code.call(READ_KERNEL);
        code.place(read);
        code.jumpIfAnswer(UNEQUAL, 0, failed);
        code.load(TOP_REGISTER, INPUTS_REGISTER, room);
    }
}
