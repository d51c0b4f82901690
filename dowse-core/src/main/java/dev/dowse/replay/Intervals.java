package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.ctf.Description;
import dev.dowse.stage.Stage;
import dev.dowse.stage.Window;
import dev.dowse.wording.ClockTimes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Passes on those of a recording's profiles whose intervals belong to a window. A loss or a notice goes with the interval
 * that follows it.
 */
final class Intervals extends Stage {
    private static final int MOST_HELD = 1000;

    private final Window window;
    private final List<Event> held = new ArrayList<>();
    private long lastEnd;
    private long takenFrom = Long.MAX_VALUE;
    private long takenNanos;
    private long takenTo = Long.MIN_VALUE;

    Intervals(Window window, long startNanos, EventSink next) {
        super(next);
        this.window = window;
        this.lastEnd = startNanos;
    }

    @Override
    public void event(Event event) throws IOException {
        if (!(event instanceof Event.Profile interval)) {
            held.add(event);
            if (held.size() == MOST_HELD) {
                release();
            }
            return;
        }
        boolean isTaken = takes(interval.startNanos(), interval.endNanos());
        // A gap in the recording lies between two intervals.
        if (isTaken || (lastEnd < interval.startNanos() && takes(lastEnd, interval.startNanos()) && hasGap())) {
            release();
        }
        held.clear();
        lastEnd = interval.endNanos();
        if (isTaken) {
            takenFrom = Math.min(takenFrom, interval.startNanos());
            takenTo = Math.max(takenTo, interval.endNanos());
            takenNanos += interval.endNanos() - interval.startNanos();
            next.event(interval);
        }
    }

    private boolean hasGap() {
        return held.stream()
                .anyMatch(event ->
                        event instanceof Event.Lost loss && loss.count().isEmpty());
    }

    /** Whether half of a stretch of time is in the window, or half of the window in it. */
    private boolean takes(long start, long end) {
        long shared = window.clamp(end) - window.clamp(start);
        double windowNanos = (double) window.toNanos() - window.fromNanos();
        return window.overlaps(start, end) && shared >= Math.min((double) (end - start), windowNanos) / 2;
    }

    private void release() throws IOException {
        for (Event event : held) {
            next.event(event);
        }
        held.clear();
    }

    /** Whether all that follows is after the window. */
    boolean isPast() {
        return lastEnd >= window.toNanos();
    }

    /**
     * Says which time has been taken, since that is of whole intervals. Nothing is then missing from it for the recording's
     * having been cut short, so what follows the last interval matters only if it {@code isDamaged}.
     */
    void finish(Description recorded, boolean isDamaged) throws IOException {
        if (isDamaged) {
            release();
        }
        if (takenFrom > takenTo) {
            next.event(new Event.Notice("the recording has no profile of that time"));
            return;
        }
        long missing = TimeUnit.NANOSECONDS.toSeconds(takenTo - takenFrom - takenNanos);
        next.event(new Event.Notice("this is "
                + ClockTimes.between(recorded.instantOf(takenFrom), recorded.instantOf(takenTo))
                + (missing > 0 ? ", of which " + missing + " s were not recorded" : "")));
    }
}
