package dev.dowse.stage.summary;

import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Request;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps the summary of a whole trace, and that of the present interval. */
public final class Tallies {
    private static final int MOST_ROUTES = 2000;
    private static final String OTHER_ROUTES = "(other requests)";

    private final Set<String> routes = new HashSet<>();
    private final Request.Grouping grouping;
    private final boolean hasIntervals;
    private final DistinctStacks stacks = new DistinctStacks(Integer.MAX_VALUE);
    private final Map<String, SpanView.Kind> firstKinds = new HashMap<>();
    private final Set<String> namesOfSeveralKinds = new HashSet<>();
    private final Tally whole;
    private final long began;
    private Tally interval;
    private long intervalStart;
    private long count;

    public Tallies(Request.Grouping grouping, boolean hasIntervals, long began) {
        this.grouping = grouping;
        this.hasIntervals = hasIntervals;
        this.whole = new Tally(grouping, stacks, namesOfSeveralKinds);
        this.interval = new Tally(grouping, stacks, namesOfSeveralKinds);
        this.began = began;
        this.intervalStart = began;
    }

    /** One function can have probes of several kinds. Once that is known, their rows say which they are. */
    void expectProbe(String name, SpanView.Kind kind) {
        if (firstKinds.computeIfAbsent(name, _ -> kind) != kind) {
            namesOfSeveralKinds.add(name);
        }
    }

    /** What a request is counted as. The peer chooses the names, so those beyond a limit share one row. */
    public Subject subjectOf(Event.Request request) {
        String route = request.route();
        if (routes.size() < MOST_ROUTES) {
            routes.add(route);
        }
        return Subject.of(request, routes.contains(route) ? route : OTHER_ROUTES);
    }

    /** Adds a cell to the subject's row, or with a stack to that stack's part of the row. */
    public void add(Subject subject, Cell cell, @Nullable Stack stack) {
        Optional<Tally.Source> source = stack == null
                ? Optional.empty()
                : Optional.of(new Tally.Source(cell.comm().text(), stacks.numberOf(stack)));
        count += cell.count();
        whole.add(subject, cell, source);
        if (hasIntervals) {
            interval.add(subject, cell, source);
        }
    }

    /** Ends the interval, and gives the summaries that are due with that. */
    public List<Event.Summary> until(long nanos, boolean isLast) {
        List<Event.Summary> due = new ArrayList<>();
        List<SummaryRow> rows = interval.rows();
        if (hasIntervals && (!isLast || !rows.isEmpty())) {
            due.add(new Event.Summary(intervalStart, nanos, false, rows));
        }
        interval = new Tally(grouping, stacks, namesOfSeveralKinds);
        intervalStart = nanos;
        if (isLast) {
            due.add(new Event.Summary(began, nanos, true, whole.rows()));
        }
        return due;
    }

    long count() {
        return count;
    }
}
