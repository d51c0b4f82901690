package dev.dowse.event;

import java.util.OptionalLong;

/** How a call or a syscall ended. There is no duration if its start was not seen. */
public sealed interface Outcome {
    record Returned(Value result, OptionalLong durationNanos) implements Outcome {}

    /** A syscall failed with an error such as {@code ENOENT}. */
    record Failed(String errno, OptionalLong durationNanos) implements Outcome {}

    /** No end was seen. */
    record Unfinished(String reason) implements Outcome {}
}
