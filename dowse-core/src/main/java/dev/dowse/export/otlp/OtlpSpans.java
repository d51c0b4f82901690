package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Metric;
import dev.dowse.export.model.MetricStore;
import dev.dowse.output.ProtoMessage;
import java.nio.ByteBuffer;
import java.util.Optional;

/** Samples spans, and queues them encoded, which is their smallest form. Any thread may call it. */
public final class OtlpSpans {
    private static final Metric UNSAMPLED = Metric.of(
            "dowse.otlp.unsampled", Metric.Kind.COUNTER, "Spans that the sampler or a traceparent has left out.");

    private static final int TRACE_ID = 1;
    private static final int SPAN_ID = 2;
    private static final int PARENT_ID = 4;
    private static final int NAME = 5;
    private static final int KIND = 6;
    private static final int START = 7;
    private static final int END = 8;
    private static final int ATTRIBUTE = 9;
    private static final int DROPPED_ATTRIBUTES = 10;
    private static final int STATUS = 15;
    private static final int FLAGS = 16;
    private static final int STATUS_MESSAGE = 2;
    private static final int STATUS_CODE = 3;

    private static final int ERROR = 2;
    private static final int SAMPLED = 0x1;
    private static final int KNOWS_IF_REMOTE = 0x100;
    private static final int REMOTE = 0x200;

    private final Outbox outbox;
    private final MetricStore store;
    private final Sampler sampler;
    private final boolean joinsTraces;
    private final int mostAttributes;
    private final int longestText;
    private final ProtoMessage message = new ProtoMessage();

    OtlpSpans(Outbox outbox, MetricStore store, OtelVariables variables) {
        this.outbox = outbox;
        this.store = store;
        this.sampler = Sampler.of(variables);
        this.joinsTraces = variables.allows("OTEL_PROPAGATORS", "tracecontext");
        this.mostAttributes = limit(variables, "COUNT", 128);
        this.longestText = limit(variables, "VALUE_LENGTH", Integer.MAX_VALUE);
    }

    private static int limit(OtelVariables variables, String what, int usual) {
        String ending = "ATTRIBUTE_" + what + "_LIMIT";
        return variables.number(variables.either("OTEL_SPAN_" + ending, "OTEL_" + ending), 0, usual);
    }

    /** Whether a {@code traceparent} is to be followed. */
    public boolean joinsTraces() {
        return joinsTraces;
    }

    /** {@code toUnixNanos} is what has to be added to the span's times. */
    public void send(TraceSpan span, TraceSpan.Place place, long toUnixNanos) {
        if (sampler.takes(place)) {
            outbox.add(new Outbox.Item(Optional.of(span.resource()), encode(span, place, toUnixNanos), 1));
        } else {
            store.addOwn(UNSAMPLED, new Attributes(), 1);
        }
    }

    private synchronized ByteString encode(TraceSpan span, TraceSpan.Place place, long toUnixNanos) {
        message.bytes(TRACE_ID, idOf(place.traceHigh(), place.traceLow())).bytes(SPAN_ID, idOf(span.id()));
        if (place.parent() != 0) {
            message.bytes(PARENT_ID, idOf(place.parent()));
        }
        message.text(NAME, span.name())
                .number(KIND, span.kind().number)
                .fixed(START, span.startNanos() + toUnixNanos)
                .fixed(END, span.endNanos() + toUnixNanos)
                .fixed32(FLAGS, SAMPLED | KNOWS_IF_REMOTE | (place.isRemote() ? REMOTE : 0));
        Envelope.attributes(message, ATTRIBUTE, span.attributes().limited(mostAttributes, longestText));
        if (span.attributes().size() > mostAttributes) {
            message.number(DROPPED_ATTRIBUTES, span.attributes().size() - mostAttributes);
        }
        span.error()
                .ifPresent(error -> message.begin(STATUS)
                        .text(STATUS_MESSAGE, error)
                        .number(STATUS_CODE, ERROR)
                        .end());
        return message.drain();
    }

    private static byte[] idOf(long... words) {
        ByteBuffer id = ByteBuffer.allocate(words.length * Long.BYTES);
        for (long word : words) {
            id.putLong(word);
        }
        return id.array();
    }
}
