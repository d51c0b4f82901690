package dev.dowse.stage.top;

import dev.dowse.event.Event;
import dev.dowse.event.Overview;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.stage.profile.OpenWaits;
import dev.dowse.stage.profile.ProfileTally;
import java.io.IOException;
import java.util.List;

/**
 * Gives an {@link Overview} at the end of each interval, from its summary of syscalls and requests, and a profile of its own. Nothing
 * is kept from one interval to the next, but how far each thread's long wait has been counted.
 */
public final class Overviewer extends Stage {
    private static final long SLIVER_NANOS = 50_000_000;

    private final Feed feed;
    private final OpenWaits openWaits = new OpenWaits();
    private ProfileTally tally = new ProfileTally();
    private long intervalStart;

    public Overviewer(Feed feed, EventSink next) {
        super(next);
        this.feed = feed;
        this.intervalStart = feed.startNanos();
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Time time -> tally.add(openWaits.rest(time), feed.stopNanos());
            case Event.Summary summary -> endInterval(summary);
            case Event.InThread _, Event.Profile _, Event.Report _ -> {}
            case Event.Lost _, Event.Notice _ -> next.event(event);
        }
    }

    /** The last interval has no summary of its own if it had no syscall. That of the whole trace then ends it. */
    private void endInterval(Event.Summary summary) throws IOException {
        // What is left between the last whole interval and the end of the trace can be too short to say anything.
        long least = intervalStart == feed.startNanos() ? 0 : SLIVER_NANOS;
        if (summary.endNanos() - intervalStart > least) {
            List<SummaryRow> counted = summary.whole() ? List.of() : summary.rows();
            next.event(new Overview(intervalStart, summary.endNanos(), OverviewTables.of(tally.threads(), counted)));
            intervalStart = summary.endNanos();
            tally = new ProfileTally();
        }
    }
}
