package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Records copied out of the rings, in order, each still in the ring's frame. One thread owns it at a time. */
public final class Batch implements Delivery {
    /** The size of the frame before each record, in bytes. */
    public static final int FRAME = 8;

    static final int CAPACITY = 256 << 10;

    private static final int DISCARDED = 1 << 30;

    private final ByteBuffer data;
    private int size;
    private long[] losses = new long[Abi.LOSS_REASONS];

    Batch() {
        this(new byte[CAPACITY]);
    }

    Batch(byte[] memory) {
        data = ByteBuffer.wrap(memory).order(ByteOrder.LITTLE_ENDIAN);
    }

    static int framedSize(int frame) {
        return FRAME + (((frame & (DISCARDED - 1)) + 7) & ~7);
    }

    public ByteBuffer data() {
        return data;
    }

    public int size() {
        return size;
    }

    /** The offset of the frame that follows the given one. */
    public int next(int frame) {
        return frame + framedSize(data.getInt(frame));
    }

    /** The size of the record in a frame; 0 if its writer took it back. */
    public int length(int frame) {
        int length = data.getInt(frame);
        return (length & DISCARDED) != 0 ? 0 : length;
    }

    /** How many events had been lost for a reason, as of a moment after the last of these records. */
    public long losses(int reason) {
        return losses[reason];
    }

    int room() {
        return CAPACITY - size;
    }

    void append(ByteBuffer from, int offset, int length) {
        from.get(offset, data.array(), size, length);
        size += length;
    }

    /** Adds a record that says only how many events have been lost so far; false if there is no room. */
    boolean appendLossMark(long total) {
        int framed = framedSize(Abi.Header.BYTES);
        if (room() < framed) {
            return false;
        }
        data.putInt(size, Abi.Header.BYTES)
                .put(size + FRAME + Abi.Header.TYPE, (byte) Abi.RECORD_WAKE)
                .putInt(size + FRAME + Abi.Header.LOST, (int) total);
        size += framed;
        return true;
    }

    void seal(long[] lossesNow) {
        losses = lossesNow;
    }

    void clear() {
        size = 0;
    }
}
