package dev.dowse.output;

import dev.dowse.event.Outcome;
import dev.dowse.event.stream.SpanView;
import org.jspecify.annotations.Nullable;

/** Where a timeline ends the spans of one thread. It is to be given them in the order in which they come. */
public final class SpanEnds {
    /** The end of a span that outlasted the trace. */
    public static final long NEVER = Long.MAX_VALUE;

    private @Nullable String lastReason;
    private long lastEnd;

    /**
     * Gives the end to draw for a span. Calls that are cut off together are noticed one by one, in any order. They only
     * nest if they share an end.
     */
    public long of(SpanView span) {
        String reason = span.unfinished();
        if (reason == null || !reason.equals(lastReason) || span.timeNanos() >= lastEnd) {
            lastEnd = Outcome.Unfinished.TRACING_STOPPED.equals(reason) ? NEVER : span.endNanos();
        }
        lastReason = reason;
        return lastEnd;
    }
}
