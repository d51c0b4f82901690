package dev.dowse.stage.profile;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.EventSink;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Takes the waits and samples out of a stream, and gives their {@link Event.Profile} at the end. Its memory does
 * not grow with time, nor beyond a limit with the number of threads.
 */
public final class Profiler extends Stage {
    private static final int MOST_STACKS = 1 << 17;
    private static final int MOST_ENDED_THREADS = 2000;

    /** The most names that are kept apart for one thread. A worker can take the name of each request. */
    private static final int MOST_NAMES = 64;

    private static final int MOST_ENDED_ROWS = 1 << 17;

    private static final Stack NOT_SAMPLED = new Stack(List.of(), Optional.of("not sampled"), List.of());
    private static final ThreadTally.Cause NO_CAUSE = new ThreadTally.Cause(Wait.NONE, ThreadTally.NO_STACK);

    private final long longWait;
    private final Optional<Focus> focus;
    private final Feed feed;
    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);

    /** The tallies of the live threads: by id, and then by each name that the thread has had. */
    private final Map<Integer, Map<String, ThreadTally>> live = new HashMap<>();

    private final List<ThreadTally> ended = new ArrayList<>();
    private final Map<String, ThreadTally> endedByName = new HashMap<>();
    private int endedRows;

    private boolean hasStopped;

    /**
     * Makes the stage.
     *
     * @param longWait the nanoseconds from which a wait also goes on as an event
     * @param focus if present, only the time whose stacks it is found in counts
     */
    public Profiler(long longWait, Optional<Pattern> focus, Feed feed, EventSink next) {
        super(next);
        this.longWait = longWait;
        this.focus = focus.map(Focus::new);
        this.feed = feed;
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Time time) {
            add(time);
        } else {
            next.event(event);
        }
    }

    private void add(Event.Time time) throws IOException {
        if (time instanceof Event.Unsampled(Origin origin, long _)) {
            hasStopped |= origin.timeNanos() >= feed.stopNanos();
            addTo(threadOf(origin), time);
            byName(requireNonNull(live.remove(origin.tid()))).forEach(this::retire);
        } else if (counts(time)) {
            addTo(threadOf(time.origin()), time);
            if (time instanceof Event.OffCpu wait && wait.durationNanos() >= longWait) {
                next.event(wait);
            }
        }
    }

    private boolean counts(Event.Time time) {
        return focus.isEmpty()
                || time.origin().stack().filter(focus.get()::takes).isPresent();
    }

    /** Adds time to a tally, if it is in the focus. */
    void addTo(ThreadTally thread, Event.Time time) {
        if (!counts(time)) {
            return;
        }
        switch (time) {
            case Event.OffCpu whole -> addWaits(thread, feed.window().clip(whole));
            case Event.ShortWaits waits -> addWaits(thread, waits);
            case Event.Sample(Origin origin, long nanos) -> addRunning(thread, origin, 1, nanos);
            case Event.Unsampled(Origin origin, long nanos) -> addRunning(thread, origin, 0, nanos);
        }
    }

    /** Adds a tally that was kept apart to its thread's, and gives what it holds. */
    ThreadProfile take(Origin thread, ThreadTally tally) {
        threadOf(thread).addTimeOf(tally);
        return peek(tally);
    }

    ThreadProfile peek(ThreadTally tally) {
        return tally.finish(stacks::get);
    }

    private ThreadTally threadOf(Origin origin) {
        Map<String, ThreadTally> names = live.computeIfAbsent(origin.tid(), _ -> new LinkedHashMap<>());
        String name =
                names.size() < MOST_NAMES || names.containsKey(origin.comm()) ? origin.comm() : ThreadTally.OTHERS;
        ThreadTally thread = names.computeIfAbsent(name, _ -> new ThreadTally(origin.pid(), origin.tid(), name));
        thread.title = origin.processTitle().or(() -> thread.title);
        return thread;
    }

    private void addRunning(ThreadTally thread, Origin origin, long samples, long nanos) {
        int stack = stacks.numberOf(origin.stack().orElse(NOT_SAMPLED));
        thread.add(new ThreadTally.Key(Activity.RUNNING, stack, NO_CAUSE, origin.inside()), samples, nanos);
    }

    private void addWaits(ThreadTally thread, Event.Waiting waits) {
        Origin origin = waits.origin();
        Wait wait = waits.cause();
        int stack = stacks.numberOf(origin.stack().orElse(NOT_SAMPLED));
        Stack wakerStack = wait.waker().flatMap(Wait.Waker::stack).orElse(null);
        ThreadTally.Cause cause = wakerStack == null
                ? new ThreadTally.Cause(wait, ThreadTally.NO_STACK)
                : new ThreadTally.Cause(
                        ThreadTally.withWakerStack(wait, Optional.empty()), stacks.numberOf(wakerStack));
        thread.add(
                new ThreadTally.Key(wait.state(), stack, cause, origin.inside()),
                waits.count(),
                waits.durationNanos() - waits.runnableNanos());
        thread.add(
                new ThreadTally.Key(Activity.RUNNABLE, stack, cause, origin.inside()),
                waits.count(),
                waits.runnableNanos());
    }

    /**
     * A new thread waits for a CPU under its maker's name. If it did nothing else under that, it is not listed for it.
     */
    private static Collection<ThreadTally> byName(Map<String, ThreadTally> names) {
        List<ThreadTally> active =
                names.values().stream().filter(ThreadTally::hasRunOrBlocked).toList();
        if (active.isEmpty()) {
            return names.values();
        }
        names.values().stream().filter(tally -> !active.contains(tally)).forEach(active.getFirst()::addTimeOf);
        return active;
    }

    private void retire(ThreadTally thread) {
        if (thread.size() == 0) {
            return;
        }
        // Threads that end only because tracing stops do not count against the limits.
        if (hasStopped || (ended.size() < MOST_ENDED_THREADS && endedRows < MOST_ENDED_ROWS)) {
            endedRows += thread.size();
            ended.add(thread);
        } else {
            endedByName
                    .computeIfAbsent(thread.comm, comm -> new ThreadTally(0, 0, comm))
                    .add(thread);
        }
    }

    /** The time that has been added up, with the threads that ran longest first. Call it once, at the end. */
    public List<ThreadProfile> threads() {
        Map<Integer, Stack> made = new HashMap<>();
        return Stream.of(
                        live.values().stream()
                                .flatMap(names -> byName(names).stream())
                                .toList(),
                        ended,
                        endedByName.values())
                .flatMap(Collection::stream)
                .filter(thread -> thread.size() > 0)
                .map(thread -> thread.finish(number -> made.computeIfAbsent(number, stacks::get)))
                .sorted(Comparator.<ThreadProfile>comparingLong(thread -> -thread.nanos(Activity.RUNNING))
                        .thenComparingInt(ThreadProfile::tid))
                .toList();
    }

    @Override
    public void end(Totals totals) throws IOException {
        next.event(new Event.Profile(feed.startNanos(), feed.endNanos(), threads()));
        next.end(totals);
    }
}
