package dev.dowse.stage.profile;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.Optional;
import java.util.regex.Pattern;

/** Adds up the profiles of intervals, and gives one of the whole at the end. */
public final class ProfileSum extends Stage {
    private final ProfileTally tally = new ProfileTally();
    private final Optional<Focus> focus;
    private long startNanos = Long.MAX_VALUE;
    private long endNanos = Long.MIN_VALUE;

    public ProfileSum(EventSink next) {
        this(Optional.empty(), next);
    }

    /** With a {@code focus}, only the time counts in whose stacks it is found. */
    public ProfileSum(Optional<Pattern> focus, EventSink next) {
        super(next);
        this.focus = focus.map(Focus::new);
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Profile interval) {
            startNanos = Math.min(startNanos, interval.startNanos());
            endNanos = Math.max(endNanos, interval.endNanos());
            tally.add(interval.threads().stream()
                    .map(thread -> focus.map(only -> thread.where(row -> only.takes(row.stack())))
                            .orElse(thread))
                    .filter(thread -> !thread.rows().isEmpty())
                    .toList());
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
