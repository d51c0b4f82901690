package dev.dowse.output.records;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Outcome;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** Makes an immutable {@link Event} of each view and hands it to a callback. */
public record RecordSink(Consumer<? super Event> callback) implements EventSink {
    @Override
    public void span(SpanView span) {
        callback.accept(eventOf(span));
    }

    public static Event eventOf(SpanView span) {
        Origin origin = new Origin(
                        span.timeNanos(), span.pid(), span.tid(), span.comm().text(), span.cpu())
                .withStack(span.stack())
                .withGoroutine(span.goroutine())
                .withContext(span.context())
                .withWorkload(span.workload());
        String name = span.name().text();
        Optional<String> object = Optional.ofNullable(span.object()).map(Label::text);
        Value.Struct args = ValueBuilder.fields(span::arguments);
        if (span.isPending()) {
            return new Event.Pending(origin, object, name, args);
        }
        return switch (span.kind()) {
            case SYSCALL -> new Event.Syscall(origin, name, args, outcome(span));
            case CALL -> new Event.Call(origin, object.orElseThrow(), name, args, outcome(span));
            case PROBE -> new Event.Probe(origin, object.orElseThrow(), name, span.line(), args);
            case RETURN -> new Event.Return(origin, object.orElseThrow(), name, args, ValueBuilder.value(span::result));
        };
    }

    private static Outcome outcome(SpanView span) {
        String unfinished = span.unfinished();
        if (unfinished != null) {
            return new Outcome.Unfinished(unfinished);
        }
        long nanos = span.durationNanos();
        OptionalLong duration = nanos == SpanView.UNKNOWN ? OptionalLong.empty() : OptionalLong.of(nanos);
        SpanView.Failure failure = span.failure();
        return failure == null
                ? new Outcome.Returned(ValueBuilder.value(span::result), duration)
                : new Outcome.Failed(failure.name().text(), duration);
    }

    @Override
    public void event(Event event) {
        callback.accept(event);
    }
}
