package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Makes whole the records of stacks from which stack/repeats.h has left out what an earlier record had. */
final class LastCopies {
    private static final int END = Abi.Stack.BYTES + Abi.COPY_LINES * Abi.COPY_LINE;

    /** The last record in each slot, which ends where its buffer does. */
    private final @Nullable ByteBuffer[] records = new ByteBuffer[Abi.COPY_SLOTS];

    /** Points {@code copy} at the whole of a {@code struct stack}. It is valid until the next call. */
    void point(StackCopy copy, ByteBuffer data, int at) {
        int slot = data.getChar(at + Abi.Stack.COPY_SLOT) - 1;
        if (slot < 0) {
            copy.point(data, at);
            return;
        }
        ByteBuffer whole = records[slot];
        if (whole == null) {
            whole = ByteBuffer.allocate(END).order(data.order());
            records[slot] = whole;
        }
        int size = data.getInt(at + Abi.Stack.WHOLE_SIZE);
        int start = END - size - Abi.Stack.BYTES;
        int head = Abi.Stack.BYTES + size % Abi.COPY_LINE;
        System.arraycopy(data.array(), at, whole.array(), start, head);
        int next = at + head;
        int changed = next + data.getChar(at + Abi.Stack.CHANGED_LINES) * Abi.COPY_LINE;
        for (int first = 0; first < size / Abi.COPY_LINE; first += Long.SIZE) {
            // Each run of changed lines is one copy.
            for (long bits = data.getLong(changed + first / Byte.SIZE);
                    bits != 0;
                    bits &= bits + Long.lowestOneBit(bits)) {
                int line = Long.numberOfTrailingZeros(bits);
                int bytes = Long.numberOfTrailingZeros(~(bits >>> line)) * Abi.COPY_LINE;
                System.arraycopy(
                        data.array(), next, whole.array(), start + head + (first + line) * Abi.COPY_LINE, bytes);
                next += bytes;
            }
        }
        copy.point(whole, start);
    }
}
