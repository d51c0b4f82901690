package dev.dowse.event;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * Something that a trace saw. A thread's events come in the order in which they ended.
 *
 * <p>Later releases add kinds of events, so give a switch over them a default.
 */
public sealed interface Event {
    /** What happened in one thread at one time: all but losses, notices, summaries, profiles and reports. */
    sealed interface InThread extends Event {
        Origin origin();
    }

    /** A syscall or a probe's event, whose arguments differ from one place to the next. */
    sealed interface Span extends InThread {
        String name();

        Value.Struct args();
    }

    /**
     * An event of a thread that is not a span. Every output but text writes it from this description, so one's own
     * output can too.
     */
    sealed interface Described extends InThread {
        EventType type();

        Category category();

        /** A few words that name the event on a timeline. */
        String title();

        /** What the event has beside its origin and the cause of a wait, under the names that JSON gives. */
        Value.Struct fields();

        /** How many events this one counts as in {@link Totals#delivered}. */
        default long count() {
            return 1;
        }

        /** When the event ended, on the clock of {@link Origin#timeNanos}. */
        default long endNanos() {
            return origin().timeNanos();
        }

        /** Whether the event adds up time from all over the trace, and so has no place of its own on a timeline. */
        default boolean isSum() {
            return false;
        }
    }

    /** A fork, an exec, an exit or a signal. These come with every trace, and are not counted as delivered. */
    sealed interface Lifecycle extends Described {
        @Override
        default long count() {
            return 0;
        }
    }

    /** A part of a thread's time, on the CPU or off it. A profile is the sum of these. */
    sealed interface Time extends Described {}

    /** Time off the CPU. */
    sealed interface Waiting extends Time {
        Wait cause();

        long durationNanos();

        long runnableNanos();
    }

    /** A system call, from entry to exit. */
    record Syscall(Origin origin, String name, Value.Struct args, Outcome outcome) implements Span {}

    /** A function call, from entry to return. {@code object} is the path of the program or library. */
    record Call(Origin origin, String object, String name, Value.Struct args, Outcome outcome) implements Span {}

    /** A syscall, or with an {@code object} a call, that is still open. Its own event follows when it ends. */
    record Pending(Origin origin, Optional<String> object, String name, Value.Struct args) implements Span {}

    /** A probed place was reached. */
    record Probe(Origin origin, String object, String name, Optional<SourceLine> line, Value.Struct args)
            implements Span {}

    /** A probed function returned. */
    record Return(Origin origin, String object, String name, Value.Struct args, Value result) implements Span {}

    /** A page fault: the address that was touched, and the instruction that touched it or made the syscall that did. */
    record Fault(Origin origin, boolean major, boolean inKernel, Location address, Location instruction)
            implements Described {
        @Override
        public EventType type() {
            return EventType.FAULT;
        }

        @Override
        public Category category() {
            return Category.FAULT;
        }

        @Override
        public String title() {
            return major ? "fault:major" : "fault:minor";
        }

        @Override
        public Value.Struct fields() {
            return new Fields()
                    .with("name", new Value.Symbol(major ? "major" : "minor"))
                    .with("in_kernel", inKernel)
                    .with("address", new Value.Pointer(address.address()))
                    .with("mapping", address.mapping())
                    .with("offset", address.offset())
                    .with("ip", new Value.Pointer(instruction.address()))
                    .with("object", instruction.mapping())
                    .with("object_offset", instruction.offset())
                    .with("function", instruction.function())
                    .struct();
        }
    }

    /**
     * A thread was off the CPU. The part of it before the trace, or after, is left out.
     *
     * @param runnableNanos the last part of the duration, in which it only lacked a CPU
     */
    record OffCpu(Origin origin, Wait cause, long durationNanos, long runnableNanos) implements Waiting {
        @Override
        public EventType type() {
            return EventType.OFF_CPU;
        }

        @Override
        public Category category() {
            return Category.of(cause.state());
        }

        @Override
        public String title() {
            return cause.state().label();
        }

        @Override
        public Value.Struct fields() {
            return new Fields()
                    .with("duration_ns", durationNanos)
                    .with("runnable_ns", runnableNanos)
                    .struct();
        }

        @Override
        public long endNanos() {
            return origin.timeNanos() + durationNanos;
        }
    }

    /** The sum of similar waits that were too short to be events of their own. Its time is that of the last. */
    record ShortWaits(Origin origin, Wait cause, long count, long durationNanos, long runnableNanos)
            implements Waiting {
        @Override
        public EventType type() {
            return EventType.SHORT_WAITS;
        }

        @Override
        public Category category() {
            return Category.of(cause.state());
        }

        @Override
        public String title() {
            return "short waits";
        }

        @Override
        public Value.Struct fields() {
            return new Fields()
                    .with("count", count)
                    .with("duration_ns", durationNanos)
                    .with("runnable_ns", runnableNanos)
                    .struct();
        }

        @Override
        public boolean isSum() {
            return true;
        }
    }

