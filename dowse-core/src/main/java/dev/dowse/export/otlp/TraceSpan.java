package dev.dowse.export.otlp;

import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Resource;
import java.util.Optional;

/**
 * A span of OpenTelemetry, before it has a place in a trace.
 *
 * @param startNanos on the clock of the events, as is {@code endNanos}
 * @param error the message of a span that has failed
 */
public record TraceSpan(
        long id,
        Kind kind,
        String name,
        long startNanos,
        long endNanos,
        Resource resource,
        Attributes attributes,
        Optional<String> error) {
    public enum Kind {
        INTERNAL(1),
        SERVER(2),
        CLIENT(3);

        final int number;

        Kind(int number) {
            this.number = number;
        }
    }

    /**
     * A place in a trace.
     *
     * @param parent the id of the span above, or 0
     * @param isRemote whether that span is another program's
     * @param isSampled what the {@code traceparent} has said with which the trace came in
     */
    public record Place(long traceHigh, long traceLow, long parent, boolean isRemote, Optional<Boolean> isSampled) {
        /** The place below a span of the same trace. */
        public Place below(long span) {
            return new Place(traceHigh, traceLow, span, false, isSampled);
        }
    }
}
