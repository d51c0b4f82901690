package dev.dowse.event;

import java.util.OptionalLong;

/** How a call or a syscall ended. There is no duration if its start was not seen. */
public sealed interface Outcome {
    /** The duration; empty unless both the start and the end were seen. */
    OptionalLong durationNanos();

    /** The call returned, or the syscall returned without an error. */
    record Returned(Value result, OptionalLong durationNanos) implements Outcome {
        @Override
        public String toString() {
            return result.toString();
        }
    }

    /** A syscall failed with an error such as {@code ENOENT}. */
    record Failed(String errno, OptionalLong durationNanos) implements Outcome {
        @Override
        public String toString() {
            return "-1 " + errno;
        }
    }

    /** No end was seen. */
    record Unfinished(String reason) implements Outcome {
        /** The reason of a call, a syscall or a request that nothing but the end of the trace has cut short. */
        public static final String TRACING_STOPPED = "tracing stopped";

        @Override
        public OptionalLong durationNanos() {
            return OptionalLong.empty();
        }

        @Override
        public String toString() {
            return "? <" + reason + ">";
        }
    }
}
