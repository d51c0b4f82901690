package dev.dowse.arch.x86;

import dev.dowse.arch.FrameRule;
import dev.dowse.arch.FrameState;
import dev.dowse.arch.StackSwitch;
import java.util.List;
import java.util.Optional;
import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;

/** The functions that go between a goroutine's stack and its thread's own. No table tells the way back from there. */
enum GoSwitch implements StackSwitch {
    SYSTEM_STACK,
    CGO,
    CALLBACK;

    /**
     * A frame of asmcgocall's, which is aligned by hand. It keeps the stack pointer, and in the next word the
     * goroutine; none if it was on the thread's stack already.
     */
    private record CgoFrame(int size, int savedPointer) {
        /** Later versions of Go have the smaller one. */
        static final List<CgoFrame> ALL = List.of(new CgoFrame(16, 0), new CgoFrame(64, 40));

        /** Empty unless it has this layout, and was called on the thread's stack. */
        LongStream caller(LongUnaryOperator words, long here) {
            return LongStream.of(words.applyAsLong(here + savedPointer))
                    .filter(before -> ((before - size) & -16) == here
                            && words.applyAsLong(here + savedPointer + Long.BYTES) == 0);
        }
    }

    /** cgocallback has a frame on each stack. Both end in the frame pointer and the return address. */
    private static final int CALLBACK_FRAME = 40;

    static Optional<StackSwitch> of(String function) {
        return switch (function) {
            case "runtime.systemstack" -> Optional.of(SYSTEM_STACK);
            case "runtime.asmcgocall" -> Optional.of(CGO);
            case "runtime.cgocallback" -> Optional.of(CALLBACK);
            default -> Optional.empty();
        };
    }

    @Override
    public boolean undo(FrameState state, LongUnaryOperator words, LongPredicate isCode) {
        if (this == CALLBACK) {
            return undoCallback(state, words);
        }
        long[] registers = state.registers;
        long here = registers[Registers.RSP];
        long before = CgoFrame.ALL.stream()
                .filter(_ -> this == CGO)
                .flatMapToLong(frame -> frame.caller(words, here))
                .findFirst()
                .orElse(state.leftGoroutine);
        long first = before == 0 ? 0 : words.applyAsLong(before);
        // Since Go 1.21 these functions save the frame pointer.
        boolean hasFrame = !isCode.test(first);
        long slot = hasFrame ? before + Long.BYTES : before;
        registers[Registers.RBP] = hasFrame ? first : registers[Registers.RBP];
        registers[Registers.RSP] = slot + Long.BYTES;
        registers[FrameRule.RETURN_ADDRESS] = words.applyAsLong(slot);
        return before != 0 && words.applyAsLong(slot) != 0;
    }

    private static boolean undoCallback(FrameState state, LongUnaryOperator words) {
        long[] registers = state.registers;
        long frame = state.leftForCallback;
        state.leftGoroutine = registers[Registers.RSP] + CALLBACK_FRAME;
        state.leftForCallback = words.applyAsLong(frame);
        registers[Registers.RSP] = frame + CALLBACK_FRAME;
        registers[FrameRule.RETURN_ADDRESS] = words.applyAsLong(frame + CALLBACK_FRAME - Long.BYTES);
        long base = words.applyAsLong(frame + CALLBACK_FRAME - 2 * Long.BYTES);
        // In later versions of Go the caller, crosscall2, sets its frame pointer up twice.
        registers[Registers.RBP] = words.applyAsLong(base) == base + Long.BYTES ? base + Long.BYTES : base;
        state.known = 1 << Registers.RSP | 1 << Registers.RBP | 1 << FrameRule.RETURN_ADDRESS;
        return frame != 0 && registers[FrameRule.RETURN_ADDRESS] != 0;
    }
}
