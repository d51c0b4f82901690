package dev.dowse.request;

import dev.dowse.wording.Setting;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * Which of the target's syscalls, probes, faults and requests a trace takes.
 *
 * @param inside the calls during which events are kept; empty to keep them at any time
 * @param insideRequests the same for requests; at most one of the two has any
 * @param syscallPeriod zero unless syscalls are sampled
 */
public record Selection(
        List<EventSpec> events,
        List<EventSpec.Probe> inside,
        List<EventSpec.Requests> insideRequests,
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

    /** The events that name requests. */
    public List<EventSpec.Requests> requests() {
        return only(EventSpec.Requests.class, events);
    }

    /** Whether requests are named, and no other event. */
    public boolean isOfRequestsAlone() {
        return !events.isEmpty() && requests().size() == events.size();
    }

    /** Whether the target's files are read for probes: for those that are named, or for TLS. */
    public boolean readsFiles() {
        return hasProbes() || !requests().isEmpty() || !insideRequests.isEmpty();
    }

    /** Whether only what happens during some calls or requests is kept. */
    public boolean staysInside() {
        return !inside.isEmpty() || !insideRequests.isEmpty();
    }

    private static <T extends EventSpec> List<T> only(Class<T> kind, List<EventSpec> some) {
        return some.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    /** The events that last from one probe to another. */
    public List<EventSpec.Between> betweens() {
        return only(EventSpec.Between.class, events);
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
        List<EventSpec> inside = List.of();
        Duration minDuration = Duration.ZERO;
        Duration syscallPeriod = Duration.ZERO;
        boolean failuresOnly;
        List<String> errors = List.of();
        List<Path> paths = List.of();

        Selection finish() {
            List<EventSpec.Probe> calls = only(EventSpec.Probe.class, inside);
            List<EventSpec.Requests> requests = only(EventSpec.Requests.class, inside);
            if (!calls.isEmpty() && !requests.isEmpty()) {
                throw new RequestException(
                        Setting.INSIDE + " takes functions or requests, and not both; drop one kind");
            }
            return new Selection(events, calls, requests, minDuration, syscallPeriod, failuresOnly, errors, paths);
        }
    }
}
