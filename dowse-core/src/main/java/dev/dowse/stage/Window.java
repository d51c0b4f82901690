package dev.dowse.stage;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;

/** A stretch of a trace, on its events' clock. Both ends are in it. */
public record Window(long fromNanos, long toNanos) {
    public static final Window ALL = new Window(Long.MIN_VALUE, Long.MAX_VALUE);

    public boolean holds(long start, long end) {
        return fromNanos <= start && toNanos >= end;
    }

    public boolean overlaps(long start, long end) {
        return end >= fromNanos && start <= toNanos;
    }

    public long clamp(long nanos) {
        return Math.clamp(nanos, fromNanos, toNanos);
    }

    /** The part of a wait that is inside the window. */
    public Event.OffCpu clip(Event.OffCpu wait) {
        Origin whole = wait.origin();
        long end = whole.timeNanos() + wait.durationNanos();
        if (holds(whole.timeNanos(), end)) {
            return wait;
        }
        long start = clamp(whole.timeNanos());
        return new Event.OffCpu(
                whole.withTimeNanos(start),
                wait.cause(),
                clamp(end) - start,
                clamp(end) - clamp(end - wait.runnableNanos()));
    }
}
