package dev.dowse.export;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.TraceContext;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Resource;
import dev.dowse.export.otlp.OtlpSpans;
import dev.dowse.export.otlp.TraceSpan;
import dev.dowse.request.Request;
import dev.dowse.stage.OpenRequests;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Makes spans of one trace's requests and calls, and of the syscalls that are made within them. */
final class EventSpans {
    private final OtlpSpans out;
    private final OpenRequests open;
    private final LongSupplier toUnixNanos;
    private final boolean hasPayloads;
    private final Ids ids = new Ids();
    private final SpanTree tree = new SpanTree(ids, this::send);

    /** Until there are calls, no span has to wait for one. Calls can also be added to a trace that is running. */
    private boolean hasCalls;

    EventSpans(OtlpSpans out, Request request, OpenRequests open, LongSupplier toUnixNanos) {
        this.out = out;
        this.open = open;
        this.toUnixNanos = toUnixNanos;
        this.hasPayloads = request.details().payloads();
        this.hasCalls = request.selection().hasProbes();
    }

    boolean holdsSpans() {
        return hasCalls;
    }

    void add(Event.Request request, RequestConvention convention, Resource resource) {
        Origin origin = request.origin();
        boolean isServed = request.role() == Event.Request.Role.SERVER;
        TraceSpan span = new TraceSpan(
                ids.ofRequest(request.id()),
                isServed ? TraceSpan.Kind.SERVER : TraceSpan.Kind.CLIENT,
                convention.spanName(),
                origin.timeNanos(),
                request.endNanos(),
                resource,
                withThread(convention.spanAttributes(), origin.pid(), origin.tid(), origin.comm(), origin.stack()),
                convention.failure());
        Optional<TraceSpan.Place> place = request.parent().isPresent()
                ? Optional.of(inside(request.parent().getAsLong(), request.trace()))
                : followed(request.trace()).map(named -> ids.placeOf(span.id(), Optional.of(named)));
        if (isServed || !hasCalls) {
            send(span, place.orElseGet(() -> ids.placeOf(span.id(), Optional.empty())));
        } else {
            tree.addLeaf(
                    SpanTree.Strand.of(
                            origin.pid(), origin.tid(), origin.goroutine().orElse(0)),
                    span,
                    place,
                    true);
        }
    }

    private Optional<TraceContext> followed(Optional<TraceContext> context) {
        return context.filter(_ -> out.joinsTraces());
    }

    private TraceSpan.Place inside(long request, Optional<TraceContext> context) {
        long span = ids.ofRequest(request);
        return ids.placeOf(span, followed(context)).below(span);
    }

    void add(SpanView span, Resource resource) {
        boolean isCall = span.kind() == SpanView.Kind.CALL;
        if (!isCall && (span.kind() != SpanView.Kind.SYSCALL || span.isPending())) {
            return;
        }
        hasCalls |= isCall;
        SpanTree.Strand strand = SpanTree.Strand.of(span.pid(), span.tid(), span.goroutine());
        Optional<TraceSpan.Place> place = open.servedAt(span.pid(), span.tid(), span.goroutine(), span.timeNanos())
                .map(served -> inside(served.id(), served.trace()));
        if (span.isPending()) {
            tree.announce(strand, ids.of(span), span.timeNanos(), place);
        } else if (isCall) {
            tree.addCall(strand, describe(span, resource), place);
        } else if (hasCalls) {
            tree.addLeaf(strand, describe(span, resource), place, false);
        } else {
            place.ifPresent(known -> send(describe(span, resource), known));
        }
    }

    private TraceSpan describe(SpanView span, Resource resource) {
        String name = span.name().text();
        Label object = span.object();
        Optional<String> unfinished = Optional.ofNullable(span.unfinished());
        Optional<SpanView.Failure> failure = Optional.ofNullable(span.failure());
        Attributes attributes = object == null
                ? new Attributes().with("syscall", name)
                : new Attributes().with("code.function.name", name).with("dowse.object", object.text());
        withThread(attributes, span.pid(), span.tid(), span.comm().text(), Optional.ofNullable(span.stack()))
                .with("error.type", failure.map(errno -> errno.name().text()))
                .with("dowse.unfinished", unfinished);
        // Even a number can be a secret, so no value leaves unless payloads are wanted.
        if (hasPayloads) {
            ValueBuilder.fields(span::arguments)
                    .fields()
                    .forEach((key, value) -> attributes.with("dowse.arg." + key, value));
            if (unfinished.isEmpty() && failure.isEmpty() && span.hasResult()) {
                attributes.with("dowse.result", ValueBuilder.value(span::result));
            }
        }
        return new TraceSpan(
                ids.of(span),
                TraceSpan.Kind.INTERNAL,
                name,
                span.timeNanos(),
                span.endNanos(),
                resource,
                attributes,
                failure.map(errno -> errno.meaning().text()));
    }

    private static Attributes withThread(Attributes attributes, int pid, int tid, String comm, Optional<Stack> stack) {
        return attributes
                .with("process.pid", pid)
                .with("thread.id", tid)
                .with("thread.name", comm)
                .with("code.stacktrace", stack.map(Stack::toString));
    }

    private void send(TraceSpan span, TraceSpan.Place place) {
        out.send(span, place, toUnixNanos.getAsLong());
    }

    void noteLoss() {
        tree.forgetAnnounced();
    }

    /** Sends the spans for which no call can still come, given all events up to a time. */
    void passTo(long nanos) {
        tree.release(nanos - SpanTree.HOLD.toNanos());
    }
}
