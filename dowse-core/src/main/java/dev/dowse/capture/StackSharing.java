package dev.dowse.capture;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Shortens the stacks in a batch. A thread's outer frames seldom change between two events, so a copy keeps only the
 * part that differs from an earlier one in its batch. The queue then holds several times as many behind a slow decoder.
 */
final class StackSharing {
    private static final int THREADS = 16;

    /** Differences are looked for in steps of this, and less is not worth sharing. */
    private static final int STEP = 128;

    /** For a few threads, where the last whole stack is in the batch; 0 if there is none. */
    private final int[] wholes = new int[THREADS];

    /** Takes the records from an offset on, and says whether that made room. */
    boolean shorten(Batch batch, int from) {
        if (from == 0) {
            Arrays.fill(wholes, 0);
        }
        ByteBuffer data = batch.data();
        int end = batch.size();
        int to = from;
        for (int frame = from; frame < end; ) {
            int next = batch.next(frame);
            int at = frame + Batch.FRAME;
            if (batch.length(frame) > 0 && data.getChar(at + Abi.Header.TYPE) == Abi.RECORD_STACK) {
                data.putInt(frame, share(data, at, batch.length(frame), to + Batch.FRAME));
            }
            int size = batch.next(frame) - frame;
            System.arraycopy(data.array(), frame, data.array(), to, size);
            to += size;
            frame = next;
        }
        batch.truncate(to);
        return to < end;
    }

    /** Gives the new length of a record that is about to move to {@code destination}. */
    private int share(ByteBuffer data, int at, int length, int destination) {
        if (data.getInt(at + Abi.Stack.SIZE + Integer.BYTES) != 0) {
            return length;
        }
        int thread = data.getInt(at + Abi.Header.TID) & (THREADS - 1);
        int whole = wholes[thread];
        int size = data.getInt(at + Abi.Stack.SIZE);
        int wholeEnd = whole == 0 ? 0 : whole + data.getInt(whole - Batch.FRAME);
        int shared = whole == 0
                ? 0
                : commonEnd(data.array(), at + length, wholeEnd, Math.min(size, data.getInt(whole + Abi.Stack.SIZE)));
        if (shared < STEP) {
            wholes[thread] = destination;
            return length;
        }
        // The pieces overlap by a word, so that none is split between them.
        int dropped = shared - Long.BYTES;
        data.putInt(at + Abi.Stack.SIZE, size - dropped)
                .putLong(at + Abi.Stack.START + Long.BYTES, data.getLong(at + Abi.Stack.START) + size - shared)
                .putInt(at + Abi.Stack.SIZE + Integer.BYTES, shared)
                .putInt(at + Abi.Stack.SHARED_AT, wholeEnd - shared);
        return length - dropped;
    }

    /** How many of the last bytes before two offsets are the same, at the least. */
    private static int commonEnd(byte[] bytes, int first, int second, int most) {
        int common = most;
        for (int same;
                common > 0
                        && (same = Arrays.mismatch(bytes, first - common, first, bytes, second - common, second))
                                >= 0; ) {
            common -= same + STEP;
        }
        return Math.max(0, common);
    }
}
