package dev.dowse.stream;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import java.util.Optional;
import java.util.OptionalLong;

/** The thread and the time of an event that does not come as a span. A loss or a notice has neither. */
public final class Origins {
    private Origins() {}

    public static Optional<Origin> of(Event event) {
        return Optional.ofNullable(
                switch (event) {
                    case Event.Fault fault -> fault.origin();
                    case Event.OffCpu wait -> wait.origin();
                    case Event.ShortWaits waits -> waits.origin();
                    case Event.Sample sample -> sample.origin();
                    case Event.Unsampled rest -> rest.origin();
                    case Event.Signal signal -> signal.origin();
                    case Event.Fork fork -> fork.origin();
                    case Event.Exec exec -> exec.origin();
                    case Event.Exit exit -> exit.origin();
                    default -> null;
                });
    }

    public static OptionalLong endNanos(Event event) {
        long length = event instanceof Event.OffCpu wait ? wait.durationNanos() : 0;
        return of(event)
                .map(origin -> OptionalLong.of(origin.timeNanos() + length))
                .orElse(OptionalLong.empty());
    }
}
