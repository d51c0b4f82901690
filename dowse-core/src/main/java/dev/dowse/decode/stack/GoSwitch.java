package dev.dowse.decode.stack;

import dev.dowse.arch.x86.FrameRule;
import dev.dowse.language.expr.Registers;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** The functions that go between a goroutine's stack and its thread's own. No table tells the way back from there. */
enum GoSwitch {
    SYSTEM_STACK,
    CGO,
    CALLBACK;

    /**
     * A frame of asmcgocall's, which is aligned by hand. It keeps the stack pointer, and in the next word the goroutine; none
     * if it was on the thread's stack already.
     */
    private record CgoFrame(int size, int savedPointer) {
        /** Later versions of Go have the smaller one. */
        static final List<CgoFrame> ALL = List.of(new CgoFrame(16, 0), new CgoFrame(64, 40));

        /** Empty unless it has this layout, and was called on the thread's stack. */
        LongStream caller(StackCopy copy, long here) {
            return LongStream.of(copy.word(here + savedPointer))
                    .filter(before ->
                            ((before - size) & -16) == here && copy.word(here + savedPointer + Long.BYTES) == 0);
        }
    }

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
        long before = CgoFrame.ALL.stream()
                .filter(_ -> this == CGO)
                .flatMapToLong(frame -> frame.caller(copy, here))
                .findFirst()
                .orElse(machine.leftGoroutine);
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
        long base = copy.word(frame + CALLBACK_FRAME - 2 * Long.BYTES);
        // In later versions of Go the caller, crosscall2, sets its frame pointer up twice.
        registers[Registers.RBP] = copy.word(base) == base + Long.BYTES ? base + Long.BYTES : base;
        machine.known = 1 << Registers.RSP | 1 << Registers.RBP | 1 << FrameRule.RETURN_ADDRESS;
        return frame != 0 && registers[FrameRule.RETURN_ADDRESS] != 0;
    }
}
