package dev.dowse.stream;

import org.jspecify.annotations.Nullable;

/** One of the frequent events, read in place. It is only valid while the sink that was given it runs. */
public interface SpanView {
    enum Kind {
        SYSCALL,
        CALL,
        PROBE,
        RETURN
    }

    /** The duration of a span whose start was not seen. */
    long UNKNOWN = -1;

    Kind kind();

    /** The start, for a syscall or a call. */
    long timeNanos();

    int pid();

    int tid();

    Label comm();

    int cpu();

    Label name();

    /** The path of the program or library; null for a syscall. */
    @Nullable
    Label object();

    /** Gives each argument as a field. */
    void arguments(ValueSink sink);

    /** Whether it is still open, and will come again when it ends. */
    boolean isPending();

    /** Whether it came before, as pending. */
    boolean wasPending();

    /** Why it has no end, or null if it has one. */
    @Nullable
    String unfinished();

    /** How a syscall failed, or null. */
    @Nullable
    Failure failure();

    /** Only for a span that returned and did not fail. */
    void result(ValueSink sink);

    long durationNanos();

    /** An errno by name, with what it means. */
    record Failure(Label name, Label meaning) {}
}
