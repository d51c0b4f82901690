package dev.dowse.request;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a trace makes of its events. Each mode has only the settings that apply to it. */
public sealed interface Mode {
    /** How syscalls, probes and faults are delivered one by one; empty if they are not. */
    Optional<Events> events();

    /** How syscalls, probes and faults are counted; empty if they are not. */
    Optional<Summary> summary();

    default boolean deliversEvents() {
        return events().isPresent();
    }

    /** Whether the events that are delivered show how calls nest. */
    default boolean nests() {
        return events().filter(Events::nests).isPresent();
    }

    /** The number of events after which the trace stops. */
    default long maxEvents() {
        return events().map(Events::maxEvents).orElse(Long.MAX_VALUE);
    }

    /** The values by which a summary's rows of probes are divided. */
    default List<EventSpec.Probe.Argument> groupValues() {
        return summary().map(Summary::values).orElse(List.of());
    }

    /** Each event is delivered. */
    record Events(@Override long maxEvents, @Override boolean nests) implements Mode {
        @Override
        public Optional<Events> events() {
            return Optional.of(this);
        }

        @Override
        public Optional<Summary> summary() {
            return Optional.empty();
        }
    }

    /**
     * Events are counted and timed.
     *
     * @param interval the period of the summaries that come before the one of the whole trace
     * @param events present if the events are also delivered
     */
    record Summary(
            Request.Grouping grouping,
            List<EventSpec.Probe.Argument> values,
            Optional<Duration> interval,
            @Override Optional<Events> events)
            implements Mode {
        @Override
        public Optional<Summary> summary() {
            return Optional.of(this);
        }
    }

    /**
     * Waits and samples are added up, and only the long waits are delivered.
     *
     * @param summary present if other events are counted meanwhile
     * @param focus present if only the stacks count in which it is found
     */
    record Profile(@Override Optional<Summary> summary, Optional<Pattern> focus) implements Mode {
        @Override
        public Optional<Events> events() {
            return Optional.empty();
        }
    }
}
