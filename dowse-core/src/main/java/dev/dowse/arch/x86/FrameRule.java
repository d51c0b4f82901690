package dev.dowse.arch.x86;

import dev.dowse.language.expr.Registers;
import dev.dowse.language.expr.Term;
import java.util.Map;

/**
 * How to get from a frame to its caller's.
 *
 * @param frameAddress the caller's stack pointer, from this frame's registers
 * @param registers by DWARF number, the caller's value of each that differs; 16 is its instruction pointer
 */
public record FrameRule(Term frameAddress, Map<Integer, Term> registers, Kind kind) {
    /** What the terms of {@code registers} call the frame's address. */
    public static final Term.Input FRAME = new Term.Input(Registers.COUNT + 1);

    public static final int RETURN_ADDRESS = Registers.COUNT;

    public static final FrameRule OUTERMOST = new FrameRule(Term.of(0), Map.of(), Kind.OUTERMOST);

    /** For a function that has saved its caller's frame pointer just below the return address, and set its own. */
    public static final FrameRule BY_FRAME_POINTER = new FrameRule(
            Registers.numbered(Registers.RBP).plus(2 * Long.BYTES),
            Map.of(RETURN_ADDRESS, saved(-Long.BYTES), Registers.RBP, saved(-2 * Long.BYTES)),
            Kind.FRAME_POINTER);

    public enum Kind {
        TABLE,
        /** The next frame was interrupted by a signal. */
        SIGNAL,
        OUTERMOST,
        /** Worked out from the instructions. Like the next, it holds only if it gives a return address. */
        INFERRED,
        /** The registers that it does not give are lost. */
        FRAME_POINTER
    }

    /** The word at an offset from the frame's address. */
    public static Term saved(long offset) {
        return Term.load(FRAME.plus(offset), Long.BYTES);
    }

    /** For a function that has only moved the stack pointer down. */
    public static FrameRule below(long bytes) {
        return new FrameRule(
                Registers.SP.plus(bytes + Long.BYTES), Map.of(RETURN_ADDRESS, saved(-Long.BYTES)), Kind.INFERRED);
    }
}
