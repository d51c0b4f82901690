package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.Outcome;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What all {@code struct span} records have in common, read in place. */
abstract class RecordView implements SpanView {
    ByteBuffer data = Chunks.NO_DATA;
    int at;
    int end;
    ThreadState thread = new ThreadState(0, new WholeNames());

    @Nullable
    Stack stack;

    Value.@Nullable Struct context;

    @Nullable
    Workload workload;

    int depth = -1;
    long fiber;
    Part part = Part.WHOLE;

    void pointAt(ByteBuffer data, int at, int length, ThreadState thread) {
        this.end = at + length;
        this.data = data;
        this.at = at;
        this.thread = thread;
    }

    @Override
    public final SpanView placed(int newDepth, Part newPart) {
        depth = newDepth;
        part = newPart;
        return this;
    }

    @Override
    public SpanView opening() {
        throw new IllegalStateException("only a call has braces");
    }

    @Override
    public final void forgetPending() {
        data.put(at + Abi.Span.FLAGS, (byte) (data.get(at + Abi.Span.FLAGS) & ~Abi.SPAN_ANNOUNCED));
    }

    @Override
    public final int size() {
        return end - at;
    }

    final int outcome() {
        return data.get(at + Abi.Span.OUTCOME);
    }

    final boolean has(int flags) {
        return (data.get(at + Abi.Span.FLAGS) & flags) != 0;
    }

    @Override
    public final long timeNanos() {
        boolean hasStart = kind() == Kind.SYSCALL || kind() == Kind.CALL;
        return data.getLong(at + (hasStart ? Abi.Span.START : Abi.Header.TIME));
    }

    @Override
    public final @Nullable Stack stack() {
        return stack;
    }

    @Override
    public final Value.@Nullable Struct context() {
        return context;
    }

    @Override
    public final @Nullable Workload workload() {
        return workload;
    }

    @Override
    public final long goroutine() {
        return data.getLong(at + Abi.Span.GOROUTINE_ID);
    }

    @Override
    public final int depth() {
        return depth;
    }

    @Override
    public final long fiber() {
        return fiber;
    }

    @Override
    public final long endNanos() {
        return data.getLong(at + Abi.Header.TIME);
    }

    @Override
    public final Part part() {
        return part;
    }

    @Override
    public final int pid() {
        return data.getInt(at + Abi.Header.PID);
    }

    @Override
    public final int tid() {
        return thread.tid;
    }

    @Override
    public final Label comm() {
        return thread.comm(data, at);
    }

    @Override
    public final int cpu() {
        return data.getChar(at + Abi.Header.CPU);
    }

    @Override
    public final boolean isPending() {
        return outcome() == Abi.OUTCOME_PENDING;
    }

    @Override
    public final boolean wasPending() {
        return has(Abi.SPAN_ANNOUNCED);
    }

    @Override
    public final @Nullable String unfinished() {
        return switch (outcome()) {
            case Abi.OUTCOME_NO_RETURN -> "does not return";
            case Abi.OUTCOME_THREAD_ENDED -> "the thread ended";
            case Abi.OUTCOME_EXECUTED -> "the process called exec";
            case Abi.OUTCOME_STOPPED -> Outcome.Unfinished.TRACING_STOPPED;
            case Abi.OUTCOME_ABANDONED -> "left without returning";
            case Abi.OUTCOME_TOO_DEEP -> "over 64 probed calls deep";
            case Abi.OUTCOME_INLINED -> "inlined";
            case Abi.OUTCOME_TRAPPED -> "denied by seccomp with SIGSYS";
            default -> null;
        };
    }

    @Override
    public final long durationNanos() {
        boolean timed = (kind() == Kind.SYSCALL || kind() == Kind.CALL) && outcome() == Abi.OUTCOME_RETURNED;
        return timed && !has(Abi.SPAN_EARLY | Abi.SPAN_UNSEEN)
                ? data.getLong(at + Abi.Header.TIME) - timeNanos()
                : UNKNOWN;
    }
}
