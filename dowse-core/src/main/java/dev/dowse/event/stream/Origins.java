package dev.dowse.event.stream;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import java.util.Optional;
import java.util.OptionalLong;

/** The thread and the time of an event that does not come as a span. A loss or a notice has neither. */
public final class Origins {
    private Origins() {}

    public static Optional<Origin> of(Event event) {
        return event instanceof Event.InThread inThread ? Optional.of(inThread.origin()) : Optional.empty();
    }

    public static OptionalLong endNanos(Event event) {
        long length = event instanceof Event.OffCpu wait ? wait.durationNanos() : 0;
        return of(event)
                .map(origin -> OptionalLong.of(origin.timeNanos() + length))
                .orElse(OptionalLong.empty());
    }
}
