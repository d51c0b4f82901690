package dev.dowse.output;

import dev.dowse.stream.SpanView;

/** How far one thread has been seen to get, which is where a timeline ends a span that has no duration. */
public final class ThreadClock {
    /** The end of a span that outlasted the trace. */
    public static final long NEVER = Long.MAX_VALUE;

    private static final String OUTLASTED = "tracing stopped";

    private long latest = Long.MIN_VALUE;

    public void reached(long nanos) {
        latest = Math.max(latest, nanos);
    }

    /** It is to be given the thread's spans in the order in which they come. */
    public long endOf(SpanView span) {
        long start = span.timeNanos();
        long nanos = span.durationNanos();
        reached(start + Math.max(nanos, 0));
        return switch (span.kind()) {
            case PROBE, RETURN -> start;
            case SYSCALL, CALL ->
                nanos != SpanView.UNKNOWN ? start + nanos : OUTLASTED.equals(span.unfinished()) ? NEVER : latest;
        };
    }
}
