package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Makes whole the records of stacks from which stack/repeats.h has left out what an earlier record had. */
final class LastCopies {
    private final @Nullable ByteBuffer[] records = new ByteBuffer[Abi.COPY_SLOTS];

    static boolean isPartial(ByteBuffer data, int at) {
        return data.getChar(at + Abi.Stack.COPY_SLOT) != 0;
    }

    /** The whole {@code struct stack} of a partial one, from offset 0. It is valid until the next call. */
    ByteBuffer complete(ByteBuffer data, int at) {
        int slot = data.getChar(at + Abi.Stack.COPY_SLOT) - 1;
        ByteBuffer whole = records[slot];
        if (whole == null) {
            whole = ByteBuffer.allocate(Abi.Stack.BYTES + Abi.COPY_LINES * Abi.COPY_LINE)
                    .order(data.order());
            records[slot] = whole;
        }
        whole.put(0, data, at, Abi.Stack.BYTES);
        int next = at + Abi.Stack.BYTES;
        int changed = next + data.getChar(at + Abi.Stack.CHANGED_LINES) * Abi.COPY_LINE;
        for (int first = 0; first < Abi.COPY_LINES; first += Long.SIZE) {
            // Each run of changed lines is one copy.
            for (long bits = data.getLong(changed + first / Byte.SIZE);
                    bits != 0;
                    bits &= bits + Long.lowestOneBit(bits)) {
                int start = Long.numberOfTrailingZeros(bits);
                int size = Long.numberOfTrailingZeros(~(bits >>> start)) * Abi.COPY_LINE;
                whole.put(Abi.Stack.BYTES + (first + start) * Abi.COPY_LINE, data, next, size);
                next += size;
            }
        }
        return whole;
    }
}
