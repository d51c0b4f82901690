package dev.dowse.stage.profile;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.stage.Stage;
import java.io.IOException;

/** Adds up the profiles of intervals, and gives one of the whole at the end. */
public final class ProfileSum extends Stage {
    private final ProfileTally tally = new ProfileTally();
    private long startNanos = Long.MAX_VALUE;
    private long endNanos = Long.MIN_VALUE;

    public ProfileSum(EventSink next) {
        super(next);
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Profile interval) {
            startNanos = Math.min(startNanos, interval.startNanos());
            endNanos = Math.max(endNanos, interval.endNanos());
            tally.add(interval);
        } else {
            next.event(event);
        }
    }

    @Override
    public void end(Totals totals) throws IOException {
        if (startNanos <= endNanos) {
            next.event(new Event.Profile(startNanos, endNanos, tally.threads()));
        }
        next.end(totals);
    }
}
