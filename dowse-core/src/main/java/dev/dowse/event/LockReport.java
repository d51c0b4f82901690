package dev.dowse.event;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The locks that threads had to wait for, the longest waited for first. */
public record LockReport(long startNanos, long endNanos, List<Lock> locks) implements Event.Report {
    public LockReport {
        locks = List.copyOf(locks);
    }

    /**
     * One lock, or the Java objects of one class that are mostly waited for at the same place.
     *
     * @param name a variable, a class, a file, {@code GIL}, or an address
     * @param kind {@code mutex}, {@code rwlock}, {@code monitor}, {@code lock}, {@code GIL} or {@code file lock}
     * @param addresses at how many addresses it was seen
     * @param count how often a thread blocked
     * @param waiters the heaviest first; their times add up to {@code totalNanos}, as do those of the holders
     * @param holders the heaviest first, and those that are not known last
     */
    public record Lock(
            String name,
            String kind,
            int pid,
            int addresses,
            long count,
            long totalNanos,
            long maxNanos,
            List<Waiters> waiters,
            List<Holder> holders) {
        public Lock {
            waiters = List.copyOf(waiters);
            holders = List.copyOf(holders);
        }

        private Stream<Finding> findings() {
            Fields fields = new Fields()
                    .with("name", Optional.of(name))
                    .with("type", new Value.Symbol(kind))
                    .with("pid", pid)
                    .with("addresses", addresses)
                    .with("count", count)
                    .with("total_ns", totalNanos)
                    .with("max_ns", maxNanos);
            Finding whole = Finding.of("lock", fields)
                    .with("waiter_stack", waiters.getFirst().stack())
                    .with("holder_stack", holders.getFirst().stack());
            return Stream.of(
                            Stream.of(whole),
                            holders.stream().map(holder -> holder.finding(name)),
                            waiters.stream().map(some -> some.finding(name)))
                    .flatMap(some -> some);
        }
    }

    /** The waits for a lock under the same functions. */
    public record Waiters(Stack stack, long count, long nanos) {
        private Finding finding(String lock) {
            Fields fields = new Fields()
                    .with("lock", Optional.of(lock))
                    .with("count", count)
                    .with("total_ns", nanos);
            return Finding.of("lock_waiter", fields).with("stack", stack);
        }
    }

    /** How a holder is known. */
    public enum Evidence {
        /** It released the lock to a waiter. */
        RELEASED,
        /** It was the last of the readers to leave. Other readers may have held the lock for part of the time. */
        LAST_READER,
        /** It was sampled in Python code, which only the GIL's holder runs, during a wait that timed out. */
        SAMPLED,
        /** It still held the lock as the trace ended. */
        STILL_HELD,
        /** A waiter had been woken, and had not run yet. The lock was free, or held by a thread that never waited. */
        HANDING_OVER,
        UNKNOWN;

        /** The name in lower case, as JSON has it. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }

        public boolean namesHolder() {
            return this != HANDING_OVER && this != UNKNOWN;
        }
    }

    /**
     * The threads that held a lock under the same functions while others waited.
     *
     * @param thread the last of them, as {@code comm/tid}
     * @param stack where they spent most of that time, or else where they released the lock. Without a holder it has
     *     no frames, and its cut says why.
     * @param activity what they did at that stack, such as {@code running} or {@code fsync(/var/db)}; empty if that is
     *     where they released the lock
     * @param nanos the waiters' time that they are to blame for
     */
    public record Holder(
            Evidence evidence, Optional<String> thread, Stack stack, Optional<String> activity, long nanos) {
        private Finding finding(String lock) {
            Fields fields = new Fields()
                    .with("lock", Optional.of(lock))
                    .with("evidence", new Value.Symbol(evidence.label()))
                    .with("thread", thread)
                    .with("activity", activity)
                    .with("total_ns", nanos);
            return Finding.of("lock_holder", fields).with("stack", stack);
        }
    }

    @Override
    public List<Finding> findings() {
        return locks.stream().flatMap(Lock::findings).toList();
    }

    /** The holders' stacks, weighted by the time that others waited for them. */
    @Override
    public FlameGraph flameGraph() {
        return new FlameGraph(
                "time waited",
                FlameGraph.Unit.NANOSECONDS,
                locks.stream()
                        .flatMap(lock -> lock.holders().stream()
                                .map(holder -> new FlameGraph.Tower(
                                        lock.name(),
                                        holder.stack(),
                                        holder.activity().map(what -> "[" + what + "]").stream()
                                                .toList(),
                                        holder.nanos())))
                        .toList());
    }
}
