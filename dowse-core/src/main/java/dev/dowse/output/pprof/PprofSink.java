package dev.dowse.output.pprof;

import dev.dowse.event.Category;
import dev.dowse.event.Event;
import dev.dowse.event.FlameGraph;
import dev.dowse.event.LeakReport;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.FlamePaths;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.LossReport;
import dev.dowse.output.ProtoMessage;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.zip.GZIPOutputStream;

/** Writes the stacks of a summary, a profile or a report as a gzipped {@code perftools.profiles.Profile}. */
public final class PprofSink implements EventSink {
    private static final int SAMPLE_TYPE = 1;
    private static final int SAMPLE = 2;
    private static final int TIME_NANOS = 9;
    private static final int DURATION_NANOS = 10;
    private static final int COMMENT = 13;
    private static final int DEFAULT_SAMPLE_TYPE = 14;

    private static final int TYPE_NAME = 1;
    private static final int TYPE_UNIT = 2;
    private static final int SAMPLE_LOCATION = 1;
    private static final int SAMPLE_VALUE = 2;
    private static final int SAMPLE_LABEL = 3;
    private static final int LABEL_KEY = 1;
    private static final int LABEL_TEXT = 2;

    private static final String NANOSECONDS = "nanoseconds";
    private static final Stack NO_STACK = new Stack(List.of(), Optional.empty(), List.of());

    private final OutputStream stream;
    private final GZIPOutputStream zipped;
    private final ProtoMessage profile = new ProtoMessage();
    private final PprofTables tables = new PprofTables();
    private final LossReport losses = new LossReport();
    private boolean hasTypes;

    public PprofSink(OutputStream stream) throws IOException {
        this.stream = new BufferedOutputStream(stream);
        this.zipped = new GZIPOutputStream(this.stream);
    }

    @Override
    public void start(Start start) {
        profile.number(
                TIME_NANOS, Duration.between(Instant.EPOCH, start.wallTime()).toNanos());
        losses.start(start);
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Profile whole when !hasTypes -> write(whole);
            case Event.Summary summary when summary.whole() && !hasTypes -> write(summary);
            case LeakReport interval when !interval.isLast() -> {}
            case Event.Report report when !hasTypes -> write(report.flameGraph());
            case Event.Lost lost -> losses.add(lost);
            case Event.InThread _, Event.Profile _, Event.Summary _, Event.Report _, Event.Notice _ -> {}
        }
    }

    private void write(Event.Profile whole) throws IOException {
        profile.number(DURATION_NANOS, whole.endNanos() - whole.startNanos());
        List.of("wall", "cpu", "runnable", "blocked").forEach(name -> type(name, NANOSECONDS));
        for (ThreadProfile thread : whole.threads()) {
            for (ThreadProfile.Row row : thread.rows()) {
                Wait cause = row.cause();
                ProtoMessage sample = profile.begin(SAMPLE);
                FlamePaths.of(new ThreadProfile.Row(row.activity(), NO_STACK, cause, row.inside(), 0, 0))
                        .reversed()
                        .forEach(name -> sample.number(SAMPLE_LOCATION, tables.location(name)));
                tables.locations(row.stack()).forEach(id -> sample.number(SAMPLE_LOCATION, id));
                sample.number(SAMPLE_VALUE, row.nanos());
                for (Category category : List.of(Category.RUNNING, Category.RUNNABLE, Category.BLOCKED)) {
                    sample.number(SAMPLE_VALUE, Category.of(row.activity()) == category ? row.nanos() : 0);
                }
                label(sample, "thread", thread.comm());
                thread.title().ifPresent(title -> label(sample, "title", title));
                if (thread.tid() != 0) {
                    label(sample, "pid", Integer.toString(thread.pid()));
                    label(sample, "tid", Integer.toString(thread.tid()));
                }
                label(sample, "state", row.activity().label());
                cause.syscall().ifPresent(name -> label(sample, "syscall", name));
                cause.awaited().ifPresent(name -> label(sample, "awaited", name));
                cause.waker().ifPresent(waker -> label(sample, "waker", waker.label()));
                row.inside().ifPresent(name -> label(sample, "inside", name));
                sample.end();
                drain();
            }
        }
    }

    private void write(Event.Summary summary) throws IOException {
        profile.number(DURATION_NANOS, summary.endNanos() - summary.startNanos());
        Optional<FlameGraph> sums = summary.sums();
        if (sums.isPresent()) {
            write(sums.get());
            return;
        }
        eventTypes();
        for (SummaryRow row : summary.rows()) {
            ProtoMessage sample = profile.begin(SAMPLE);
            Stack stack = row.caller().map(SummaryRow.Caller::stack).orElse(NO_STACK);
            if (stack.equals(NO_STACK)) {
                sample.number(SAMPLE_LOCATION, tables.location(row.label()));
            }
            tables.locations(stack).forEach(id -> sample.number(SAMPLE_LOCATION, id));
            sample.number(SAMPLE_VALUE, row.count())
                    .number(SAMPLE_VALUE, row.errorCount())
                    .number(
                            SAMPLE_VALUE,
                            row.times().map(SummaryRow.Times::total).orElse(0L));
            label(sample, "event", row.label());
            row.caller().ifPresent(caller -> label(sample, "thread", caller.comm()));
            row.owner()
                    .ifPresent(owner -> label(sample, owner.isThread() ? "tid" : "pid", Integer.toString(owner.id())));
            sample.end();
            drain();
        }
    }

    /** In a differential graph a sample's value is the change, as in a profile that pprof has subtracted itself. */
    private void write(FlameGraph graph) throws IOException {
        type(graph.measure().replace(' ', '_'), graph.unit().label());
        for (FlameGraph.Tower tower : graph.towers()) {
            ProtoMessage sample = profile.begin(SAMPLE);
            tower.top().reversed().forEach(name -> sample.number(SAMPLE_LOCATION, tables.location(name)));
            tables.locations(tower.stack()).forEach(id -> sample.number(SAMPLE_LOCATION, id));
            sample.number(SAMPLE_LOCATION, tables.location(tower.base()));
            sample.number(SAMPLE_VALUE, tower.weight() - tower.before().orElse(0))
                    .end();
            drain();
        }
    }

    private void eventTypes() {
        type("events", "count");
        type("errors", "count");
        type("time", NANOSECONDS);
    }

    /** Adds a type of sample. The first one is the default. */
    private void type(String name, String unit) {
        if (!hasTypes) {
            profile.number(DEFAULT_SAMPLE_TYPE, tables.string(name));
        }
        hasTypes = true;
        profile.begin(SAMPLE_TYPE)
                .number(TYPE_NAME, tables.string(name))
                .number(TYPE_UNIT, tables.string(unit))
                .end();
    }

    private void label(ProtoMessage sample, String key, String text) {
        sample.begin(SAMPLE_LABEL)
                .number(LABEL_KEY, tables.string(key))
                .number(LABEL_TEXT, tables.string(text))
                .end();
    }

    private void drain() throws IOException {
        tables.drainTo(zipped);
        profile.drainTo(zipped);
    }

    @Override
    public void span(SpanView span) {}

    @Override
    public void end(Totals totals) throws IOException {
        if (!hasTypes) {
            eventTypes();
        }
        profile.number(COMMENT, tables.string("dowse: " + totals));
        losses.lines().forEach(line -> profile.number(COMMENT, tables.string("dowse: " + line)));
        tables.writeMappings();
        drain();
        zipped.finish();
        stream.flush();
    }
}
