package dev.dowse.stage;

import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import java.util.function.Supplier;

/**
 * A second reader of a live trace, beside its output. It sees the events that are hidden from the output too, and a
 * summary of each interval even if the request has none. It passes on what the request asks for.
 */
public interface Tap {
    /** Makes the tap's stage. Only the thread that calls that stage may call {@code totals}. */
    EventSink open(Feed feed, Supplier<Totals> totals, EventSink next);
}
