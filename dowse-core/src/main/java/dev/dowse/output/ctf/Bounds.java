package dev.dowse.output.ctf;

/**
 * How far a recording may grow. {@link #NONE} stands for a limit that is not set.
 *
 * @param bytes the limit for all the pieces that are kept
 */
public record Bounds(long bytes, long pieceBytes, long pieceNanos, long pieces) {
    public static final long NONE = Long.MAX_VALUE;
    public static final Bounds UNBOUNDED = new Bounds(NONE, NONE, NONE, NONE);

    public boolean rotates() {
        return pieceBytes != NONE || pieceNanos != NONE;
    }

    /** An event's size is known only once its stack and class are in the piece, so this leaves room for a large one. */
    static long nearly(long limit) {
        return limit - Math.min(limit / 8, 256 << 10);
    }
}
