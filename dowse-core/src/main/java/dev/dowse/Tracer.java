package dev.dowse;

import dev.dowse.capture.Capture;
import dev.dowse.capture.Features;
import dev.dowse.capture.HeldCommand;
import dev.dowse.decode.Decoder;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.output.records.RecordSink;
import dev.dowse.plan.Plan;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.stream.EventSink;
import dev.dowse.sys.SystemException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * A running trace.
 *
 * {@snippet :
 * Request request = Request.builder().target(Target.process(4711)).event("call:libc:malloc,openat").build();
 * try (Tracer tracer = Tracer.attach(request)) {
 *     tracer.forEach(System.out::println);
 * }
 * }
 *
 * <p>One thread takes the events, once, with {@link #forEach}, {@link #writeTo} or {@link #recordTo}. Any thread may
 * call {@link #stop} and {@link #close}. A slow consumer never holds up the target: events wait in bounded buffers, and
 * those that do not fit are counted and reported as {@link Event.Lost}.
 */
public final class Tracer implements AutoCloseable {
    private final Plan plan;
    private final Capture capture;
    private final AtomicBoolean consumed = new AtomicBoolean();

    private Tracer(Plan plan, Capture capture) {
        this.plan = plan;
        this.capture = capture;
    }

    /**
     * Starts tracing the request's target, and returns once every probe is live.
     *
     * @throws RequestException if the request names something that does not exist
     * @throws TraceException if the host does not allow it
     */
    public static Tracer attach(Request request) {
        return TraceException.guard(() -> {
            Plan plan = plan(request, Optional.empty());
            return new Tracer(plan, Capture.start(plan, null));
        });
    }

    /**
     * Starts tracing, then lets a command run. The command is the target, from its first instruction, unless the
     * request has its own; then the command only sets how long to trace. Close the tracer before the command.
     *
     * @throws RequestException if the request names something that does not exist
     * @throws TraceException if the host does not allow it, or the command cannot be executed
     */
    public static Tracer launch(Request request, Command command) {
        return TraceException.guard(() -> {
            HeldCommand held = command.held();
            Plan plan = plan(request, Optional.of(held.launch()));
            Capture capture = Capture.start(plan, held.child());
            try {
                held.release();
            } catch (RuntimeException e) {
                capture.close();
                throw e;
            }
            return new Tracer(plan, capture);
        });
    }

    private static Plan plan(Request request, Optional<Plan.Launch> launch) {
        // Without privileges, other users' processes would only seem to map nothing.
        if (request.target().isPresent()
                && (!request.inside().isEmpty()
                        || request.events().stream().anyMatch(EventSpec.Probe.class::isInstance))) {
            Features.requirePrivileges();
        }
        return Plan.of(request, launch);
    }

    /** How many places are probed, in user code and in the kernel. */
    public int probeCount() {
        return plan.probes().all().size();
    }

    /** Hands each event to a callback, on this thread, until the trace ends. What the callback throws, this throws. */
    public Totals forEach(Consumer<? super Event> callback) throws InterruptedException {
        try {
            return run(new RecordSink(callback), false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes the events, on this thread, until the trace ends. */
    public Totals writeTo(Output output) throws IOException, InterruptedException {
        return run(output.open(), output.showsProcesses());
    }

    /**
     * Writes a recording, on this thread, until the trace ends or the recording is full. If writing fails, the trace
     * stops, and what has been written can be read. A call graph can be made of it if the request asks for nesting.
     *
     * @throws RequestException if the directory cannot be used, or the request is for a summary or a profile
     */
    public Totals recordTo(Recorder recorder) throws IOException, InterruptedException {
        return recorder.record(plan.request(), capture::stopNanos, sink -> run(sink, true));
    }

    private Totals run(EventSink sink, boolean showsProcesses) throws IOException, InterruptedException {
        if (consumed.getAndSet(true)) {
            throw new IllegalStateException("a tracer's events can be taken only once");
        }
        try {
            return new Decoder(plan, capture, sink, showsProcesses).run();
        } catch (SystemException e) {
            throw TraceException.of(e);
        } finally {
            capture.stop();
        }
    }

    /** Ends the trace. The events so far are still delivered, and open calls are reported as unfinished. */
    public void stop() {
        capture.stop();
    }

    /**
     * Detaches everything; events that have not been taken may be dropped. Closing again does nothing.
     *
     * @throws TraceException if a probe could not be detached
     */
    @Override
    public void close() {
        try {
            capture.close();
        } catch (SystemException e) {
            throw TraceException.of(e);
        }
    }
}
