package dev.dowse.output.html;

import dev.dowse.event.Activity;
import dev.dowse.event.Category;
import dev.dowse.event.Event;
import dev.dowse.event.FlameGraph;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.FlamePaths;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/** The paths of the page's flame graph: a profile's, or else those of the events, which are added up here. */
final class Flames {
    private static final int MOST_PATHS = 1 << 17;
    private static final Stack NO_STACK = new Stack(List.of(), Optional.empty(), List.of());
    private static final String EVENT = "event";

    /** {@code top} is what the flame graph has above the stack. */
    private record Route(int thread, String kind, int stack, List<String> top) {}

    private static final class Sum {
        long count;
        long nanos;
    }

    private final PageWriter page;
    private final Dictionary dictionary;
    private final Map<Route, Sum> sums = new HashMap<>();
    private boolean hasEvents;

    Flames(PageWriter page, Dictionary dictionary) {
        this.page = page;
        this.dictionary = dictionary;
    }

    void addEvent(int pid, int tid, String comm, int stack, String name, long count, long nanos) throws IOException {
        if (stack != Dictionary.NONE) {
            hasEvents = true;
            add(
                    new Route(dictionary.threadNamed(pid, tid, comm), EVENT, stack, List.of("[" + name + "]")),
                    count,
                    nanos);
        }
    }

    /** Adds a wait or a sample to the flame graph. */
    void addTime(Event.Time time) throws IOException {
        switch (time) {
            case Event.Waiting waits ->
                addWaits(waits.origin(), waits.cause(), waits.count(), waits.durationNanos(), waits.runnableNanos());
            case Event.Sample(Origin origin, long nanos) -> addTime(origin, Activity.RUNNING, Wait.NONE, 1, nanos);
            case Event.Unsampled(Origin origin, long nanos) -> addTime(origin, Activity.RUNNING, Wait.NONE, 0, nanos);
        }
    }

    private void addWaits(Origin origin, Wait cause, long count, long nanos, long runnable) throws IOException {
        long blocked = cause.state().isBlocked() ? nanos - runnable : 0;
        addTime(origin, cause.state(), cause, count, blocked);
        addTime(origin, Activity.RUNNABLE, cause, count, nanos - blocked);
    }

    private void addTime(Origin origin, Activity activity, Wait cause, long count, long nanos) throws IOException {
        if (nanos > 0) {
            List<String> top = FlamePaths.of(new ThreadProfile.Row(activity, NO_STACK, cause, origin.inside(), 0, 0));
            int thread = dictionary.threadNamed(origin.pid(), origin.tid(), origin.comm());
            int stack = dictionary.stack(origin.stack().orElse(null));
            add(new Route(thread, Category.of(activity).label(), stack, top), count, nanos);
        }
    }

    private void add(Route route, long count, long nanos) throws IOException {
        Route bounded = sums.size() < MOST_PATHS || sums.containsKey(route)
                ? route
                : new Route(route.thread(), route.kind(), Dictionary.NONE, List.of("[too many different stacks]"));
        Sum sum = sums.computeIfAbsent(bounded, _ -> new Sum());
        sum.count += count;
        sum.nanos += nanos;
    }

    /** Adds a summary's stacks, unless single events have been added up. */
    void add(Event.Summary summary) throws IOException {
        Optional<FlameGraph> graph = summary.sums();
        if (graph.isPresent()) {
            add(graph.get());
        }
        if (hasEvents || graph.isPresent()) {
            return;
        }
        for (SummaryRow row : summary.rows()) {
            SummaryRow.Caller caller = row.caller().orElse(null);
            if (caller != null) {
                addEvent(
                        0,
                        0,
                        caller.comm(),
                        dictionary.stack(caller.stack()),
                        row.label(),
                        row.count(),
                        row.times().map(SummaryRow.Times::total).orElse(0L));
            }
        }
    }

    /** Adds a profile, which replaces the waits and samples that came before it, since it includes their time. */
    void add(Event.Profile profile, Predicate<ThreadProfile> isIdle) throws IOException {
        sums.keySet().removeIf(route -> !route.kind().equals(EVENT));
        for (ThreadProfile thread : profile.threads()) {
            int number = dictionary.threadNamed(thread.pid(), thread.tid(), thread.comm());
            page.record("profiled", number, thread.threads(), isIdle.test(thread));
            for (ThreadProfile.Row row : thread.rows()) {
                write(number, Category.of(row.activity()).label(), row.count(), row.nanos(), FlamePaths.of(row));
            }
        }
    }

    /** Adds a report's graph, which is then the only one. A path's count is the weight that it is compared with. */
    void add(FlameGraph graph) throws IOException {
        boolean compares =
                graph.towers().stream().anyMatch(tower -> tower.before().isPresent());
        sums.clear();
        page.record("report", graph.measure(), graph.unit().label(), compares);
        for (FlameGraph.Tower tower : graph.towers()) {
            int base = dictionary.threadNamed(0, 0, tower.base());
            write(base, EVENT, tower.before().orElse(0), tower.weight(), FlamePaths.of(tower));
        }
    }

    void end() throws IOException {
        for (Map.Entry<Route, Sum> entry : sums.entrySet()) {
            Route route = entry.getKey();
            List<String> names = new ArrayList<>(dictionary.flamePath(route.stack()));
            names.addAll(route.top());
            write(route.thread(), route.kind(), entry.getValue().count, entry.getValue().nanos, names);
        }
    }

    private void write(int thread, String kind, long count, long nanos, List<String> names) throws IOException {
        page.record("path", thread, kind, count, nanos, dictionary.names(names));
    }
}
