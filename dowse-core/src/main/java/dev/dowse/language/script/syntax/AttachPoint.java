package dev.dowse.language.script.syntax;

import dev.dowse.request.EventSpec;

/** One probe of a clause's list. {@code name} is its kind in full, and then its parts. */
public sealed interface AttachPoint {
    int at();

    String name();

    /** Whether it fires in a thread that is traced, and not in the tracer. */
    default boolean hasThread() {
        return this instanceof Code || (this instanceof Timer timer && timer.isOnEachCpu());
    }

    /** A probe in user code or in the kernel. Its object and its place are as an event's. */
    record Code(int at, String name, EventSpec.Probe.Kind kind, String object, String where) implements AttachPoint {}

    record Timer(int at, String name, boolean isOnEachCpu, long periodNanos) implements AttachPoint {}

    /** BEGIN or END. */
    record Edge(int at, String name, boolean isEnd) implements AttachPoint {}
}
