package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;

/** Who writes the memory behind a pointer, and so when it is read. The tables name these in lower case. */
enum Direction {
    IN,
    /** An input that the kernel overwrites with something of no interest. */
    ONCE,
    /** Written if the call succeeds. */
    OUT,
    /** Written if the call succeeds, unless its flags have had the data thrown away. */
    RECEIVED,
    /** Written if waitid has found a child, which its siginfo tells. */
    REAPED,
    /** Written if the result is above zero. */
    FOUND,
    /** Written if the call is interrupted. */
    LEFT,
    /** Read and then written; shown as it was last seen. */
    UPDATE,
    /** Read and then written; shown both ways. */
    BOTH;

    private static final int WAITID_INFO = 2;

    boolean isInput() {
        return this == IN || this == ONCE || this == UPDATE || this == BOTH;
    }

    boolean wasWritten(Invocation call) {
        return switch (this) {
            case IN, ONCE -> false;
            case OUT, UPDATE, BOTH -> call.succeeded();
            case RECEIVED -> call.succeeded() && !call.hasDiscarded();
            case REAPED -> call.succeeded() && call.operand(Abi.OPERAND_POINTEE + WAITID_INFO, true) > 0;
            case FOUND -> call.succeeded() && call.result() > 0;
            case LEFT -> call.wasInterrupted();
        };
    }

    void plan(int operation, int subject, int count, int unit, int limit, CopyPlan plan) {
        if (isInput()) {
            plan.onEntry(new CopyPlan.Rule(operation, subject, count, this == IN ? 0 : Abi.RULE_ONCE, unit, limit));
        }
        if (this != IN && this != ONCE) {
            int flags = this == LEFT ? Abi.RULE_INTERRUPTED : 0;
            plan.onExit(new CopyPlan.Rule(operation, subject, count, flags, unit, limit));
        }
    }
}
