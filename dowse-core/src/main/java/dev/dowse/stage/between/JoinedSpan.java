package dev.dowse.stage.between;

import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import org.jspecify.annotations.Nullable;

/** A span from one probe's hit to another's. It has the first one's values and stack, and stays valid. */
final class JoinedSpan implements SpanView {
    private final Origin origin;
    private final Label comm;
    private final @Nullable Label object;
    private final Value.Struct arguments;
    private final int size;
    private Label name;
    private int depth;
    private long endNanos;
    private @Nullable String unfinished;

    JoinedSpan(SpanView start, Value.Struct arguments) {
        this.origin = new Origin(start.timeNanos(), start.pid(), start.tid(), "", start.cpu())
                .withStack(start.stack())
                .withContext(start.context())
                .withWorkload(start.workload())
                .withGoroutine(start.goroutine());
        this.comm = start.comm();
        this.object = start.object();
        this.name = start.name();
        this.arguments = arguments;
        this.size = start.size();
        this.depth = start.depth();
    }

    /** Ends the span. {@code reason} says why its second probe was not hit, if it was not. */
    JoinedSpan end(Label wholeName, long nanos, @Nullable String reason) {
        name = wholeName;
        endNanos = Math.max(nanos, timeNanos());
        unfinished = reason;
        return this;
    }

    @Override
    public Kind kind() {
        return Kind.CALL;
    }

    @Override
    public long timeNanos() {
        return origin.timeNanos();
    }

    @Override
    public long endNanos() {
        return endNanos;
    }

    @Override
    public long durationNanos() {
        return unfinished == null ? endNanos - timeNanos() : UNKNOWN;
    }

    @Override
    public int pid() {
        return origin.pid();
    }

    @Override
    public int tid() {
        return origin.tid();
    }

    @Override
    public Label comm() {
        return comm;
    }

    @Override
    public int cpu() {
        return origin.cpu();
    }

    @Override
    public Label name() {
        return name;
    }

    @Override
    public @Nullable Label object() {
        return object;
    }

    @Override
    public @Nullable Stack stack() {
        return origin.stack().orElse(null);
    }

    @Override
    public Value.@Nullable Struct context() {
        return origin.context().orElse(null);
    }

    @Override
    public @Nullable Workload workload() {
        return origin.workload().orElse(null);
    }

    @Override
    public long goroutine() {
        return origin.goroutine().orElse(0);
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public SpanView opening() {
        return this;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public boolean hasResult() {
        return false;
    }

    @Override
    public boolean isPending() {
        return false;
    }

    @Override
    public boolean wasPending() {
        return false;
    }

    @Override
    public @Nullable String unfinished() {
        return unfinished;
    }

    @Override
    public @Nullable Failure failure() {
        return null;
    }

    @Override
    public SpanView placed(int level, Part part) {
        depth = level;
        return this;
    }

    @Override
    public void forgetPending() {}

    @Override
    public void arguments(ValueSink sink) {
        arguments.fields().forEach((field, value) -> {
            sink.field(new Label(field));
            ValueBuilder.replay(value, sink);
        });
    }

    @Override
    public void result(ValueSink sink) {
        sink.nothing();
    }
}
