package dev.dowse.export;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.export.model.Resource;
import dev.dowse.export.otlp.Collector;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Exports what passes through one trace's chain. It never waits for a collector or a scrape. */
final class ExportStage extends Stage {
    /** A smaller difference between the clocks is the error of reading them, and would jumble parents and children. */
    private static final long LEAST_STEP_NANOS = Duration.ofMillis(100).toNanos();

    private final Outlets outlets;
    private final ExportedTrace trace;
    private final Supplier<Totals> totals;
    private final Runnable readMore;
    private final Mode mode;
    private final Services services;
    private final EventMetrics metrics;
    private final Optional<EventSpans> spans;
    private long toUnixNanos;
    private @Nullable Future<?> releases;

    /** The catching up that has been asked for last. A stalled output is asked only once. */
    private final AtomicReference<CountDownLatch> caughtUp = new AtomicReference<>(new CountDownLatch(0));

    /** {@code readMore} adds to the metrics what is in no event, such as a script's maps. */
    ExportStage(
            Outlets outlets,
            ExportedTrace trace,
            Runnable readMore,
            Feed feed,
            Supplier<Totals> totals,
            EventSink next) {
        super(next);
        this.outlets = outlets;
        this.trace = trace;
        this.totals = totals;
        this.readMore = readMore;
        this.mode = trace.request().mode();
        this.services = new Services(outlets.resources, trace.target());
        this.metrics = new EventMetrics(outlets.store, services, mode.summary());
        this.spans = outlets.collector
                .flatMap(Collector::spans)
                .filter(_ -> mode.deliversEvents())
                .map(out ->
                        new EventSpans(out, trace.request(), feed.openRequests().orElseThrow(), this::toUnixNanos));
    }

    /** What makes a time of the events one of the wall clock, which can be set while a trace runs. */
    private long toUnixNanos() {
        long now = ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now())
                - trace.clock().getAsLong();
        toUnixNanos = Math.abs(now - toUnixNanos) < LEAST_STEP_NANOS ? toUnixNanos : now;
        return toUnixNanos;
    }

    @Override
    public void start(Start start) throws IOException {
        metrics.settle(totals.get());
        next.start(start);
    }

    @Override
    public void span(SpanView span) throws IOException {
        if (mode.deliversEvents()) {
            Resource resource = services.of(
                    Optional.ofNullable(span.workload()),
                    span.pid(),
                    span.tid(),
                    span.comm().text());
            metrics.add(span, resource);
            if (spans.isPresent()) {
                spans.get().add(span, resource);
                keepReleasing();
            }
        }
        next.span(span);
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Request request -> add(request);
            case Event.Fault fault -> metrics.add(fault);
            case Event.Time time when !(mode instanceof Mode.Profile) -> metrics.add(time);
            case Event.Profile profile -> add(profile);
            case Event.Lifecycle change -> services.note(change);
            case Event.Lost _ -> spans.ifPresent(EventSpans::noteLoss);
            case Event.Summary summary
            when !summary.whole() -> {
                metrics.add(summary);
                if (mode.summary().flatMap(Mode.Summary::interval).isEmpty()) {
                    return;
                }
            }
            case Event.InThread _, Event.Summary _, Event.Report _, Event.Notice _ -> {}
        }
        next.event(event);
    }

    private void add(Event.Request request) {
        Resource resource = services.of(request.origin());
        RequestConvention convention = new RequestConvention(request);
        metrics.add(request, convention, resource);
        spans.ifPresent(out -> out.add(request, convention, resource));
        keepReleasing();
    }

    private void add(Event.Profile profile) {
        Map<Resource, List<ThreadProfile>> byResource = new LinkedHashMap<>();
        for (ThreadProfile thread : profile.threads()) {
            Resource resource = services.of(thread.workload(), thread.pid(), thread.tid(), thread.comm());
            metrics.add(thread, resource);
            byResource.computeIfAbsent(resource, _ -> new ArrayList<>()).add(thread);
        }
        outlets.collector
                .flatMap(Collector::profiles)
                .ifPresent(out -> byResource.forEach((resource, threads) -> out.send(
                        resource,
                        new Event.Profile(profile.startNanos(), profile.endNanos(), threads),
                        toUnixNanos())));
    }

    /** Held spans have to be sent even if no further event comes. */
    private void keepReleasing() {
        if (releases == null && spans.filter(EventSpans::holdsSpans).isPresent()) {
            releases = outlets.repeat(SpanTree.HOLD, this::catchUp);
        }
    }

    /** Has the trace's own thread bring the metrics up to the present. Any thread may call it. */
    CountDownLatch catchUp() {
        CountDownLatch done = new CountDownLatch(1);
        CountDownLatch awaited = caughtUp.updateAndGet(last -> last.getCount() == 0 ? done : last);
        if (awaited.equals(done)) {
            long now = trace.clock().getAsLong();
            trace.afterEvents().accept(() -> {
                readMore.run();
                settle(now);
                done.countDown();
            });
        }
        return awaited;
    }

    private void settle(long untilNanos) {
        spans.ifPresent(out -> out.passTo(untilNanos));
        metrics.settle(totals.get());
    }

    @Override
    public void end(Totals last) throws IOException {
        readMore.run();
        next.end(last);
    }

    /** Hands over all that is left. The trace's own thread calls it, however the trace has ended. */
    void finish() {
        Optional.ofNullable(releases).ifPresent(task -> task.cancel(false));
        settle(Long.MAX_VALUE);
        requireNonNull(caughtUp.get()).countDown();
    }
}
