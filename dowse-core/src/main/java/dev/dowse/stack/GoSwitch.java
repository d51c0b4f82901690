package dev.dowse.stack;

import dev.dowse.code.FrameRule;
import dev.dowse.expr.Registers;
import java.util.Optional;
import java.util.function.LongPredicate;

/** The functions that go between a goroutine's stack and its thread's own. No table tells the way back from there. */
enum GoSwitch {
    SYSTEM_STACK,
    CGO,
    CALLBACK;

    /** Where asmcgocall keeps the stack pointer, and the goroutine; none if it was on the thread's stack already. */
    private static final int SAVED_POINTER = 40;

    private static final int SAVED_GOROUTINE = 48;

    /** cgocallback has a frame on each stack. Both end in the frame pointer and the return address. */
    private static final int CALLBACK_FRAME = 40;

    static Optional<GoSwitch> of(String function) {
        return switch (function) {
            case "runtime.systemstack" -> Optional.of(SYSTEM_STACK);
            case "runtime.asmcgocall" -> Optional.of(CGO);
            case "runtime.cgocallback" -> Optional.of(CALLBACK);
            default -> Optional.empty();
        };
    }

    /** From the function's frame to that of its caller. False if the stack that it came from is not in the copy. */
    boolean undo(Step.Machine machine, StackCopy copy, LongPredicate isCode) {
        if (this == CALLBACK) {
            return undoCallback(machine, copy);
        }
        long[] registers = machine.registers;
        long here = registers[Registers.RSP];
        long before = this == CGO && copy.word(here + SAVED_GOROUTINE) == 0
                ? copy.word(here + SAVED_POINTER)
                : machine.leftGoroutine;
        long first = before == 0 ? 0 : copy.word(before);
        // Since Go 1.21 they save the frame pointer.
        boolean hasFrame = !isCode.test(first);
        long slot = hasFrame ? before + Long.BYTES : before;
        registers[Registers.RBP] = hasFrame ? first : registers[Registers.RBP];
        registers[Registers.RSP] = slot + Long.BYTES;
        registers[FrameRule.RETURN_ADDRESS] = copy.word(slot);
        return before != 0 && copy.word(slot) != 0;
    }

    private static boolean undoCallback(Step.Machine machine, StackCopy copy) {
        long[] registers = machine.registers;
        long frame = machine.leftForCallback;
        machine.leftGoroutine = registers[Registers.RSP] + CALLBACK_FRAME;
        machine.leftForCallback = copy.word(frame);
        registers[Registers.RSP] = frame + CALLBACK_FRAME;
        registers[FrameRule.RETURN_ADDRESS] = copy.word(frame + CALLBACK_FRAME - Long.BYTES);
        registers[Registers.RBP] = copy.word(frame + CALLBACK_FRAME - 2 * Long.BYTES);
        machine.known = 1 << Registers.RSP | 1 << Registers.RBP | 1 << FrameRule.RETURN_ADDRESS;
        return frame != 0 && registers[FrameRule.RETURN_ADDRESS] != 0;
    }
}
