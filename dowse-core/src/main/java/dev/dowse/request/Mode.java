package dev.dowse.request;

import dev.dowse.event.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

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

    /** The values of events by which a summary's rows are divided. */
    default List<EventSpec.Probe.Argument> groupValues() {
        return summary().map(Summary::computedValues).orElse(List.of());
    }

    /** The least length of the stalls of event loops that are looked for. */
    default Optional<Duration> stalls() {
        return Optional.empty();
    }

    /** The length of a profile's intervals; empty unless a profile is given of each. */
    default Optional<Duration> profileInterval() {
        return Optional.empty();
    }

    /** An analysis that gives its result in place of the events. */
    sealed interface Analysis extends Mode {
        @Override
        default Optional<Events> events() {
            return Optional.empty();
        }

        @Override
        default Optional<Summary> summary() {
            return Optional.empty();
        }
    }

    /** Every thread's stack is given, as it is when the trace ends. */
    record Threads() implements Analysis {}

    /** The waits for locks are added up, and blamed on their holders. */
    record Locks() implements Analysis {}

    /**
     * What is taken and not given back is added up by stack.
     *
     * @param interval the period of the reports that come before the last
     * @param sampledBytes for how many bytes of blocks one is followed, on average; 0 if all are
     */
    record Leaks(Optional<Duration> interval, int sampledBytes) implements Analysis {}

    /** An overview is given of each interval. Its syscalls are counted as for a summary. */
    record Top(Duration interval) implements Analysis {
        @Override
        public Optional<Summary> summary() {
            return Optional.of(new Summary(
                    Request.Grouping.TOGETHER, List.of(), Optional.empty(), Optional.of(interval), Optional.empty()));
        }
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
     * @param sum the expression that is added up in each row
     * @param interval the period of the summaries that come before the one of the whole trace
     * @param events present if the events are also delivered
     */
    record Summary(
            Request.Grouping grouping,
            List<EventSpec.Probe.Argument> values,
            Optional<String> sum,
            Optional<Duration> interval,
            @Override Optional<Events> events)
            implements Mode {
        @Override
        public Optional<Summary> summary() {
            return Optional.of(this);
        }

        /** Those of the values that are computed from each event, which its unit, container and pod are not. */
        public List<EventSpec.Probe.Argument> computedValues() {
            return values.stream()
                    .filter(value -> !Workload.PARTS.contains(value.expression()))
                    .toList();
        }

        public boolean isByWorkload() {
            return computedValues().size() < values.size();
        }

        /** The expressions that the summary needs of each event. */
        public List<String> expressions() {
            return Stream.concat(computedValues().stream().map(EventSpec.Probe.Argument::expression), sum.stream())
                    .distinct()
                    .toList();
        }
    }

    /**
     * Waits and samples are added up, and only the long waits are delivered.
     *
     * @param summary present if other events are counted meanwhile
     * @param focus present if only the stacks count in which it is found
     * @param stalls present if only the time counts in which an event loop stays away from its poll for this long
     */
    record Profile(
            @Override Optional<Summary> summary,
            Optional<Pattern> focus,
            @Override Optional<Duration> stalls,
            @Override Optional<Duration> profileInterval)
            implements Mode {
        @Override
        public Optional<Events> events() {
            return Optional.empty();
        }
    }
}
