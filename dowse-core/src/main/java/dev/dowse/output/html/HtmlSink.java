package dev.dowse.output.html;

import static dev.dowse.request.Request.Grouping.TOGETHER;

import dev.dowse.event.Category;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import dev.dowse.output.LossReport;
import dev.dowse.output.Mark;
import dev.dowse.stage.summary.Cell;
import dev.dowse.stage.summary.Subject;
import dev.dowse.stage.summary.Tallies;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One page with a flame graph, a timeline and tables. Only the timeline can have less than all of the trace. */
public final class HtmlSink implements EventSink {
    private static final int MOST_ROWS = 50_000;

    private final TextForms forms;
    private final PageWriter page;
    private final Dictionary dictionary;
    private final Timeline timeline;
    private final Flames flames;

    /** The page's own summary, for a trace whose request asks for none. */
    private final Tallies counts = new Tallies(TOGETHER, false, 0);

    private final LossReport losses = new LossReport();
    private @Nullable List<SummaryRow> summary;

    public HtmlSink(OutputStream stream, TextForms forms) throws IOException {
        this.forms = forms;
        page = new PageWriter(stream);
        dictionary = new Dictionary(page);
        timeline = new Timeline(page, dictionary);
        flames = new Flames(page, dictionary);
    }

    @Override
    public void start(Start start) throws IOException {
        timeline.start(start.timeNanos());
        losses.start(start);
        page.begin();
        page.record("start", start.wallTime().toEpochMilli());
    }

    @Override
    public void span(SpanView span) throws IOException {
        if (span.isPending()) {
            return;
        }
        Dictionary.Owner thread =
                dictionary.thread(span.pid(), span.tid(), span.comm().text());
        int stack = dictionary.stack(span.stack());
        long end = thread.ends.of(span);
        timeline.reached(span.endNanos());
        counts.add(Subject.of(span), Cell.of(span, TOGETHER), null);
        flames.addEvent(
                span.pid(),
                span.tid(),
                span.comm().text(),
                stack,
                span.name().text(),
                1,
                Math.max(span.durationNanos(), 0));
        if (timeline.offer(span.timeNanos(), end)) {
            Label object = span.object();
            timeline.add(new Timeline.Item(
                    thread.number,
                    span.kind().category,
                    dictionary.name(span.name().text()),
                    object == null ? Dictionary.NONE : dictionary.name(object.text()),
                    span.timeNanos(),
                    end,
                    span.durationNanos() != SpanView.UNKNOWN,
                    span.failure() != null,
                    span.hasArguments() ? text(span::arguments) : "",
                    outcome(span),
                    stack,
                    Dictionary.NONE,
                    Dictionary.NONE));
        }
    }

    private String outcome(SpanView span) {
        String unfinished = span.unfinished();
        SpanView.Failure failure = span.failure();
        if (unfinished != null) {
            return "? <" + unfinished + ">";
        }
        if (failure != null) {
            return "-1 " + failure.name() + " (" + failure.meaning() + ")";
        }
        return span.kind() != SpanView.Kind.PROBE && span.hasResult() ? text(span::result) : "";
    }

    private String text(Consumer<ValueSink> values) {
        return Timeline.bounded(forms.values().apply(values));
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Lost lost -> {
                losses.add(lost);
                timeline.lost();
            }
            case Event.Profile profile -> {
                timeline.reached(profile.endNanos());
                flames.add(profile, forms.isIdle());
            }
            case Event.Summary whole
            when whole.whole() -> {
                timeline.reached(whole.endNanos());
                summary = whole.rows();
                flames.add(whole);
            }
            case Event.Report report -> flames.add(report.flameGraph());
            case Event.Span _, Event.Summary _, Event.Notice _ -> {}
            case Event.Described described -> {
                if (event instanceof Event.Fault fault) {
                    counts.add(Subject.fault(fault.major()), Cell.of(fault.origin(), TOGETHER), null);
                }
                if (event instanceof Event.Request request) {
                    counts.add(counts.subjectOf(request), Cell.of(request, TOGETHER), null);
                }
                if (event instanceof Event.Time time) {
                    flames.addTime(time);
                }
                for (Mark mark : Mark.of(described)) {
                    add(
                            mark,
                            event instanceof Event.Request request
                                    && request.error().isPresent());
                }
            }
        }
    }

    private void add(Mark mark, boolean hasFailed) throws IOException {
        Origin origin = mark.origin();
        Dictionary.Owner thread = dictionary.thread(origin.pid(), origin.tid(), origin.comm());
        int stack = dictionary.stack(origin.stack().orElse(null));
        timeline.reached(mark.endNanos());
        if (mark.category() == Category.FAULT) {

            flames.addEvent(origin.pid(), origin.tid(), origin.comm(), stack, mark.name(), 1, 0);
        }
        if (timeline.offer(mark.startNanos(), mark.endNanos())) {
            Wait.Waker waker = mark.wokenBy().orElse(null);
            timeline.add(new Timeline.Item(
                    thread.number,
                    mark.category(),
                    dictionary.name(mark.name()),
                    Dictionary.NONE,
                    mark.startNanos(),
                    mark.endNanos(),
                    mark.nanos() > 0,
                    hasFailed,
                    text(mark::details),
                    "",
                    stack,
                    waker == null ? Dictionary.NONE : dictionary.thread(waker.pid(), waker.tid(), waker.comm()).number,
                    waker == null
                            ? Dictionary.NONE
                            : dictionary.stack(waker.stack().orElse(null))));
        }
    }

    private void write(SummaryRow row) throws IOException {
        page.record(
                "row",
                row.label(),
                row.object().orElse(""),
                Stream.of(
                                row.owner().map(owner -> owner.comm() + "/" + owner.id()),
                                row.group().map(group -> text(sink -> ValueBuilder.replay(group, sink))),
                                row.sum().stream().mapToObj(sum -> "sum " + sum).findFirst())
                        .flatMap(Optional::stream)
                        .collect(Collectors.joining(" ")),
                dictionary.listed(dictionary.stack(
                        row.caller().map(SummaryRow.Caller::stack).orElse(null))),
                row.count(),
                row.errors().entrySet().stream()
                        .map(error -> List.<Object>of(error.getKey(), error.getValue()))
                        .toList(),
                row.times()
                        .map(t -> List.of(t.total(), t.min(), t.mean(), t.p50(), t.p99(), t.max(), t.overhead()))
                        .orElse(null));
    }

    /** Small chunks would deflate badly, and nobody reads the page before it ends. */
    @Override
    public void end(Totals totals) throws IOException {
        List<String> warnings = new ArrayList<>(losses.lines());
        List<SummaryRow> rows =
                summary != null ? summary : counts.until(0, true).getLast().rows();
        if (rows.size() > MOST_ROWS) {
            warnings.add("the summary has " + MOST_ROWS + " of " + rows.size() + " rows");
        }
        for (SummaryRow row : rows.subList(0, Math.min(rows.size(), MOST_ROWS))) {
            write(row);
        }
        flames.end();
        timeline.end();
        page.record("end", totals.toString(), warnings);
        page.send();
    }
}
