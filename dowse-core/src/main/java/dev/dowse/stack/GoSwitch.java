package dev.dowse.stack;

import dev.dowse.code.FrameRule;
import dev.dowse.expr.Registers;
import java.util.Optional;
import java.util.function.LongPredicate;

/** The functions by which Go calls something on the thread's own stack. No table tells the way back from there. */
enum GoSwitch {
    SYSTEM_STACK,
    CGO;

    /** Where asmcgocall keeps the stack pointer, and the goroutine; none if it was on the thread's stack already. */
    private static final int SAVED_POINTER = 40;

    private static final int SAVED_GOROUTINE = 48;

    static Optional<GoSwitch> of(String function) {
        return switch (function) {
            case "runtime.systemstack" -> Optional.of(SYSTEM_STACK);
            case "runtime.asmcgocall" -> Optional.of(CGO);
            default -> Optional.empty();
        };
    }

    /** From the function's frame to that of its caller. False if the stack that it came from is not in the copy. */
    boolean undo(Step.Machine machine, StackCopy copy, LongPredicate isCode) {
        long[] registers = machine.registers;
        long here = registers[Registers.RSP];
        long before = this == CGO && copy.word(here + SAVED_GOROUTINE) == 0
                ? copy.word(here + SAVED_POINTER)
                : copy.leftGoroutineAt();
        long first = before == 0 ? 0 : copy.word(before);
        // Since Go 1.21 they save the frame pointer.
        boolean hasFrame = !isCode.test(first);
        long slot = hasFrame ? before + Long.BYTES : before;
        registers[Registers.RBP] = hasFrame ? first : registers[Registers.RBP];
        registers[Registers.RSP] = slot + Long.BYTES;
        registers[FrameRule.RETURN_ADDRESS] = copy.word(slot);
        return before != 0 && copy.word(slot) != 0;
    }
}
