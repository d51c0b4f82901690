package dev.dowse.output.ctf;

/**
 * How far a recording may grow. {@link #NONE} stands for a limit that is not set.
 *
 * @param bytes the limit for all the pieces that are kept
 */
public record Bounds(long bytes, long pieceBytes, long pieceNanos, Kept kept) {
    public static final long NONE = Long.MAX_VALUE;
    public static final Bounds UNBOUNDED = new Bounds(NONE, NONE, NONE, Kept.ALL);

    /** The limits beyond which the oldest pieces are removed: their number, their size, and the time since each ended. */
    public record Kept(long pieces, long bytes, long nanos) {
        public static final Kept ALL = new Kept(NONE, NONE, NONE);
    }

    public boolean rotates() {
        return pieceBytes != NONE || pieceNanos != NONE;
    }

    /** An event's size is known only once its stack and class are in the piece, so this leaves room for a large one. */
    static long nearly(long limit) {
        return limit - Math.min(limit / 8, 256 << 10);
    }
}
