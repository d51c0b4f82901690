package dev.dowse.event;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;

/**
 * Every thread's stack at one moment, the end of the trace.
 *
 * @param threads in the order of their processes and ids
 * @param goroutines those of Go programs that were on no thread
 */
public record ThreadDump(long timeNanos, List<Deadlock> deadlocks, List<Entry> threads, List<Goroutine> goroutines)
        implements Event.Report {
    public ThreadDump {
        deadlocks = List.copyOf(deadlocks);
        threads = List.copyOf(threads);
        goroutines = List.copyOf(goroutines);
    }

    /**
     * One thread.
     *
     * @param cause {@link Wait#NONE} if the thread was running
     * @param kind what the wait is for where its syscall does not say, such as {@code mutex}
     * @param awaited the name of a lock; otherwise the file, the socket or the address
     * @param owner the thread that holds the lock, or that is being joined; for a file's lock, the process
     * @param waitedNanos how long the wait has lasted at least
     */
    public record Entry(
            Origin origin,
            Wait cause,
            Optional<String> kind,
            Optional<String> awaited,
            OptionalInt owner,
            OptionalLong waitedNanos) {
        public Stack stack() {
            return origin.stack().orElseThrow();
        }

        private Finding finding() {
            Fields fields = new Fields()
                    .with("state", new Value.Symbol(cause.state().label()))
                    .with("syscall", cause.syscall())
                    .with("wait", kind)
                    .with("awaited", awaited)
                    .with("duration_ns", waitedNanos);
            owner.ifPresent(tid -> fields.with("owner", tid));
            return Finding.of("thread", fields).by(origin);
        }
    }

    /** Threads of which each waits for the next, and the last for the first. */
    public record Deadlock(List<Entry> cycle) {
        public Deadlock {
            cycle = List.copyOf(cycle);
        }

        public List<Integer> tids() {
            return cycle.stream().map(thread -> thread.origin().tid()).toList();
        }

        /** What each of the threads waits for. */
        public List<String> locks() {
            return cycle.stream().map(thread -> thread.awaited().orElse("")).toList();
        }

        private Finding finding() {
            return Finding.of(
                    "deadlock",
                    new Fields()
                            .with(
                                    "tids",
                                    new Value.Array(tids().stream()
                                            .<Value>map(Value.Signed::new)
                                            .toList()))
                            .with(
                                    "locks",
                                    new Value.Array(locks().stream()
                                            .<Value>map(Value.Text::new)
                                            .toList())));
        }
    }

    /**
     * A goroutine that is parked, or waits for a thread.
     *
     * @param kind what it is parked for, such as {@code channel}
     */
    public record Goroutine(int pid, long id, Activity state, Optional<String> kind, Stack stack) {
        private Finding finding() {
            Fields fields = new Fields()
                    .with("pid", pid)
                    .with("goroutine", id)
                    .with("state", new Value.Symbol(state.label()))
                    .with("wait", kind);
            return Finding.of("goroutine", fields).with("stack", stack);
        }
    }

    @Override
    public List<Finding> findings() {
        return Stream.of(
                        deadlocks.stream().map(Deadlock::finding),
                        threads.stream().map(Entry::finding),
                        goroutines.stream().map(Goroutine::finding))
                .flatMap(some -> some)
                .toList();
    }

    @Override
    public FlameGraph flameGraph() {
        Stream<FlameGraph.Tower> ofThreads = threads.stream()
                .map(thread -> tower(
                        thread.origin().comm(),
                        thread.stack(),
                        thread.cause().state(),
                        thread.kind().or(thread.cause()::syscall)));
        Stream<FlameGraph.Tower> ofGoroutines =
                goroutines.stream().map(each -> tower("goroutines", each.stack(), each.state(), each.kind()));
        return new FlameGraph(
                "threads",
                FlameGraph.Unit.COUNT,
                Stream.concat(ofThreads, ofGoroutines).toList());
    }

    private static FlameGraph.Tower tower(String base, Stack stack, Activity state, Optional<String> cause) {
        String top = "[" + state.label() + cause.map(word -> ": " + word).orElse("") + "]";
        return new FlameGraph.Tower(base, stack, List.of(top), 1);
    }
}
