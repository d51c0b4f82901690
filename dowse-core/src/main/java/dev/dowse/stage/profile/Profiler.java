package dev.dowse.stage.profile;

import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Takes the waits and samples out of a stream, and gives their {@link Event.Profile} at the end, or one for each interval.
 * A live feed ends an interval with a profile that has no threads.
 */
public final class Profiler extends Stage {
    private final long longWait;
    private final Optional<Focus> focus;
    private final Feed feed;
    private final OpenWaits openWaits = new OpenWaits();
    private ProfileTally tally = new ProfileTally();
    private OptionalLong lastEnd = OptionalLong.empty();

    /** {@code longWait} is the nanoseconds from which a wait also goes on as an event. */
    public Profiler(long longWait, Mode.Profile mode, Feed feed, EventSink next) {
        super(next);
        this.longWait = longWait;
        this.focus = mode.focus().map(Focus::new);
        this.feed = feed;
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Time time) {
            add(time);
        } else if (event instanceof Event.Profile interval) {
            endInterval(interval.endNanos());
        } else {
            next.event(event);
        }
    }

    private void add(Event.Time time) throws IOException {
        Optional<Event.Time> counted = counted(openWaits.rest(time));
        if (counted.isPresent()) {
            tally.add(counted.get(), feed.stopNanos());
        } else if (time instanceof Event.Unsampled last) {
            tally.add(new Event.Unsampled(last.origin(), 0), feed.stopNanos());
        }
        if (counted.isPresent() && time instanceof Event.OffCpu wait && wait.durationNanos() >= longWait) {
            next.event(wait);
        }
    }

    /** The part of some time that is in the window; empty if it is not in the focus. */
    Optional<Event.Time> counted(Event.Time time) {
        boolean isInFocus = focus.isEmpty()
                || time.origin().stack().filter(focus.get()::takes).isPresent();
        return isInFocus
                ? Optional.of(time instanceof Event.OffCpu whole ? feed.window().clip(whole) : time)
                : Optional.empty();
    }

    /** Adds time that has been kept apart. */
    void add(ThreadProfile time) {
        tally.add(time);
    }

    private void endInterval(long nanos) throws IOException {
        next.event(new Event.Profile(lastEnd.orElse(feed.startNanos()), nanos, tally.threads()));
        lastEnd = OptionalLong.of(nanos);
        tally = new ProfileTally();
    }

    @Override
    public void end(Totals totals) throws IOException {
        endInterval(feed.endNanos());
        next.end(totals);
    }
}
