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
import dev.dowse.event.stream.SpanView;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Takes the waits and samples out of a stream, and gives its sink their {@link Event.Profile} at the end. Its memory does
 * not grow with time, nor beyond a limit with the number of threads.
 */
public final class Profiler implements EventSink {
    private static final int MOST_STACKS = 1 << 17;
    private static final int MOST_ENDED_THREADS = 2000;

    /** A worker can take the name of each request. */
    private static final int MOST_NAMES = 64;

    private static final int MOST_ENDED_ROWS = 1 << 17;

    private static final Stack NOT_SAMPLED = new Stack(List.of(), Optional.of("not sampled"), List.of());
    private static final ThreadTally.Cause NO_CAUSE = new ThreadTally.Cause(Wait.NONE, ThreadTally.NO_STACK);

    private final EventSink sink;
    private final boolean passesLongWaits;
    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);

    /** By id, and then by each name that the thread has had. */
    private final Map<Integer, Map<String, ThreadTally>> live = new HashMap<>();

    private final List<ThreadTally> ended = new ArrayList<>();
    private final Map<String, ThreadTally> endedByName = new HashMap<>();
    private int endedRows;
    private long began;
    private long latest;
    private long stopped;

    /** Losses that have had only waits and samples between them. */
    private final Map<String, Long> losses = new LinkedHashMap<>();

    /** With {@code passesLongWaits}, each {@link Event.OffCpu} also goes on to the sink. */
    public Profiler(EventSink sink, boolean passesLongWaits) {
        this.sink = sink;
        this.passesLongWaits = passesLongWaits;
    }

    /** For a part of a trace: after {@link #start}, it moves the profile's beginning. */
    public void startedAt(long nanos) {
        began = nanos;
    }

    /** Without this, the profile ends with its last event. */
    public void stoppedAt(long nanos) {
        stopped = nanos;
    }

    @Override
    public void start(Start start) throws IOException {
        began = latest = start.timeNanos();
        sink.start(start);
    }

    @Override
    public void span(SpanView span) throws IOException {
        afterLosses().span(span);
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        sink.nesting(call);
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.OffCpu(Origin origin, Wait cause, long nanos, long runnable) -> {
                addWaits(origin, cause, 1, nanos, runnable);
                latest = Math.max(latest, origin.timeNanos() + nanos);
                if (passesLongWaits) {
                    afterLosses().event(event);
                }
            }
            case Event.ShortWaits(Origin origin, Wait cause, long count, long nanos, long runnable) ->
                addWaits(origin, cause, count, nanos, runnable);
            case Event.Sample(Origin origin, long nanos) -> addRunning(origin, 1, nanos);
            case Event.Unsampled(Origin origin, long nanos) -> {
                addRunning(origin, 0, nanos);
                byName(requireNonNull(live.remove(origin.tid()))).forEach(this::retire);
            }
            case Event.Lost(String reason, OptionalLong count)
            when count.isPresent() -> losses.merge(reason, count.getAsLong(), Long::sum);
            default -> afterLosses().event(event);
        }
    }

    private EventSink afterLosses() throws IOException {
        if (!losses.isEmpty()) {
            for (Map.Entry<String, Long> loss : losses.entrySet()) {
                sink.event(new Event.Lost(loss.getKey(), OptionalLong.of(loss.getValue())));
            }
            losses.clear();
        }
        return sink;
    }

    private ThreadTally threadOf(Origin origin) {
        latest = Math.max(latest, origin.timeNanos());
        Map<String, ThreadTally> names = live.computeIfAbsent(origin.tid(), _ -> new LinkedHashMap<>());
        String name =
                names.size() < MOST_NAMES || names.containsKey(origin.comm()) ? origin.comm() : ThreadTally.OTHERS;
        return names.computeIfAbsent(name, _ -> new ThreadTally(origin.pid(), origin.tid(), name));
    }

    private void addRunning(Origin origin, long samples, long nanos) {
        int stack = stacks.numberOf(origin.stack().orElse(NOT_SAMPLED));
        threadOf(origin).add(new ThreadTally.Key(Activity.RUNNING, stack, NO_CAUSE, origin.inside()), samples, nanos);
    }

    private void addWaits(Origin origin, Wait wait, long count, long nanos, long runnable) {
        int stack = stacks.numberOf(origin.stack().orElse(NOT_SAMPLED));
        Stack wakerStack = wait.waker().flatMap(Wait.Waker::stack).orElse(null);
        ThreadTally.Cause cause = wakerStack == null
                ? new ThreadTally.Cause(wait, ThreadTally.NO_STACK)
                : new ThreadTally.Cause(
                        ThreadTally.withWakerStack(wait, Optional.empty()), stacks.numberOf(wakerStack));
        ThreadTally thread = threadOf(origin);
        thread.add(new ThreadTally.Key(wait.state(), stack, cause, origin.inside()), count, nanos - runnable);
        thread.add(new ThreadTally.Key(Activity.RUNNABLE, stack, cause, origin.inside()), count, runnable);
    }

    /** A new thread waits for a CPU under its maker's name. If it did nothing else under that, it is not listed for it. */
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
        // Those that end because tracing stops are no churn.
        if (stopped != 0 || (ended.size() < MOST_ENDED_THREADS && endedRows < MOST_ENDED_ROWS)) {
            endedRows += thread.size();
            ended.add(thread);
        } else {
            endedByName
                    .computeIfAbsent(thread.comm, comm -> new ThreadTally(0, 0, comm))
                    .add(thread);
        }
    }

    @Override
    public void flush() throws IOException {
        sink.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        Map<Integer, Stack> made = new HashMap<>();
        List<ThreadProfile> threads = Stream.of(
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
        afterLosses().event(new Event.Profile(began, stopped != 0 ? stopped : latest, threads));
        sink.end(totals);
    }
}
