package dev.dowse.output.perfetto;

import java.util.Arrays;

/**
 * Decides which slices can share a track. Perfetto sorts beginnings and ends by time and pairs them like brackets, so
 * two slices that overlap without nesting, as the calls of fibers do, would swap their ends. Slices are offered in the
 * order in which they ended.
 */
final class Lane {
    static final long REFUSED = Long.MIN_VALUE;

    private static final int MOST_REMEMBERED = 1024;

    // The slices that are inside no other, in order.
    private long[] starts = new long[2];
    private long[] ends = new long[2];
    private int size;

    // The slices with the latest end are kept apart, since they come in any order.
    private long lastStart = Long.MIN_VALUE;
    private long lastEnd = Long.MIN_VALUE;

    private long forgottenUntil = Long.MIN_VALUE;
    private boolean hasRefused;

    /** Whether a slice that ends later has been taken. */
    boolean isPast(long end) {
        return end < lastEnd;
    }

    /**
     * Gives the start to write, or {@link #REFUSED}. Perfetto keeps the file's order within a nanosecond, so a slice
     * that begins with one inside it is moved to the nanosecond before.
     */
    long take(long start, long end) {
        if (end > lastEnd) {
            settle();
        }
        int found = Arrays.binarySearch(starts, 0, size, start);
        long from = found >= 0 ? start - 1 : start;
        int before = found >= 0 ? found - 1 : -found - 2;
        // Once a thread has shown overlaps, what it did long ago is taken to be in the way.
        if (isPast(end) || (before >= 0 && ends[before] > from) || (hasRefused && from < forgottenUntil)) {
            hasRefused = true;
            return REFUSED;
        }
        lastStart = end == lastEnd ? Math.min(lastStart, from) : from;
        lastEnd = end;
        return from;
    }

    private void settle() {
        while (size > 0 && starts[size - 1] >= lastStart) {
            size--;
        }
        if (size == MOST_REMEMBERED) {
            size /= 2;
            forgottenUntil = ends[size - 1];
            System.arraycopy(starts, size, starts, 0, size);
            System.arraycopy(ends, size, ends, 0, size);
        } else if (size == starts.length) {
            starts = Arrays.copyOf(starts, 2 * size);
            ends = Arrays.copyOf(ends, 2 * size);
        }
        starts[size] = lastStart;
        ends[size++] = lastEnd;
    }
}
