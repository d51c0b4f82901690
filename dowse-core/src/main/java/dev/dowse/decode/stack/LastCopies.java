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
            for (long bits = data.getLong(changed + first / Byte.SIZE); bits != 0; bits &= bits - 1) {
                int line = first + Long.numberOfTrailingZeros(bits);
                whole.put(Abi.Stack.BYTES + line * Abi.COPY_LINE, data, next, Abi.COPY_LINE);
                next += Abi.COPY_LINE;
            }
        }
        return whole;
    }
}
