package dev.dowse.language.expr;

import dev.dowse.abi.Abi;

/** What the evaluator can do with two numbers. */
public enum Operator {
    ADD(Abi.STEP_ADD),
    SUBTRACT(Abi.STEP_SUBTRACT),
    MULTIPLY(Abi.STEP_MULTIPLY),
    DIVIDE(Abi.STEP_DIVIDE),
    DIVIDE_SIGNED(Abi.STEP_DIVIDE_SIGNED),
    REMAINDER(Abi.STEP_REMAINDER),
    REMAINDER_SIGNED(Abi.STEP_REMAINDER_SIGNED),
    AND(Abi.STEP_AND),
    OR(Abi.STEP_OR),
    XOR(Abi.STEP_XOR),
    SHIFT_LEFT(Abi.STEP_SHIFT_LEFT),
    SHIFT_RIGHT(Abi.STEP_SHIFT_RIGHT),
    SHIFT_RIGHT_SIGNED(Abi.STEP_SHIFT_RIGHT_SIGNED),
    EQUAL(Abi.STEP_EQUAL),
    LESS(Abi.STEP_LESS),
    LESS_SIGNED(Abi.STEP_LESS_SIGNED);

    final int code;

    Operator(int code) {
        this.code = code;
    }

    public boolean divides() {
        return this == DIVIDE || this == DIVIDE_SIGNED || this == REMAINDER || this == REMAINDER_SIGNED;
    }

    /** Whether this right operand leaves the left as it is. */
    boolean ignores(long right) {
        return switch (this) {
            case ADD, SUBTRACT, OR, XOR, SHIFT_LEFT, SHIFT_RIGHT, SHIFT_RIGHT_SIGNED -> right == 0;
            case MULTIPLY, DIVIDE, DIVIDE_SIGNED -> right == 1;
            default -> false;
        };
    }

    /** Applies the operator. Must agree with calculate() in the BPF programs, since constants are folded here. */
    public long on(long a, long b) {
        boolean shiftsAll = Long.compareUnsigned(b, Long.SIZE) >= 0;
        return switch (this) {
            case ADD -> a + b;
            case SUBTRACT -> a - b;
            case MULTIPLY -> a * b;
            case DIVIDE -> Long.divideUnsigned(a, b);
            case DIVIDE_SIGNED -> a / b;
            case REMAINDER -> Long.remainderUnsigned(a, b);
            case REMAINDER_SIGNED -> a % b;
            case AND -> a & b;
            case OR -> a | b;
            case XOR -> a ^ b;
            case SHIFT_LEFT -> shiftsAll ? 0 : a << b;
            case SHIFT_RIGHT -> shiftsAll ? 0 : a >>> b;
            case SHIFT_RIGHT_SIGNED -> a >> (shiftsAll ? Long.SIZE - 1 : b);
            case EQUAL -> a == b ? 1 : 0;
            case LESS -> Long.compareUnsigned(a, b) < 0 ? 1 : 0;
            case LESS_SIGNED -> a < b ? 1 : 0;
        };
    }
}
