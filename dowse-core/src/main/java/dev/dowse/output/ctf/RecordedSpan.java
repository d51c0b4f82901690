package dev.dowse.output.ctf;

import static java.util.Objects.requireNonNull;

import dev.dowse.decode.syscall.Errors;
import dev.dowse.event.SourceLine;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueSink;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A span of a recording: one stored event, or an entry with its exit. It is reused for the next. */
public final class RecordedSpan implements SpanView {
    private final StoredEvent entry;
    private @Nullable StoredEvent exit;
    private @Nullable Stack stack;
    private @Nullable Failure failure;
    private Kind kind = Kind.SYSCALL;
    private boolean isPending;
    private boolean wasPending;
    private int depth;
    private Part part = Part.WHOLE;

    RecordedSpan(StoredEvent entry) {
        this.entry = entry;
    }

    /** Sets the span up, once its entry has been read. */
    void point(@Nullable StoredEvent ending, @Nullable Stack calls) throws Damage {
        kind = requireNonNull(entry.kind().span);
        isPending = entry.kind().isPending();
        wasPending = entry.isContinued;
        depth = entry.depth;
        part = entry.part;
        stack = calls;
        exit = ending;
        failure = null;
        Damage.unless(kind != Kind.RETURN || entry.type.fields.length > 0, "a return has no result");
        if (ending != null) {
            Form.Member[] fields = ending.type.fields;
            Damage.unless(fields.length > 0 && ending.timeNanos() >= timeNanos(), "an exit does not fit its entry");
            if (fields.length > 1 && fields[1].name().text().equals("errno")) {
                failure = Errors.ofResult(ending.firstNumber()).orElseThrow(() -> StoredFields.wrong("ret"));
            }
        }
    }

    @Override
    public Object subject() {
        return entry.type.subject;
    }

    @Override
    public RecordedSpan placed(int newDepth, Part newPart) {
        depth = newDepth;
        part = newPart;
        return this;
    }

    @Override
    public void forgetPending() {
        wasPending = false;
    }

    @Override
    public RecordedSpan opening() {
        RecordedSpan copy = new RecordedSpan(entry.copy());
        copy.kind = kind;
        return copy.placed(depth, Part.OPENING);
    }

    @Override
    public int size() {
        return entry.size();
    }

    @Override
    public Kind kind() {
        return kind;
    }

    @Override
    public long timeNanos() {
        return entry.timeNanos();
    }

    @Override
    public long endNanos() {
        return exit != null ? exit.timeNanos() : isPending ? entry.timestamp : timeNanos() + entry.openNanos;
    }

    @Override
    public int pid() {
        return entry.pid();
    }

    @Override
    public int tid() {
        return entry.tid();
    }

    @Override
    public Label comm() {
        return entry.comm();
    }

    @Override
    public int cpu() {
        return entry.cpu();
    }

    @Override
    public Label name() {
        return entry.type.subject.name();
    }

    @Override
    public @Nullable Label object() {
        return entry.type.subject.object();
    }

    @Override
    public Optional<SourceLine> line() {
        return entry.type.subject.line();
    }

    @Override
    public @Nullable Stack stack() {
        return stack;
    }

    @Override
    public Value.@Nullable Struct context() {
        return (exit == null ? entry : exit).context();
    }

    @Override
    public int depth() {
        return depth;
    }

    @Override
    public Part part() {
        return part;
    }

    @Override
    public long goroutine() {
        return entry.goroutine;
    }

    @Override
    public long fiber() {
        return entry.fiber;
    }

    @Override
    public boolean hasArguments() {
        return kind != Kind.RETURN || entry.type.fields.length > 1;
    }

    @Override
    public boolean hasResult() {
        Form.Member[] fields = entry.type.fields;
        return kind == Kind.RETURN
                ? fields[fields.length - 1].form() != Form.Simple.NOTHING
                : exit == null || exit.type.fields[0].form() != Form.Simple.NOTHING;
    }

    @Override
    public long overheadNanos() {
        return exit == null ? 0 : exit.overheadNanos;
    }

    @Override
    public void arguments(ValueSink sink) {
        entry.fields(entry.type.fields.length - (kind == Kind.RETURN ? 1 : 0), sink);
    }

    @Override
    public boolean isPending() {
        return isPending;
    }

    @Override
    public boolean wasPending() {
        return wasPending;
    }

    @Override
    public @Nullable String unfinished() {
        return entry.unfinished;
    }

    @Override
    public @Nullable Failure failure() {
        return failure;
    }

    @Override
    public void result(ValueSink sink) {
        if (exit != null) {
            exit.firstField(sink);
        } else if (kind == Kind.RETURN) {
            entry.lastField(sink);
        } else {
            sink.nothing();
        }
    }

    @Override
    public long durationNanos() {
        return exit == null || exit.isUntimed ? UNKNOWN : exit.timeNanos() - timeNanos();
    }
}
