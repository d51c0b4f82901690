package dev.dowse.stage.summary;

import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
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

/**
 * Makes a request's summaries, from its events or from what the BPF programs have counted. An interval counts the spans
 * that ended in it.
 */
public final class Summariser extends Stage {
    private static final int MOST_GROUPS = 1 << 15;
    private static final Value.Struct OTHER_GROUPS = new Value.Struct(new LinkedHashMap<>());

    private final Mode.Summary summary;
    private final boolean isByStack;
    private final Feed feed;
    private final Tallies tallies;
    private final long period;
    private final Set<Value.Struct> groups = new HashSet<>();
    private long intervalEnd;

    public Summariser(Mode.Summary summary, boolean isByStack, Feed feed, EventSink next) {
        super(next);
        this.summary = summary;
        this.isByStack = isByStack;
        this.feed = feed;
        this.tallies = new Tallies(summary.grouping(), summary.interval().isPresent(), feed.startNanos());
        this.period =
                feed.isLive() ? 0 : summary.interval().map(Duration::toNanos).orElse(0L);
        this.intervalEnd = period == 0 ? Long.MAX_VALUE : feed.startNanos() + period;
    }

    /** Says that a probe will have a row, so that two kinds of probe on one function are told apart from the start. */
    public void expect(String name, SpanView.Kind kind) {
        tallies.expectProbe(name, kind);
    }

    /** Takes what the BPF programs have counted. */
    public void add(Subject subject, Cell cell) {
        tallies.add(subject, cell, null);
    }

    /** How many events have been counted so far. */
    public long count() {
        return tallies.count();
    }

    @Override
    public void span(SpanView span) throws IOException {
        if (!feed.isCounted() && !span.isPending()) {
            if (span.object() != null) {
                expect(span.name().text(), span.kind());
            }
            Subject subject = Subject.of(span);
            add(
                    summary.values().isEmpty() ? subject : subject.in(groupOf(span)),
                    Cell.of(span, summary.grouping()),
                    span.stack());
        }
        next.span(span);
    }

    @Override
    public void event(Event event) throws IOException {
        if (!feed.isCounted() && event instanceof Event.Fault fault) {
            add(
                    Subject.fault(fault.major()),
                    Cell.of(fault.origin(), summary.grouping()),
                    fault.origin().stack().orElse(null));
        }
        next.event(event);
    }

    private void add(Subject subject, Cell cell, @Nullable Stack stack) throws IOException {
        passTo(feed.window().clamp(cell.seen()));
        tallies.add(subject, cell, isByStack ? stack : null);
    }

    /** The values by which a span's row is divided; empty if the span lacks one of them. */
    private Optional<Value.Struct> groupOf(SpanView span) {
        Map<String, Value> values =
                new HashMap<>(ValueBuilder.fields(span::arguments).fields());
        if (span.kind() != SpanView.Kind.PROBE && span.unfinished() == null) {
            values.putIfAbsent("ret", span.failure() == null ? ValueBuilder.value(span::result) : new Value.Signed(-1));
        }
        SequencedMap<String, Value> chosen = new LinkedHashMap<>();
        for (EventSpec.Probe.Argument wanted : summary.values()) {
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

    /** Ends the intervals up to a time. Intervals in which nothing happened are given as one. */
    private void passTo(long nanos) throws IOException {
        if (nanos > intervalEnd) {
            endInterval(intervalEnd, false);
            long silence = (nanos - 1 - intervalEnd) / period * period;
            if (silence > 0) {
                endInterval(intervalEnd + silence, false);
            }
            intervalEnd += silence + period;
        }
    }

    @Override
    public void end(Totals totals) throws IOException {
        if (!feed.isLive()) {
            finish(feed.endNanos());
        }
        next.end(totals);
    }

    private void finish(long nanos) throws IOException {
        passTo(nanos);
        endInterval(nanos, true);
        if (!summary.values().isEmpty() && groups.isEmpty()) {
            String wanted = summary.values().stream()
                    .map(EventSpec.Probe.Argument::expression)
                    .collect(Collectors.joining("' and '"));
            next.event(new Event.Notice("no event has '" + wanted + "', so the summary is not divided; give "
                    + Setting.GROUP_VALUES + " the name of a recorded value, as the events show it"));
        }
    }

    /** Gives the summaries that are due when an interval ends. */
    public void endInterval(long nanos, boolean isLast) throws IOException {
        for (Event.Summary due : tallies.until(nanos, isLast)) {
            next.event(due);
        }
    }
}
