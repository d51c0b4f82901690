package dev.dowse.decode.runtime.v8;

import java.util.Optional;

/**
 * A place in a script.
 *
 * @param offset in characters; -1 if it is not known
 * @param inlining the index of the inlined call that the place is within; -1 in the compiled function itself
 */
record SourcePosition(int offset, int inlining) {
    private static final int OFFSET_BITS = 30;

    static SourcePosition of(long packed) {
        return new SourcePosition(
                (int) ((packed >> 1) & ((1 << OFFSET_BITS) - 1)) - 1, (char) (packed >> (OFFSET_BITS + 1)) - 1);
    }

    /** The position of the bytecode or the instruction at an offset, by a table of differences. */
    static Optional<SourcePosition> find(byte[] table, int codeOffset) {
        PackedNumbers entries = new PackedNumbers(table, 0);
        // A function's entry comes before its first bytecode.
        long offset = -1;
        long packed = 0;
        boolean isFound = false;
        while (entries.hasNext()) {
            // The sign tells a statement from an expression.
            long step = entries.nextZigzag();
            offset += step < 0 ? ~step : step;
            if (offset > codeOffset) {
                break;
            }
            packed += entries.nextZigzag();
            isFound = true;
        }
        return isFound ? Optional.of(of(packed)) : Optional.empty();
    }
}
