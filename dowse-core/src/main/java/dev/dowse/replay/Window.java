package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.output.ctf.Pieces;

/** A stretch of a recording, on its events' clock. Both ends are in it. */
public record Window(long fromNanos, long toNanos) {
    public static final Window ALL = new Window(Long.MIN_VALUE, Long.MAX_VALUE);

    boolean overlaps(long start, long end) {
        return end >= fromNanos && start <= toNanos;
    }

    boolean holds(Pieces pieces) {
        return fromNanos <= pieces.description().pieceNanos()
                && toNanos >= pieces.endNanos().orElse(Long.MAX_VALUE);
    }

    long clamp(long nanos) {
        return Math.clamp(nanos, fromNanos, toNanos);
    }

    /** The part of a wait that is in it. */
    Event.OffCpu clip(Event.OffCpu wait) {
        Origin whole = wait.origin();
        long end = whole.timeNanos() + wait.durationNanos();
        long start = clamp(whole.timeNanos());
        Origin origin = new Origin(start, whole.pid(), whole.tid(), whole.comm(), whole.cpu())
                .withStack(whole.stack().orElse(null))
                .withInside(whole.inside().orElse(null))
                .withContext(whole.context().orElse(null));
        return new Event.OffCpu(
                origin, wait.cause(), clamp(end) - start, clamp(end) - clamp(end - wait.runnableNanos()));
    }
}
