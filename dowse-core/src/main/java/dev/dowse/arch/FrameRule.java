package dev.dowse.arch;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Term;
import java.util.Map;

/**
 * How to get from a frame to its caller's.
 *
 * @param frameAddress the caller's stack pointer, from this frame's registers
 * @param registers by DWARF number, the caller's value of each register that differs; {@link #RETURN_ADDRESS} is its
 *     instruction pointer
 */
public record FrameRule(Term frameAddress, Map<Integer, Term> registers, Kind kind) {
    /** What the terms of {@code registers} call the frame's address. */
    public static final Term.Input FRAME = new Term.Input(Abi.INPUT_IP + 1);

    public static final int RETURN_ADDRESS = Abi.INPUT_IP;

    public static final FrameRule OUTERMOST = new FrameRule(Term.of(0), Map.of(), Kind.OUTERMOST);

    public enum Kind {
        TABLE,
        /** The next frame was interrupted by a signal. */
        SIGNAL,
        OUTERMOST,
        /**
         * The rule was worked out from the instructions. Like the next kind, it holds only if it gives a return
         * address.
         */
        INFERRED,
        /** The rule follows the frame pointer. The registers that it does not give are lost. */
        FRAME_POINTER
    }

    /** The word at an offset from the frame's address. */
    public static Term saved(long offset) {
        return Term.load(FRAME.plus(offset), Long.BYTES);
    }
}
