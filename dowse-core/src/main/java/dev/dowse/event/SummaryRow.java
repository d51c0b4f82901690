package dev.dowse.event;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/**
 * How often one syscall, probe or kind of fault was seen, and how long it took.
 *
 * @param object the program or library, for a probe
 * @param requests present for a row of requests, whose name is their route or statement
 * @param owner present if the summary is by process or thread
 * @param group the values that the summary is divided by; none of them for the events that came after too many others
 * @param workload present if a live summary is divided by unit, container and pod: that of the latest event
 * @param caller present if stacks were taken
 * @param errors how often each error came, the commonest first
 * @param times empty if none of the events was seen from start to end
 * @param sum of the value that the summary adds up; empty if none of the events had it
 */
public record SummaryRow(
        String name,
        Optional<String> object,
        Optional<Requests> requests,
        Optional<Owner> owner,
        Optional<Value.Struct> group,
        Optional<Workload> workload,
        Optional<Caller> caller,
        long count,
        SequencedMap<String, Long> errors,
        Optional<Times> times,
        OptionalLong sum) {
    public SummaryRow {
        errors = Collections.unmodifiableSequencedMap(new LinkedHashMap<>(errors));
    }

    /** The name, which for requests also says their protocol, unless that is HTTP, and whether they were made. */
    public String label() {
        return requests.map(some -> (some.protocol.equals("http") ? "" : some.protocol + " ")
                        + name
                        + (some.role == Event.Request.Role.CLIENT ? " (client)" : ""))
                .orElse(name);
    }

    public long errorCount() {
        return errors.values().stream().mapToLong(Long::longValue).sum();
    }

    /** Which requests a row counts. */
    public record Requests(String protocol, Event.Request.Role role) {}

    /** A thread's name, and a stack whose frames are {@linkplain Frame#generalised generalised}. */
    public record Caller(String comm, Stack stack) {}

    /** A process, or a thread, with the name that it had last. */
    public record Owner(int id, boolean isThread, String comm) {}

    /**
     * The durations of a row's events, in nanoseconds. The percentiles are within 12.5%.
     *
     * @param overhead an estimate of how much of the total is the probes' own cost
     * @param histogram by powers of two, from the shortest duration to the longest
     */
    public record Times(
            long total, long min, long mean, long p50, long p99, long max, long overhead, List<Bucket> histogram) {
        public Times {
            histogram = List.copyOf(histogram);
        }
    }

    /** How many durations were at least {@code fromNanos}, and under {@code toNanos}. */
    public record Bucket(long fromNanos, long toNanos, long count) {}
}
