package dev.dowse.decode.protocol;

/** A cursor over a run of bytes. In a hole only their number is known, so they can be skipped and not read. */
public final class Input {
    private static final byte[] HOLE = {};

    final Moment moment;
    private final byte[] bytes;
    private int at;
    private long left;

    public Input(Moment moment, byte[] bytes, int offset, long size) {
        this.moment = moment;
        this.bytes = bytes;
        this.at = offset;
        this.left = size;
    }

    public static Input hole(Moment moment, long size) {
        return new Input(moment, HOLE, 0, size);
    }

    boolean isEmpty() {
        return left == 0;
    }

    /** Passes over up to so many bytes, and gives their number. */
    long skip(long most) {
        long count = Math.min(most, left);
        left -= count;
        at += (int) count;
        return count;
    }

    /** Copies up to so many bytes, and gives their number. */
    int read(byte[] to, int offset, int most) {
        int count = Math.min(most, known());
        System.arraycopy(bytes, at, to, offset, count);
        return (int) skip(count);
    }

    /** The number of bytes up to and with the next line feed, or else of all that are left. */
    int lineLength() {
        int end = at + known();
        int next = at;
        while (next < end && bytes[next++] != '\n') {}
        return next - at;
    }

    /** The byte at a distance from the cursor. */
    byte peek(int distance) {
        return bytes[at + distance];
    }

    private int known() {
        if (bytes.length == 0) {
            throw new ParseStop(ParseStop.Cause.HOLE);
        }
        return (int) left;
    }
}