    /** A thread was running. The sample stands for {@code cpuNanos} of its time. */
    record Sample(Origin origin, long cpuNanos) implements Time {
        @Override
        public EventType type() {
            return EventType.SAMPLE;
        }

        @Override
        public Category category() {
            return Category.RUNNING;
        }

        @Override
        public String title() {
            return "sample";
        }

        @Override
        public Value.Struct fields() {
            return new Fields().with("cpu_ns", cpuNanos).struct();
        }
    }

    /**
     * A thread's time on the CPU that no sample stands for. It comes last: as the thread ends or calls exec, or tracing
     * stops.
     */
    record Unsampled(Origin origin, long cpuNanos) implements Time {
        @Override
        public EventType type() {
            return EventType.UNSAMPLED;
        }

        @Override
        public Category category() {
            return Category.RUNNING;
        }

        @Override
        public String title() {
            return "running, not sampled";
        }

        @Override
        public Value.Struct fields() {
            return new Fields().with("cpu_ns", cpuNanos).struct();
        }

        @Override
        public long count() {
            return 0;
        }

        @Override
        public boolean isSum() {
            return true;
        }
    }

    /**
     * An event loop stayed away from its poll. The origin has the stack that took longest.
     *
     * @param isOver false if the loop had not come back when its thread or the trace ended
     * @param time where the thread's time went meanwhile
     */
    record Stall(Origin origin, long durationNanos, boolean isOver, ThreadProfile time) implements Described {
        @Override
        public EventType type() {
            return EventType.STALL;
        }

        @Override
        public Category category() {
            return Category.CALL;
        }

        @Override
        public String title() {
            return "stall";
        }

        @Override
        public Value.Struct fields() {
            return new Fields()
                    .with("duration_ns", durationNanos)
                    .with(
                            "unfinished",
                            Optional.of("the loop has not come back").filter(_ -> !isOver))
                    .struct();
        }

        @Override
        public long endNanos() {
            return origin.timeNanos() + durationNanos;
        }
    }

    /**
     * A request of HTTP, Postgres, MySQL, Redis or DNS, from its first byte to the last of its response. Its origin is
     * whoever read or wrote the request.
     *
     * @param id tells it from the other requests of its trace
     * @param parent the id of the served request for which it was made
     * @param protocol {@code http}, {@code postgres}, {@code mysql}, {@code redis} or {@code dns}
     * @param name such as {@code GET /cart}, {@code SET}, or a statement with {@code ?} for its literals
     * @param status a number for HTTP and for MySQL's errors; otherwise a word such as {@code OK} or {@code NXDOMAIN}
     * @param elapsedNanos its duration; if it is unfinished, for how long it was seen to be open
     * @param unfinished why its response was not seen to end
     * @param details what only some requests have, such as {@code grpc_status}, and any payloads
     * @param isFolded whether its parent follows in the same trace, and counts it among its children
     */
    record Request(
            Origin origin,
            long id,
            OptionalLong parent,
            String protocol,
            Role role,
            String name,
            Optional<Value> status,
            String peer,
            long elapsedNanos,
            Optional<String> unfinished,
            Value.Struct details,
            List<Children> children,
            boolean isFolded)
            implements Described {
        public Request {
            children = List.copyOf(children);
        }

        /** Whether the target has served a request or made it. */
        public enum Role {
            SERVER,
            CLIENT;

            public String label() {
                return this == SERVER ? "server" : "client";
            }
        }

        /** The requests of one {@linkplain #route route} that were made for another; with stacks, from one line. */
        public record Children(String protocol, String name, long count, long totalNanos, Optional<String> caller) {}

        /** The duration; empty if the request is unfinished. */
        public OptionalLong durationNanos() {
            return unfinished.isEmpty() ? OptionalLong.of(elapsedNanos) : OptionalLong.empty();
        }

        /** The name with the ids of a path folded, as in {@code GET /orders/{id}}, or the lists of a statement. */
        public String route() {
            return protocol.equals("http") ? Routes.ofPath(name) : Routes.ofStatement(name);
        }

        /** How the request has failed: by a status such as {@code 404} or {@code WRONGTYPE}, or as {@code unfinished}. */
        public Optional<String> error() {
            return RequestValues.error(this);
        }

        /** The distributed trace that the request is part of, if it or its parent has a {@code traceparent} header. */
        public Optional<TraceContext> trace() {
            return TraceContext.in(details);
        }

        /** A value by the name that a filter has for it, such as {@code path}. */
        public Optional<Value> value(String key) {
            return RequestValues.named(key, this);
        }

        /** This request as one that stands alone. */
        public Request unfolded() {
            return !isFolded
                    ? this
                    : new Request(
                            origin,
                            id,
                            parent,
                            protocol,
                            role,
                            name,
                            status,
                            peer,
                            elapsedNanos,
                            unfinished,
                            details,
                            children,
                            false);
        }

        @Override
        public EventType type() {
            return EventType.REQUEST;
        }

        @Override
        public Category category() {
            return Category.REQUEST;
        }

        @Override
        public String title() {
            return name;
        }

        @Override
        public Value.Struct fields() {
            return RequestValues.fields(this);
        }

        @Override
        public long endNanos() {
            return origin.timeNanos() + elapsedNanos;
        }
    }

