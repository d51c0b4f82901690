package dev.dowse.output.perfetto;

import dev.dowse.event.Category;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Totals;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.LossReport;
import dev.dowse.output.Mark;
import dev.dowse.output.ProtoMessage;
import dev.dowse.output.SpanEnds;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes each event as it comes, as a slice on its thread's track. Perfetto puts them in order when it loads them. */
public final class PerfettoSink implements EventSink {
    private static final String OWN_CATEGORY = "dowse";

    private final Packets packets;
    private final Tracks tracks;
    private final Annotations annotations;
    private final LossReport losses = new LossReport();
    private long latest;
    private long lastFlow;

    public PerfettoSink(OutputStream stream) {
        packets = new Packets(stream);
        tracks = new Tracks(packets);
        annotations = new Annotations(packets);
    }

    @Override
    public void start(Start start) throws IOException {
        latest = start.timeNanos();
        losses.start(start);
        ProtoMessage clocks = packets.definition().begin(Schema.PACKET_CLOCK_SNAPSHOT);
        clock(clocks, Schema.CLOCK_MONOTONIC, latest);
        clock(
                clocks,
                Schema.CLOCK_REALTIME,
                Duration.between(Instant.EPOCH, start.wallTime()).toNanos());
        clocks.number(Schema.SNAPSHOT_PRIMARY_CLOCK, Schema.CLOCK_MONOTONIC)
                .end()
                .end();
        packets.definition()
                .number(Schema.PACKET_SEQUENCE_FLAGS, Schema.SEQUENCE_STATE_CLEARED)
                .begin(Schema.PACKET_DEFAULTS)
                .number(Schema.DEFAULTS_CLOCK, Schema.CLOCK_MONOTONIC)
                .end()
                .end();
        tracks.describeOwn();
        note("tracing began");
    }

    private static void clock(ProtoMessage snapshot, int id, long nanos) {
        snapshot.begin(Schema.SNAPSHOT_CLOCK)
                .number(Schema.CLOCK_ID, id)
                .number(Schema.CLOCK_TIMESTAMP, nanos)
                .end();
    }

    @Override
    public void span(SpanView span) throws IOException {
        if (span.isPending()) {
            return;
        }
        Tracks.OfThread thread = tracks.of(span.pid(), span.tid(), span.comm().text());
        latest = Math.max(latest, span.endNanos());
        long start = span.timeNanos();
        long end = thread.ends.of(span);
        Tracks.Place place = end > start ? thread.place(start, end) : null;
        ProtoMessage event =
                begin(thread, place, start, span.kind().category, span.name().text());
        annotate(span, annotations.of(event));
        if (place == null && span.durationNanos() > 0) {
            annotations.named("duration_ns").signed(span.durationNanos());
        }
        finish(event, place, end);
    }

    private static void annotate(SpanView span, Annotations values) {
        if (span.goroutine() != 0) {
            values.named("goroutine").unsigned(span.goroutine());
        }
        if (span.hasArguments()) {
            values.named("args").beginStruct();
            span.arguments(values);
            values.endStruct();
        }
        String unfinished = span.unfinished();
        SpanView.Failure failure = span.failure();
        if (unfinished != null) {
            values.named("unfinished").common(unfinished);
        } else if (failure != null) {
            values.named("errno").common(failure.name().text());
        } else if (span.kind() != SpanView.Kind.PROBE && span.hasResult()) {
            span.result(values.named("ret"));
        }
        Label object = span.object();
        if (object != null) {
            values.named("object").common(object.text());
        }
        values.stack(span.stack());
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Described described -> {
                for (Mark mark : Mark.of(described)) {
                    write(mark);
                }
            }
            case Event.Lost lost -> {
                losses.add(lost);
                note((lost.count().isPresent() ? "LOST " + lost.count().getAsLong() : "GAP") + ": " + lost.reason());
            }
            case Event.Profile profile -> latest = Math.max(latest, profile.endNanos());
            case Event.Span _, Event.Summary _, Event.Report _, Event.Notice _ -> {}
        }
    }

    private void write(Mark mark) throws IOException {
        Origin origin = mark.origin();
        Tracks.OfThread thread = tracks.of(origin.pid(), origin.tid(), origin.comm());
        latest = Math.max(latest, mark.endNanos());
        Wait.Waker waker = mark.wokenBy().orElse(null);
        if (waker != null) {
            long track = tracks.of(waker.pid(), waker.tid(), waker.comm()).uuid();
            ProtoMessage wakes = named(packets.event(mark.startNanos(), Schema.TYPE_INSTANT, track), "wakeup", "wakes");
            annotations.of(wakes).named("thread").common(origin.comm() + "/" + origin.tid());
            annotations.stack(waker.stack().orElse(null));
            packets.send(wakes.fixed(Schema.EVENT_FLOW, ++lastFlow));
        }
        Tracks.Place place = mark.nanos() <= 0
                ? null
                : mark.category() == Category.REQUEST
                        ? thread.place(mark.startNanos(), mark.endNanos())
                        : thread.placeWait(mark.startNanos(), mark.endNanos());
        ProtoMessage event = begin(thread, place, mark.startNanos(), mark.category(), mark.name());
        mark.details(annotations.of(event));
        annotations.stack(origin.stack().orElse(null));
        finish(waker == null ? event : event.fixed(Schema.EVENT_TERMINATING_FLOW, lastFlow), place, mark.endNanos());
    }

    /** Begins a slice, or without a place an instant. */
    private ProtoMessage begin(
            Tracks.OfThread thread, Tracks.@Nullable Place place, long start, Category category, String name) {

        ProtoMessage event = place == null
                ? packets.event(start, Schema.TYPE_INSTANT, thread.uuid())
                : packets.event(place.start(), Schema.TYPE_SLICE_BEGIN, place.track());
        return named(event, category.label(), name);
    }

    private void finish(ProtoMessage event, Tracks.@Nullable Place place, long end) throws IOException {
        packets.send(event);
        if (place != null && end != SpanEnds.NEVER) {

            packets.send(packets.event(end, Schema.TYPE_SLICE_END, place.track()));
        }
    }

    private ProtoMessage named(ProtoMessage event, String category, String name) {
        return event.number(Schema.EVENT_CATEGORY_IID, packets.intern(Schema.INTERNED_CATEGORY, category))
                .number(Schema.EVENT_NAME_IID, packets.intern(Schema.INTERNED_EVENT_NAME, name));
    }

    private void note(String text) throws IOException {
        packets.send(named(packets.event(latest, Schema.TYPE_INSTANT, Tracks.OWN), OWN_CATEGORY, text));
    }

    @Override
    public void flush() throws IOException {
        packets.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        tracks.nameProcesses();
        note(Stream.concat(Stream.of(totals.toString()), losses.lines().stream())
                .collect(Collectors.joining("; ")));
        flush();
    }
}
