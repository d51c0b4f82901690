package dev.dowse.arch;

import java.util.function.LongPredicate;
import java.util.function.LongUnaryOperator;

/** A function that runs code on another stack, from where no unwind table tells the way back. */
public interface StackSwitch {
    /**
     * Moves from the function's frame to its caller's. False if the stack that it came from is not at hand.
     *
     * @param words gives the word at an address of either stack, or 0
     */
    boolean undo(FrameState state, LongUnaryOperator words, LongPredicate isCode);
}
