package dev.dowse.stage.summary;

import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a request's summaries, from its events or from what the BPF programs have counted. An interval counts the spans
 * that ended in it.
 */
public final class Summariser extends Stage {
    private final Mode.Summary summary;
    private final boolean isByStack;
    private final Feed feed;
    private final Tallies tallies;
    private final long period;
    private final Grouper grouper;
    private long intervalEnd;

    /** With {@code isTapped}, a live trace gives each interval that the capture ends, though the request has none. */
    public Summariser(Mode.Summary summary, boolean isByStack, boolean isTapped, Feed feed, EventSink next) {
        super(next);
        this.summary = summary;
        this.isByStack = isByStack;
        this.feed = feed;
        this.grouper = new Grouper(summary);
        this.tallies = new Tallies(summary.grouping(), summary.interval().isPresent() || isTapped, feed.startNanos());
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
            Cell cell = Cell.of(span, summary.grouping());
            if (summary.values().isEmpty() && summary.sum().isEmpty()) {
                add(subject, cell, span.stack());
            } else {
                SpanValues values = new SpanValues(span);
                add(subject.in(grouper.groupOf(values)), cell.withAmount(grouper.amountOf(values)), span.stack());
            }
        }
        next.span(span);
    }

    @Override
    public void event(Event event) throws IOException {
        if (!feed.isCounted() && event instanceof Event.Fault fault) {
            add(
                    Subject.fault(fault.major())
                            .in(grouper.groupOf(Grouper.valuesOf(fault.origin(), _ -> Optional.empty()))),
                    Cell.of(fault.origin(), summary.grouping()),
                    fault.origin().stack().orElse(null));
        }
        if (event instanceof Event.Request request) {
            add(request);
        }
        next.event(event);
    }

    private void add(Event.Request request) throws IOException {
        Grouper.Values values = Grouper.valuesOf(request.origin(), request::value);
        add(
                tallies.subjectOf(request).in(grouper.groupOf(values)),
                Cell.of(request, summary.grouping()).withAmount(grouper.amountOf(values)),
                request.origin().stack().orElse(null));
    }

    private void add(Subject subject, Cell cell, @Nullable Stack stack) throws IOException {
        passTo(feed.window().clamp(cell.seen()));
        tallies.add(subject, cell, isByStack ? stack : null);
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
        for (Event.Notice notice : feed.isCounted() || count() == 0 ? List.<Event.Notice>of() : grouper.notices()) {
            next.event(notice);
        }
        next.end(totals);
    }

    private void finish(long nanos) throws IOException {
        passTo(nanos);
        endInterval(nanos, true);
    }

    /** Gives the summaries that are due when an interval ends. */
    public void endInterval(long nanos, boolean isLast) throws IOException {
        for (Event.Summary due : tallies.until(nanos, isLast)) {
            next.event(due);
        }
    }
}
