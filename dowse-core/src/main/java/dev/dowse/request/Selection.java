package dev.dowse.request;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Which of the target's syscalls, probes and faults a trace takes.
 *
 * @param inside the calls during which events are kept; empty to keep them at any time
 * @param syscallPeriod zero unless syscalls are sampled
 */
public record Selection(
        List<EventSpec> events,
        List<EventSpec.Probe> inside,
        Duration minDuration,
        Duration syscallPeriod,
        boolean failuresOnly,
        List<String> errors,
        List<Path> paths) {
    /** Whether the selection names no event and leaves nothing out. */
    public boolean isEmpty() {
        return equals(new Draft().finish());
    }

    /** Whether any probe is named, as an event or as a call to be inside. */
    public boolean hasProbes() {
        return !inside.isEmpty()
                || events.stream().anyMatch(EventSpec.Probe.class::isInstance)
                || !betweens().isEmpty();
    }

    /** The events that last from one probe to another. */
    public List<EventSpec.Between> betweens() {
        return events.stream()
                .filter(EventSpec.Between.class::isInstance)
                .map(EventSpec.Between.class::cast)
                .toList();
    }

    /** Gives the expression that a name stands for, if the probes show only one under it. Any other text stays. */
    String expand(String name) {
        List<String> expressions = events.stream()
                .map(event -> event instanceof EventSpec.Between between ? between.start() : event)
                .flatMap(event -> event instanceof EventSpec.Probe probe ? probe.arguments().stream() : Stream.empty())
                .filter(argument -> argument.name().equals(name))
                .map(EventSpec.Probe.Argument::expression)
                .distinct()
                .toList();
        return expressions.size() == 1 && !mayHaveSyscalls() ? expressions.getFirst() : name;
    }

    /** Whether any syscall is named, or else nothing is. */
    public boolean mayHaveSyscalls() {
        return events.isEmpty() || events.stream().anyMatch(EventSpec.Syscalls.class::isInstance);
    }

    /** What the builder has been told so far. */
    static final class Draft {
        List<EventSpec> events = List.of();
        List<EventSpec.Probe> inside = List.of();
        Duration minDuration = Duration.ZERO;
        Duration syscallPeriod = Duration.ZERO;
        boolean failuresOnly;
        List<String> errors = List.of();
        List<Path> paths = List.of();

        Selection finish() {
            return new Selection(events, inside, minDuration, syscallPeriod, failuresOnly, errors, paths);
        }
    }
}
