package dev.dowse.output;

import dev.dowse.event.Category;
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

    /**
     * The marks of an event. A wait has up to two: until it was woken, and from then until it ran. Time that was not
     * sampled has none.
     */
    public static List<Mark> of(Event.Described event) {
        if (event instanceof Event.OffCpu wait) {
            return ofWait(wait);
        }
        if (event instanceof Event.Unsampled) {
            return List.of();
        }
        SequencedMap<String, Value> details =
                event instanceof Event.Waiting waits ? details(waits.cause()) : new LinkedHashMap<>();
        details.putAll(event.fields().fields());
        // The title has the name.
        details.remove("name");
        long start = event.origin().timeNanos();
        return List.of(new Mark(
                event.origin(),
                event.category(),
                event.title(),
                start,
                event.endNanos() - start,
                new Value.Struct(details),
                Optional.empty()));
    }

    private static List<Mark> ofWait(Event.OffCpu wait) {
        Wait cause = wait.cause();
        Origin origin = wait.origin();
        Value.Struct details = new Value.Struct(details(cause));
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

    private static SequencedMap<String, Value> details(Wait cause) {
        SequencedMap<String, Value> details = new LinkedHashMap<>();
        cause.syscall().ifPresent(name -> details.put("syscall", new Value.Text(name)));
        cause.awaited().ifPresent(object -> details.put("awaited", new Value.Text(object)));
        cause.waker().ifPresent(waker -> details.put("waker", new Value.Text(waker.label())));
        return details;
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