    /** Where the threads' time went. It comes once, at the end, with the threads that ran longest first. */
    record Profile(long startNanos, long endNanos, List<ThreadProfile> threads) implements Event {
        public Profile {
            threads = List.copyOf(threads);
        }
    }

    /**
     * What an analysis has found. Every output but text writes it from this description, so one's own output can too.
     */
    sealed interface Report extends Event permits ThreadDump, LockReport, LeakReport, Overview, Diff {
        /** The report's lines in JSON, the most important first. */
        List<Finding> findings();

        /** The report as a flame graph. */
        FlameGraph flameGraph();
    }

    /** A signal reached a thread. {@code info} holds what applies of its siginfo. */
    record Signal(Origin origin, String name, Value.Struct info) implements Lifecycle {
        @Override
        public EventType type() {
            return EventType.SIGNAL;
        }

        @Override
        public Category category() {
            return Category.SIGNAL;
        }

        @Override
        public String title() {
            return name;
        }

        @Override
        public Value.Struct fields() {
            return new Fields()
                    .with("name", new Value.Symbol(name))
                    .with("info", info)
                    .struct();
        }
    }

    /** A process made a new one. */
    record Fork(Origin origin, int child) implements Lifecycle {
        @Override
        public EventType type() {
            return EventType.FORK;
        }

        @Override
        public Category category() {
            return Category.PROCESS;
        }

        @Override
        public String title() {
            return "forked";
        }

        @Override
        public Value.Struct fields() {
            return new Fields().with("child", new Value.Signed(child)).struct();
        }
    }

    /** A process began to run another program. */
    record Exec(Origin origin, Value filename, Value argv) implements Lifecycle {
        @Override
        public EventType type() {
            return EventType.EXEC;
        }

        @Override
        public Category category() {
            return Category.PROCESS;
        }

        @Override
        public String title() {
            return "executing";
        }

        @Override
        public Value.Struct fields() {
            return new Fields().with("filename", filename).with("argv", argv).struct();
        }
    }

    /** A process ended, with an exit code or by a signal. */
    record Exit(Origin origin, OptionalInt code, Optional<String> signal, boolean coreDumped, long cpuNanos)
            implements Lifecycle {
        @Override
        public EventType type() {
            return EventType.EXIT;
        }

        @Override
        public Category category() {
            return Category.PROCESS;
        }

        @Override
        public String title() {
            return "exited";
        }

        @Override
        public Value.Struct fields() {
            Fields fields = code.isPresent()
                    ? new Fields().with("code", new Value.Signed(code.getAsInt()))
                    : new Fields().with("signal", signal).with("core_dumped", coreDumped);
            return fields.with("cpu_ns", cpuNanos).struct();
        }
    }

    /** Events are missing at this point. Without a count, it is not known how many, or whether any. */
    record Lost(String reason, OptionalLong count) implements Event {}

    /** Counts and times: of one interval, or if {@code whole} of the whole trace. The largest sum comes first, and then the longest total. */
    record Summary(long startNanos, long endNanos, boolean whole, List<SummaryRow> rows) implements Event {
        public Summary {
            rows = List.copyOf(rows);
        }

        /** The rows' stacks, weighted by their sums; empty if nothing has been added up. */
        public Optional<FlameGraph> sums() {
            Stack none = new Stack(List.of(), Optional.empty(), List.of());
            List<FlameGraph.Tower> towers = rows.stream()
                    .filter(row -> row.sum().orElse(0) > 0)
                    .map(row -> new FlameGraph.Tower(
                            row.caller().map(SummaryRow.Caller::comm).orElse(row.label()),
                            row.caller().map(SummaryRow.Caller::stack).orElse(none),
                            row.group().map(Value::toString).stream().toList(),
                            row.sum().orElseThrow()))
                    .toList();
            return towers.isEmpty()
                    ? Optional.empty()
                    : Optional.of(new FlameGraph("sum", FlameGraph.Unit.COUNT, towers));
        }
    }

    /** Something that the person who is tracing should know. */
    record Notice(String message) implements Event {}
}
