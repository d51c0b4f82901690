package dev.dowse.stage.top;

import dev.dowse.event.Event;
import dev.dowse.event.Overview;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import dev.dowse.stage.Window;
import dev.dowse.stage.profile.Profiler;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives an {@link Overview} at the end of each interval, from its summary of syscalls and requests, and a profile of its own. Nothing
 * is kept from one interval to the next, but how far each thread's long wait has been counted.
 */
public final class Overviewer extends Stage {
    private static final long SLIVER_NANOS = 50_000_000;

    private final Feed feed;

    /** A wait that goes on is reported again and again, each time from its start. */
    private final Map<Integer, Long> countedUntil = new HashMap<>();

    private Profiler profiler;
    private long intervalStart;

    public Overviewer(Feed feed, EventSink next) {
        super(next);
        this.feed = feed;
        this.profiler = newProfiler();
        this.intervalStart = feed.startNanos();
    }

    private Profiler newProfiler() {
        return new Profiler(Long.MAX_VALUE, Optional.empty(), feed, next);
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.OffCpu wait -> add(wait);
            case Event.Unsampled last -> {
                countedUntil.remove(last.origin().tid());
                profiler.event(last);
            }
            case Event.Time time -> profiler.event(time);
            case Event.Summary summary -> endInterval(summary);
            case Event.InThread _, Event.Profile _, Event.Report _ -> {}
            case Event.Lost _, Event.Notice _ -> next.event(event);
        }
    }

    private void add(Event.OffCpu wait) throws IOException {
        long counted = countedUntil.getOrDefault(wait.origin().tid(), 0L);
        if (wait.endNanos() > counted) {
            countedUntil.put(wait.origin().tid(), wait.endNanos());
            Event.OffCpu rest = new Window(counted, Long.MAX_VALUE).clip(wait);
            profiler.event(new Event.ShortWaits(
                    rest.origin(),
                    rest.cause(),
                    counted > wait.origin().timeNanos() ? 0 : 1,
                    rest.durationNanos(),
                    rest.runnableNanos()));
        }
    }

    /** The last interval has no summary of its own if it had no syscall. That of the whole trace then ends it. */
    private void endInterval(Event.Summary summary) throws IOException {
        // What is left between the last whole interval and the end of the trace can be too short to say anything.
        long least = intervalStart == feed.startNanos() ? 0 : SLIVER_NANOS;
        if (summary.endNanos() - intervalStart > least) {
            List<SummaryRow> counted = summary.whole() ? List.of() : summary.rows();
            next.event(new Overview(intervalStart, summary.endNanos(), OverviewTables.of(profiler.threads(), counted)));
            intervalStart = summary.endNanos();
            profiler = newProfiler();
        }
    }
}
