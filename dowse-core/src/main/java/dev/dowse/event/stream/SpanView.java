package dev.dowse.event.stream;

import dev.dowse.event.Category;
import dev.dowse.event.SourceLine;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One of the frequent events, read in place. It is only valid while the sink that was given it runs. */
public interface SpanView {
    enum Kind {
        SYSCALL(Category.SYSCALL),
        CALL(Category.CALL),
        PROBE(Category.PROBE),
        RETURN(Category.RETURN);

        /** The kind's category, whose label is also what JSON calls the span. */
        public final Category category;

        Kind(Category category) {
            this.category = category;
        }
    }

    /** Which part of a call's braces an event stands for, where calls are nested. */
    enum Part {
        WHOLE,
        OPENING,
        CLOSING,
        /** No brace: the call is pending, and has been opened already. */
        NONE
    }

    /** The duration of a span whose start was not seen. */
    long UNKNOWN = -1;

    Kind kind();

    /** When the event happened; for a syscall or a call, when it started. */
    long timeNanos();

    /** When the span ended; if it has not, when it was last seen to be open. */
    default long endNanos() {
        return timeNanos() + Math.max(0, durationNanos());
    }

    int pid();

    int tid();

    Label comm();

    int cpu();

    Label name();

    /** The path of the program or library; null for a syscall. */
    @Nullable
    Label object();

    default Optional<SourceLine> line() {
        return Optional.empty();
    }

    /** The span's stack; null unless stacks are taken. */
    @Nullable
    Stack stack();

    /** The span's context, which is immutable; null unless a context was asked for. */
    default Value.@Nullable Struct context() {
        return null;
    }

    /** What the span's thread was running in, as in {@link dev.dowse.event.Origin#workload}. */
    default @Nullable Workload workload() {
        return null;
    }

    /** The id of the goroutine in which the span began; zero if it is of none. */
    default long goroutine() {
        return 0;
    }

    /** Whether the span's name is one that the user has given to a probe. */
    default boolean isNamed() {
        return false;
    }

    /** How many calls are open around the span; negative unless calls are nested. */
    default int depth() {
        return -1;
    }

    /** The goroutine in which the span's depth is counted; zero if that is its thread. */
    default long fiber() {
        return 0;
    }

    default Part part() {
        return Part.WHOLE;
    }

    /** Changes the span's depth and part, and returns it. */
    SpanView placed(int depth, Part part);

    /** A call's opening brace, as a copy that stays valid. */
    SpanView opening();

    /** Makes the span stand alone, because the event that announced it as pending was not shown. */
    void forgetPending();

    /** The number of bytes that the span is read from. */
    int size();

    /** An object that all spans of this kind, name and file share, so that it can key a cache. */
    default Object subject() {
        return name();
    }

    /** Whether the span has arguments. Only a return can be without them. */
    default boolean hasArguments() {
        return true;
    }

    /** Whether the span has a result; false for a function that returns nothing. */
    default boolean hasResult() {
        return true;
    }

    /** An estimate of how much of the duration is the probes' own cost. */
    default long overheadNanos() {
        return 0;
    }

    /** Gives each argument as a field. */
    void arguments(ValueSink sink);

    /** Whether the span is still open, and will come again when it ends. */
    boolean isPending();

    /** Whether the span came before, as pending. */
    boolean wasPending();

    /** Why the span has no end, or null if it has one. */
    @Nullable
    String unfinished();

    /** How a syscall failed, or null. */
    @Nullable
    Failure failure();

    /** Gives the result to a sink. Call it only for a span that returned and did not fail. */
    void result(ValueSink sink);

    long durationNanos();

    /** An errno by name, with what it means. */
    record Failure(Label name, Label meaning) {}
}
