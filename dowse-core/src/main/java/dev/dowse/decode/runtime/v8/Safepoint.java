package dev.dowse.decode.runtime.v8;

import java.util.Optional;

/**
 * A call in optimised code after which the frame can be deoptimised. V8 does that by replacing the call's return
 * address with that of a trampoline, at the end of the code.
 *
 * @param offset where the call returns to unless that has been done
 * @param deoptimisation the index of the entry in the code's deoptimisation data
 */
record Safepoint(int offset, int deoptimisation) {
    private static final int SIZE_MASK = 7;

    /** Finds the call that returns to an offset, or whose trampoline is there. */
    static Optional<Safepoint> find(byte[] table, V8Version version, boolean isMaglev, int offset) {
        // From Node 24 on, the table starts with the size of the frame.
        PackedNumbers fields = new PackedNumbers(table, version == V8Version.NODE_24 ? Integer.BYTES : 0);
        long count = fields.nextOfSize(Integer.BYTES);
        int sizes = (int) fields.nextOfSize(Integer.BYTES);
        fields.nextOfSize(isMaglev ? Integer.BYTES : 0);
        boolean canDeoptimise = (sizes & 1) != 0;
        int restSize = ((sizes >> 1) & SIZE_MASK) + (isMaglev ? 1 : 0);
        int offsetSize = (sizes >> 4) & SIZE_MASK;
        int indexSize = (sizes >> 7) & SIZE_MASK;
        for (long i = 0; canDeoptimise && offsetSize > 0 && i < count; i++) {
            int returnsTo = (int) fields.nextOfSize(offsetSize);
            // These two are one higher, so that 0 stands for none.
            int index = (int) fields.nextOfSize(indexSize) - 1;
            int trampoline = (int) fields.nextOfSize(offsetSize) - 1;
            fields.nextOfSize(restSize);
            if (index >= 0 && (returnsTo == offset || trampoline == offset)) {
                return Optional.of(new Safepoint(returnsTo, index));
            }
        }
        return Optional.empty();
    }
}
