package dev.dowse.stage.summary;

import dev.dowse.event.Event;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.EventSpec;
import java.util.Optional;

/**
 * What a row of a summary counts.
 *
 * @param kind tells the probes of one function apart
 * @param group the values that the summary is divided by
 */
public record Subject(
        String name,
        SpanView.Kind kind,
        Optional<String> object,
        Optional<SummaryRow.Requests> requests,
        Optional<Value.Struct> group) {
    public Subject(String name, SpanView.Kind kind, Optional<String> object, Optional<Value.Struct> group) {
        this(name, kind, object, Optional.empty(), group);
    }

    static Subject of(Event.Request request, String route) {
        return new Subject(
                route,
                SpanView.Kind.CALL,
                Optional.empty(),
                Optional.of(new SummaryRow.Requests(request.protocol(), request.role())),
                Optional.empty());
    }

    public static Subject syscall(String name) {
        return new Subject(name, SpanView.Kind.SYSCALL, Optional.empty(), Optional.empty());
    }

    public static Subject of(SpanView span) {
        return new Subject(
                span.name().text(),
                span.kind(),
                Optional.ofNullable(span.object()).map(Label::text),
                Optional.empty());
    }

    public Subject in(Optional<Value.Struct> values) {
        return new Subject(name, kind, object, requests, values);
    }

    public static Subject fault(boolean major) {
        return new Subject(
                major ? "fault:major" : "fault:minor", SpanView.Kind.PROBE, Optional.empty(), Optional.empty());
    }

    /** The kind of the events that a probe gives. */
    public static SpanView.Kind kindOf(EventSpec.Probe.Kind probe) {
        return switch (probe) {
            case CALL, INSIDE -> SpanView.Kind.CALL;
            case URETPROBE, KRETPROBE -> SpanView.Kind.RETURN;
            case UPROBE, USDT, TRACEPOINT, KPROBE -> SpanView.Kind.PROBE;
        };
    }
}
