package dev.dowse.output.ctf;

import dev.dowse.decode.syscall.Errors;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A span as a decoder would give it. A negative {@code end} makes it unfinished. */
record MadeSpan(
        Kind kind,
        String text,
        int tid,
        long timeNanos,
        long end,
        Value.Struct args,
        @Nullable Stack stack) implements SpanView {
    static MadeSpan syscall(String name, int tid, long start, long end, Map<String, Value> args) {
        return new MadeSpan(Kind.SYSCALL, name, tid, start, end, new Value.Struct(new TreeMap<>(args)), null);
    }

    MadeSpan with(Stack calls) {
        return new MadeSpan(kind, text, tid, timeNanos, end, args, calls);
    }

    @Override
    public int pid() {
        return tid / 10 * 10;
    }

    @Override
    public Label comm() {
        return new Label("thread " + tid);
    }

    @Override
    public int cpu() {
        return tid % 2;
    }

    @Override
    public Label name() {
        return new Label(text);
    }

    @Override
    public @Nullable Label object() {
        return kind == Kind.SYSCALL ? null : new Label("/lib/libx.so.1");
    }

    @Override
    public void arguments(ValueSink sink) {
        args.fields().forEach((name, value) -> {
            sink.field(new Label(name));
            ValueBuilder.replay(value, sink);
        });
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
        return end < 0 ? "tracing stopped" : null;
    }

    @Override
    public @Nullable Failure failure() {
        return text.equals("access") ? Errors.of(2) : null;
    }

    @Override
    public void result(ValueSink sink) {
        sink.signed(tid);
    }

    @Override
    public long durationNanos() {
        return end < 0 || kind == Kind.PROBE || kind == Kind.RETURN ? UNKNOWN : end - timeNanos;
    }

    @Override
    public SpanView placed(int depth, Part part) {
        throw new UnsupportedOperationException();
    }

    @Override
    public SpanView opening() {
        throw new UnsupportedOperationException();
    }

    @Override
    public void forgetPending() {}

    @Override
    public int size() {
        return 0;
    }
}
