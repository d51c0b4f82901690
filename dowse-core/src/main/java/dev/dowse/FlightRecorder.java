package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.output.ctf.Bounds;
import dev.dowse.output.ctf.Flight;
import dev.dowse.output.ctf.PieceSink;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a trace's newest events in bounded memory, and writes nothing until it is asked to. Any thread may use it.
 *
 * {@snippet :
 * FlightRecorder flight = FlightRecorder.keeping(64 << 20, Duration.ofSeconds(10));
 * Thread.ofPlatform().start(new FutureTask<>(() -> tracer.recordTo(flight)));
 * // When something has gone wrong:
 * flight.snapshot(Recorder.to(Path.of("fault")), "the health check failed");
 * }
 */
public final class FlightRecorder {
    private final Flight flight;
    private volatile Consumer<String> notices = Output::log;
    private volatile @Nullable Tracer tracer;

    private FlightRecorder(long bytes, long nanos) {
        flight = new Flight(Recorder.checked("flight recorder's size", bytes), nanos);
    }

    /**
     * A flight recorder that keeps as many events as take this much room in a recording. While it writes a snapshot, it
     * can need twice that.
     */
    public static FlightRecorder keeping(long bytes) {
        return new FlightRecorder(bytes, Bounds.NONE);
    }

    /** Like {@link #keeping(long)}, but it keeps only the events that have ended within this time. */
    public static FlightRecorder keeping(long bytes, Duration time) {
        if (time.toMillis() < 100 || time.toDays() >= 36_500) {
            throw new RequestException("a flight recorder's time must be at least 100ms, and under 100 years");
        }
        return new FlightRecorder(bytes, time.toNanos());
    }

    /**
     * Sets who gets the text of each {@link Event.Notice}, which is also kept; by default the logger {@code dev.dowse}.
     */
    public FlightRecorder sendNoticesTo(Consumer<String> receiver) {
        notices = receiver;
        return this;
    }

    /**
     * Writes all the events that are held, up to this moment, as a recording that begins with the reason. It keeps the
     * events. The recorder's limits do not apply.
     *
     * @throws IOException if it would leave the disk nearly full, or cannot be written; then none of it is left there
     * @throws RequestException if the directory cannot be used, or no trace has been recorded to this yet
     */
    public Totals snapshot(Recorder to, String reason) throws IOException, InterruptedException {
        catchUp(to);
        if (flight.isEmpty()) {
            throw new RequestException("nothing has been traced yet, so there is no snapshot to take; start first");
        }
        try {
            return flight.copyTo(to.folder(), reason);
        } catch (IOException e) {
            throw new IOException(to.failure(e), e);
        }
    }

    /**
     * Like {@link #snapshot}, but it gives the events up once they are written, and records those that have been
     * overwritten as lost.
     */
    public Totals drainTo(Recorder to) throws IOException, InterruptedException {
        catchUp(to);
        try {
            return flight.moveTo(to.folder());
        } catch (IOException e) {
            throw new IOException(to.failure(e), e);
        }
    }

    private void catchUp(Recorder to) throws IOException, InterruptedException {
        to.checkPlace();
        Tracer running = tracer;
        if (running != null) {
            running.rotate();
        }
    }

    PieceSink.Trace prepare(Request request, LongSupplier clock) {
        return Recorder.describe(request, message -> notices.accept(message), clock);
    }

    Totals record(Tracer running, PieceSink.Trace trace, Recorder.Source source)
            throws IOException, InterruptedException {
        tracer = running;
        try (PieceSink sink = flight.sink(trace)) {
            source.run(sink);
            return sink.totals();
        } finally {
            tracer = null;
        }
    }
}
