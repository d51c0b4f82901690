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
    /** What happened in one thread at one time: all but losses, notices, summaries and profiles. */
    sealed interface InThread extends Event {
        Origin origin();
    }

    /** A system call, from entry to exit. */
    record Syscall(Origin origin, String name, Value.Struct args, Outcome outcome) implements InThread {}

    /** A function call, from entry to return. {@code object} is the path of the program or library. */
    record Call(Origin origin, String object, String name, Value.Struct args, Outcome outcome) implements InThread {}

    /** A syscall, or with an {@code object} a call, that is still open. Its own event follows when it ends. */
    record Pending(Origin origin, Optional<String> object, String name, Value.Struct args) implements InThread {}

    /** A probed place was reached. */
    record Probe(Origin origin, String object, String name, Optional<SourceLine> line, Value.Struct args)
            implements InThread {}

    /** A probed function returned. */
    record Return(Origin origin, String object, String name, Value.Struct args, Value result) implements InThread {}

    /** A page fault: the address that was touched, and the instruction that touched it or made the syscall that did. */
    record Fault(Origin origin, boolean major, boolean inKernel, Location address, Location instruction)
            implements InThread {}

    /**
     * A thread was off the CPU. The part of it before the trace, or after, is left out.
     *
     * @param runnableNanos the last part of the duration, in which it only lacked a CPU
     */
    record OffCpu(Origin origin, Wait cause, long durationNanos, long runnableNanos) implements InThread {}

    /** The sum of some like waits that were too short to be events of their own. Its time is that of the last. */
    record ShortWaits(Origin origin, Wait cause, long count, long durationNanos, long runnableNanos)
            implements InThread {}

    /** A thread was running. The sample stands for {@code cpuNanos} of its time. */
    record Sample(Origin origin, long cpuNanos) implements InThread {}

    /** A thread's time on the CPU that no sample stands for. It comes last: as the thread ends or calls exec, or tracing stops. */
    record Unsampled(Origin origin, long cpuNanos) implements InThread {}

    /** Where the time went. It comes once, at the end, with the threads that ran longest first. */
    record Profile(long startNanos, long endNanos, List<ThreadProfile> threads) implements Event {
        public Profile {
            threads = List.copyOf(threads);
        }
    }

    /** A signal reached a thread. {@code info} holds what applies of its siginfo. */
    record Signal(Origin origin, String name, Value.Struct info) implements InThread {}

    /** A process made a new one. */
    record Fork(Origin origin, int child) implements InThread {}

    /** A process began to run another program. */
    record Exec(Origin origin, Value filename, Value argv) implements InThread {}

    /** A process ended, with an exit code or by a signal. */
    record Exit(Origin origin, OptionalInt code, Optional<String> signal, boolean coreDumped, long cpuNanos)
            implements InThread {}

    /** Events are missing at this point. Without a count, it is not known how many, or whether any. */
    record Lost(String reason, OptionalLong count) implements Event {}

    /** Counts and times: of one interval, or if {@code whole} of the whole trace. The longest total comes first. */
    record Summary(long startNanos, long endNanos, boolean whole, List<SummaryRow> rows) implements Event {
        public Summary {
            rows = List.copyOf(rows);
        }
    }

    /** Something that the person who is tracing should know. */
    record Notice(String message) implements Event {}
}
