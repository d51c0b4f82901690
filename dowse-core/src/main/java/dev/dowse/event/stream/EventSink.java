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

    default void start(Start start) throws IOException {}

    /** Takes a syscall, a call, a probe's hit or a return, pending or not. */
    void span(SpanView span) throws IOException;

    /** Takes a brace of a call that is not itself an event, where calls are nested. */
    default void nesting(SpanView call) throws IOException {}

    /** Takes any event that is not a span. */
    void event(Event event) throws IOException;

    /** Says that no more events are at hand just now. */
    default void flush() throws IOException {}

    default void end(Totals totals) throws IOException {}
}
