package dev.dowse.decode.protocol;

import java.nio.ByteBuffer;

/** Reads a known number of bytes from any pieces, and keeps the first few. */
final class Counted {
    private static final byte[] EMPTY = {};

    private byte[] kept = EMPTY;
    private int filled;
    private long left;

    void expect(long length, int wanted) {
        int size = (int) Math.min(length, wanted);
        kept = size == 0 ? EMPTY : new byte[size];
        filled = 0;
        left = length;
    }

    /** True once all the bytes have come. */
    boolean read(Input input) {
        if (filled < kept.length && !input.isEmpty()) {
            int count = input.read(kept, filled, kept.length - filled);
            filled += count;
            left -= count;
        }
        left -= input.skip(left);
        return left == 0;
    }

    /** Gives up what has been kept. */
    ByteBuffer take() {
        ByteBuffer bytes = ByteBuffer.wrap(kept);
        kept = EMPTY;
        return bytes;
    }

    int footprint() {
        return kept.length;
    }
}
