package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.stage.summary.Cell;
import dev.dowse.stage.summary.Subject;
import dev.dowse.stage.summary.Tallies;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes a request's summaries from events. An interval counts the spans that ended in it. */
final class Summariser {
    private static final int MOST_GROUPS = 1 << 15;
    private static final Value.Struct OTHER_GROUPS = new Value.Struct(new LinkedHashMap<>());

    private final Request request;
    private final Request.Grouping grouping;
    private final EventSink sink;
    private final Window window;
    private final Tallies tallies;
    private final long period;
    private final Set<Value.Struct> groups = new HashSet<>();
    private long intervalEnd;

    Summariser(Request request, Window window, long began, EventSink sink) {
        this.request = request;
        this.grouping = request.summary().orElseThrow();
        this.window = window;
        this.sink = sink;
        this.tallies = new Tallies(grouping, request.summaryInterval().isPresent(), began);
        this.period = request.summaryInterval().map(Duration::toNanos).orElse(0L);
        this.intervalEnd = period == 0 ? Long.MAX_VALUE : began + period;
    }

    void add(SpanView span) throws IOException {
        if (span.object() != null) {
            tallies.expectProbe(span.name().text(), span.kind());
        }
        Subject subject = Subject.of(span);
        add(
                request.groupValues().isEmpty() ? subject : subject.in(groupOf(span)),
                Cell.of(span, grouping),
                span.stack());
    }

    void add(Event.Fault fault) throws IOException {
        add(
                Subject.fault(fault.major()),
                Cell.of(fault.origin(), grouping),
                fault.origin().stack().orElse(null));
    }

    private void add(Subject subject, Cell cell, @Nullable Stack stack) throws IOException {
        passTo(window.clamp(cell.seen()));
        tallies.add(subject, cell, request.takesStacks() ? stack : null);
    }

    /** Empty if the span lacks one of the values. */
    private Optional<Value.Struct> groupOf(SpanView span) {
        Map<String, Value> values =
                new HashMap<>(ValueBuilder.fields(span::arguments).fields());
        if (span.kind() != SpanView.Kind.PROBE && span.unfinished() == null) {
            values.putIfAbsent("ret", span.failure() == null ? ValueBuilder.value(span::result) : new Value.Signed(-1));
        }
        SequencedMap<String, Value> chosen = new LinkedHashMap<>();
        for (EventSpec.Probe.Argument wanted : request.groupValues()) {
            Value value = values.get(wanted.expression());
            if (value == null) {
                return Optional.empty();
            }
            chosen.put(wanted.name(), value);
        }
        Value.Struct group = new Value.Struct(chosen);
        if (groups.size() < MOST_GROUPS) {
            groups.add(group);
        }
        return Optional.of(groups.contains(group) ? group : OTHER_GROUPS);
    }

    /** Intervals in which nothing happened are given as one. */
    private void passTo(long nanos) throws IOException {
        if (nanos > intervalEnd) {
            give(intervalEnd, false);
            long silence = (nanos - 1 - intervalEnd) / period * period;
            if (silence > 0) {
                give(intervalEnd + silence, false);
            }
            intervalEnd += silence + period;
        }
    }

    void finish(long nanos) throws IOException {
        passTo(nanos);
        give(nanos, true);
        if (!request.groupValues().isEmpty() && groups.isEmpty()) {
            String wanted = request.groupValues().stream()
                    .map(EventSpec.Probe.Argument::expression)
                    .collect(Collectors.joining("' and '"));
            sink.event(new Event.Notice("no event has '" + wanted + "', so the summary is not divided; give "
                    + Setting.GROUP_VALUES + " the" + " name of a recorded value, as the events show it"));
        }
    }

    private void give(long nanos, boolean isLast) throws IOException {
        for (Event.Summary summary : tallies.until(nanos, isLast)) {
            sink.event(summary);
        }
    }
}
