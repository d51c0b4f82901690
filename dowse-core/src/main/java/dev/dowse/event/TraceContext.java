package dev.dowse.event;

import java.util.Map;
import java.util.Optional;

/**
 * The distributed trace that a request is part of, as a {@code traceparent} header has said. A request that was made for
 * another is in that one's trace.
 *
 * @param traceId 32 hexadecimal digits
 * @param parentSpanId 16 digits from the request's own header; empty if the request has a {@linkplain Event.Request#parent
 *     parent}
 */
public record TraceContext(String traceId, Optional<String> parentSpanId, boolean isSampled) {
    static Optional<TraceContext> in(Value.Struct details) {
        Map<String, Value> fields = details.fields();
        return fields.get("trace_id") instanceof Value.Text(String id)
                ? Optional.of(new TraceContext(
                        id,
                        Optional.ofNullable(fields.get("parent_span_id")).flatMap(Value::asText),
                        new Value.Truth(true).equals(fields.get("sampled"))))
                : Optional.empty();
    }

    /** The context as a request's {@linkplain Event.Request#details details} have it. */
    public Value.Struct fields() {
        return new Fields()
                .with("trace_id", Optional.of(traceId))
                .with("parent_span_id", parentSpanId)
                .with("sampled", isSampled)
                .struct();
    }

    /** The context of a request that is made for this one's. */
    public TraceContext ofChild() {
        return new TraceContext(traceId, Optional.empty(), isSampled);
    }
}
