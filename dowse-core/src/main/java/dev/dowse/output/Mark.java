package dev.dowse.output;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * What a timeline draws for an event that is not a span.
 *
 * @param nanos zero for a point in time
 * @param wokenBy present if the mark begins as another thread wakes this one
 */
public record Mark(
        Origin origin,
        Category category,
        String name,
        long startNanos,
        long nanos,
        Value.Struct details,
        Optional<Wait.Waker> wokenBy) {

    /** A wait has up to two: until it was woken, and from then until it ran. What is not of one thread has none. */
    public static List<Mark> of(Event event) {
        return switch (event) {
            case Event.OffCpu wait -> of(wait);
            case Event.ShortWaits waits ->
                point(
                        waits.origin(),
                        Category.of(waits.cause().state()),
                        "short waits",
                        details(waits.cause())
                                .with("count", new Value.Signed(waits.count()))
                                .with("total_ns", new Value.Signed(waits.durationNanos())));
            case Event.Sample sample -> point(sample.origin(), Category.RUNNING, "sample", new Details());
            case Event.Fault fault ->
                point(
                        fault.origin(),
                        Category.FAULT,
                        fault.major() ? "fault:major" : "fault:minor",
                        new Details()
                                .with(
                                        "address",
                                        new Value.Pointer(fault.address().address()))
                                .with("mapping", fault.address().mapping())
                                .with(
                                        "ip",
                                        new Value.Pointer(fault.instruction().address()))
                                .with("function", fault.instruction().function()));
            case Event.Signal signal ->
                point(signal.origin(), Category.SIGNAL, signal.name(), new Details().with("info", signal.info()));
            case Event.Fork fork ->
                point(
                        fork.origin(),
                        Category.PROCESS,
                        "forked",
                        new Details().with("child", new Value.Signed(fork.child())));
            case Event.Exec exec ->
                point(
                        exec.origin(),
                        Category.PROCESS,
                        "executing",
                        new Details().with("filename", exec.filename()).with("argv", exec.argv()));
            case Event.Exit exit -> point(exit.origin(), Category.PROCESS, "exited", details(exit));
            default -> List.of();
        };
    }

    private static List<Mark> of(Event.OffCpu wait) {
        Wait cause = wait.cause();
        Origin origin = wait.origin();
        Value.Struct details = details(cause).struct();
        long blocked = cause.state().isBlocked() ? wait.durationNanos() - wait.runnableNanos() : 0;
        List<Mark> marks = new ArrayList<>();
        if (blocked > 0) {
            String name = cause.state().label();
            marks.add(new Mark(origin, Category.BLOCKED, name, origin.timeNanos(), blocked, details, Optional.empty()));
        }
        long runnable = wait.durationNanos() - blocked;
        // The tracer's namespace has no thread for an interrupt, or for a waker outside it.
        Optional<Wait.Waker> waker = cause.waker().filter(some -> some.tid() != 0);
        if (runnable > 0 || waker.isPresent()) {
            marks.add(new Mark(
                    origin, Category.RUNNABLE, "runnable", origin.timeNanos() + blocked, runnable, details, waker));
        }
        return marks;
    }

    private static List<Mark> point(Origin origin, Category category, String name, Details details) {
        return List.of(new Mark(origin, category, name, origin.timeNanos(), 0, details.struct(), Optional.empty()));
    }

    private static Details details(Wait cause) {
        return new Details()
                .with("syscall", cause.syscall())
                .with("awaited", cause.awaited())
                .with("waker", cause.waker().map(Wait.Waker::label));
    }

    private static Details details(Event.Exit exit) {
        Details details = new Details().with("signal", exit.signal());
        exit.code().ifPresent(code -> details.with("code", new Value.Signed(code)));
        return exit.coreDumped() ? details.with("core_dumped", new Value.Truth(true)) : details;
    }

    private static final class Details {
        private final SequencedMap<String, Value> fields = new LinkedHashMap<>();

        Details with(String name, Value value) {
            fields.put(name, value);
            return this;
        }

        Details with(String name, Optional<String> text) {
            return text.map(some -> with(name, new Value.Text(some))).orElse(this);
        }

        Value.Struct struct() {
            return new Value.Struct(fields);
        }
    }

    public long endNanos() {
        return startNanos + nanos;
    }

    /** Gives each detail as a field, as {@link SpanView#arguments} does. */
    public void details(ValueSink sink) {
        details.fields().forEach((key, value) -> {
            sink.field(new Label(key));
            ValueBuilder.replay(value, sink);
        });
    }
}
