package dev.dowse.event.stream;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import java.io.IOException;
import java.time.Instant;

/** An output. One thread calls it: {@code start}, then any number of events, then {@code end}. */
public interface EventSink {
    /**
     * What is known when a trace starts.
     *
     * @param samplePeriodNanos zero unless syscalls are sampled
     */
    record Start(long timeNanos, Instant wallTime, long samplePeriodNanos) {}

    void start(Start start) throws IOException;

    /** Syscalls, calls, probes and returns come this way, pending ones too. */
    void span(SpanView span) throws IOException;

    /** Where calls are nested: a brace of a call that is not itself an event. */
    default void nesting(SpanView call) throws IOException {}

    /** All other events come this way. */
    void event(Event event) throws IOException;

    /** No more events are at hand just now. */
    void flush() throws IOException;

    void end(Totals totals) throws IOException;
}
