package dev.dowse.export;

import dev.dowse.event.TraceContext;
import dev.dowse.event.stream.SpanView;
import dev.dowse.export.otlp.TraceSpan;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;

/**
 * The ids of one trace's spans. Each is a hash of what its event has from the start, so a child that ends first can name
 * its parent and its trace with nothing kept.
 */
final class Ids {
    private final long ofRequests;
    private final long ofCalls;
    private final long ofHighHalves;
    private final long ofLowHalves;

    Ids() {
        SecureRandom random = new SecureRandom();
        ofRequests = random.nextLong();
        ofCalls = random.nextLong();
        ofHighHalves = random.nextLong();
        ofLowHalves = random.nextLong();
    }

    /** The finaliser of SplitMix64, which gives distinct results for distinct values. */
    static long mix(long seed, long value) {
        long bits = seed + value * 0x9e3779b97f4a7c15L;
        bits = (bits ^ (bits >>> 30)) * 0xbf58476d1ce4e5b9L;
        bits = (bits ^ (bits >>> 27)) * 0x94d049bb133111ebL;
        return bits ^ (bits >>> 31);
    }

    long ofRequest(long id) {
        return mix(ofRequests, id);
    }

    long of(SpanView span) {
        long thread = span.goroutine() == 0 ? span.tid() : -span.goroutine();
        return mix(
                mix(mix(ofCalls, span.timeNanos()), thread), span.name().text().hashCode());
    }

    /** The place of a span that has no parent in this process: in the trace that it names, or first in a new one. */
    TraceSpan.Place placeOf(long span, Optional<TraceContext> context) {
        return context.map(named -> new TraceSpan.Place(
                        HexFormat.fromHexDigitsToLong(named.traceId(), 0, 16),
                        HexFormat.fromHexDigitsToLong(named.traceId(), 16, 32),
                        named.parentSpanId().map(HexFormat::fromHexDigitsToLong).orElse(0L),
                        true,
                        Optional.of(named.isSampled())))
                .orElseGet(() -> new TraceSpan.Place(
                        mix(ofHighHalves, span), mix(ofLowHalves, span), 0, false, Optional.empty()));
    }
}
