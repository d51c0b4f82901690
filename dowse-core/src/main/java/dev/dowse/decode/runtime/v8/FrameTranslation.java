package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.TargetMemory;
import java.util.ArrayList;
import java.util.List;

/**
 * Reads the operations with which Node 24 would rebuild the interpreter's frames from an optimised one. A translation
 * can have an earlier one as its basis, and then says where its operations are the same as those at that place in it.
 */
final class FrameTranslation {
    /** An interpreted frame: the index of its function among the code's literals, and the offset in its bytecode. */
    record Frame(int literal, int bytecode) {}

    /** A digit for each operation: how many operands it has. */
    private static final String OPERANDS = "643321343331003311101111111111111111101111121";

    private static final int LAST_INTERPRETED_FRAME = 1;
    private static final int LAST_FRAME = 10;
    private static final int MOST_OPERANDS = 6;

    /** Is followed by how many operations are the same. Each higher byte holds a small count itself. */
    private static final int SAME = OPERANDS.length() - 1;

    private final PackedNumbers own;
    private final PackedNumbers basis;
    private final long frameCount;
    private final long[] operands = new long[MOST_OPERANDS];
    private long same;

    /** How many operations the basis is behind. */
    private int behind = 1;

    private FrameTranslation(byte[] table, int start) {
        this.own = new PackedNumbers(table, start);
        read(own, own.nextByte());
        this.basis = new PackedNumbers(table, (int) (start - operands[0]));
        this.frameCount = signed(operands[1]);
    }

    /** The interpreted frames of the translation that starts at an offset, outermost first. */
    static List<Frame> framesAt(byte[] table, int start) {
        FrameTranslation translation = new FrameTranslation(table, start);
        List<Frame> frames = new ArrayList<>();
        for (int seen = 0; seen < Math.min(translation.frameCount, Abi.V8_MAX_FUNCTIONS); ) {
            int operation = translation.next();
            seen += operation <= LAST_FRAME ? 1 : 0;
            if (operation <= LAST_INTERPRETED_FRAME) {
                frames.add(new Frame(signed(translation.operands[1]), signed(translation.operands[0])));
            }
        }
        return frames;
    }

    /** Reads the next operation and its operands. */
    private int next() {
        if (same <= 0) {
            int operation = own.nextByte();
            if (operation < SAME) {
                behind++;
                return read(own, operation);
            }
            same = operation == SAME ? own.nextUnsigned() : operation - OPERANDS.length();
            for (; behind > 0; behind--) {
                read(basis, basis.nextByte());
            }
        }
        same--;
        return read(basis, basis.nextByte());
    }

    private int read(PackedNumbers from, int operation) {
        if (operation >= SAME) {
            throw new TargetMemory.Unreadable("a translation");
        }
        for (int i = 0; i < OPERANDS.charAt(operation) - '0'; i++) {
            operands[i] = from.nextUnsigned();
        }
        return operation;
    }

    /** The lowest bit is the sign. */
    private static int signed(long operand) {
        return (int) ((operand & 1) == 0 ? operand >>> 1 : -(operand >>> 1));
    }
}
