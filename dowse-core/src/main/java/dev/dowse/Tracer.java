package dev.dowse;

import static java.util.Objects.requireNonNull;

import dev.dowse.capture.Additions;
import dev.dowse.capture.Capture;
import dev.dowse.capture.OrphanedPatches;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.sources.CounterSource;
import dev.dowse.capture.sources.patch.PatchRefusal;
import dev.dowse.decode.Decoder;
import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.export.Outlets;
import dev.dowse.linux.sys.Child;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.output.ctf.PieceSink;
import dev.dowse.output.records.RecordSink;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.stage.profile.ProfileSum;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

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
 * <p>The events are taken once, in order and by one thread: with {@link #forEach}, {@link #listen}, {@link #summary},
 * {@link #profile}, {@link #report}, {@link #writeTo}, {@link #recordTo} or {@link #exportTo}. A trace ends with its target, at a limit in its request, or
 * with {@link #stop}. Any thread may call the other methods, and a JVM can have any number of tracers.
 *
 * <p>A slow consumer never holds up the target: events wait in bounded buffers, and those that do not fit are counted
 * and reported as {@link Event.Lost}.
 *
 * <p>If the target is {@link Target#self}, the caller's thread only waits, while a thread of the tracer's does its
 * work.
 */
public final class Tracer implements AutoCloseable {
    /** How long {@link #flush} waits for a thread that is only about to take the events. */
    private static final int CLAIM_SECONDS = 5;

    private final Plan plan;
    private final Capture capture;
    private final CompletableFuture<Boolean> claimed = new CompletableFuture<>();
    private final CompletableFuture<Totals> ended = new CompletableFuture<>();
    private final Callbacks callbacks;

    /** The thread that gives the events to a callback or an output, once it has begun. */
    private volatile @Nullable Thread decoding;

    private volatile boolean isWriting;
    private volatile Outlets.@Nullable Feeder feeder;

    // Only the decoding thread uses these two fields.
    private @Nullable Decoder decoder;
    private @Nullable PieceSink pieces;

    /** Events that have been added to a running trace. Closing it again does nothing. */
    public interface Addition extends AutoCloseable {
        /**
         * Removes the events, and returns when none of them can begin any more, and their probes are gone. Open calls
         * end as unfinished.
         */
        @Override
        void close();
    }

    private Tracer(Plan plan, Capture capture) {
        this.plan = plan;
        this.capture = capture;
        this.callbacks = new Callbacks(plan.request().tuning().warnings());
    }

    /**
     * Starts tracing the request's target, and returns once every probe is live.
     *
     * @throws RequestException if the request names something that does not exist
     * @throws TraceException if the host does not allow it
     */
    public static Tracer attach(Request request) {
        return TraceException.guard(() -> start(request, Optional.empty(), null));
    }

    /** Like {@link #launch}, but the command goes on waiting, so that another tracer can launch it. */
    public static Tracer attach(Request request, Command command) {
        return TraceException.guard(() -> start(
                request,
                Optional.of(command.waiting().launch()),
                command.waiting().child()));
    }

    private static Tracer start(Request request, Optional<Plan.Launch> launch, @Nullable Child command) {
        Scope scope = scopeOf(request, launch);
        if (request.selection().readsFiles()) {
            OrphanedPatches.remove(scope, request.tuning());
        }
        Plan plan = Plan.of(request, scope);
        Capability.requireEssential();
        try {
            return new Tracer(plan, Capture.start(plan, command));
        } catch (PatchRefusal e) {
            Plan ordinary = plan.withoutPatches(requireNonNull(e.getMessage()));
            return new Tracer(ordinary, Capture.start(ordinary, command));
        }
    }

    /**
     * Looks up all that a request names in its target, and attaches nothing.
     *
     * @throws RequestException if something does not exist
     */
    public static void check(Request request) {
        CounterSource.check(TraceException.guard(() -> Plan.of(request, scopeOf(request, Optional.empty())))
                .context());
    }

    /**
     * Starts tracing, then lets a command run. The command is the target, from its first instruction, unless the
     * request has its own; then the command only sets how long to trace. Close the tracer before the command.
     *
     * @throws RequestException if the request names something that does not exist
     * @throws TraceException if the host does not allow it, or the command cannot be executed
     */
    public static Tracer launch(Request request, Command command) {
        Tracer tracer = attach(request, command);
        command.release(tracer::close);
        return tracer;
    }

    private static Scope scopeOf(Request request, Optional<Plan.Launch> launch) {
        if (request.targeting().target().isEmpty() || !request.selection().readsFiles()) {
            return Scope.of(request, launch);
        }
        // Without privileges, other users' processes would only seem to map nothing.
        Capability.requireEssential();
        Scope scope = Scope.of(request, launch);
        scope.pids().forEach(Capability::requireFilesOf);
        scope.tids().forEach(Capability::requireFilesOf);
        return scope;
    }

    /**
     * When an event happened, by its time. That is on the kernel's clock, which in a time namespace is not
     * {@link System#nanoTime}.
     */
    public Instant instantOf(long timeNanos) {
        return Instant.now().minusNanos(capture.now() - timeNanos);
    }

    /** The ids of the processes that the target lists, and of those that its names have been found to be. */
    public Set<Integer> pids() {
        return Collections.unmodifiableSet(plan.scope().pids());
    }

    /** How many places are probed, in user code and in the kernel. */
    public int probeCount() {
        return plan.probes().all().size();
    }

    /**
     * Hands each event to a callback, on this thread, until the trace ends. What the callback throws ends the trace,
     * and is thrown from here. If it takes seconds over one event, the request's warnings are told where.
     */
    public Totals forEach(Consumer<? super Event> callback) throws InterruptedException {
        claim();
        return deliver(callback, sink -> sink);
    }

    /**
     * Like {@link #forEach}, but on a daemon thread of its own. What the callback throws is logged as well. To have
     * every event, call {@link #stop} and wait for the result before {@link #close}.
     */
    public CompletableFuture<Totals> listen(Consumer<? super Event> callback) {
        claim();
        return OwnThread.start(() -> deliver(callback, sink -> sink));
    }

    private Totals deliver(Consumer<? super Event> callback, UnaryOperator<EventSink> stages)
            throws InterruptedException {
        try (Callbacks.Watched watched = callbacks.watch(callback)) {
            return decode(stages.apply(new RecordSink(watched)), false);
        } catch (Callbacks.Dismissed e) {
            Totals sofar = ended.join();
            return new Totals(sofar.delivered(), sofar.lost(), sofar.gaps() + 1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Waits until the trace ends, and gives its whole summary. Losses and notices go to the request's warnings.
     *
     * @throws RequestException unless the request has {@link Request.Builder#summary}
     */
    public Event.Summary summary() throws InterruptedException {
        if (plan.request().mode().summary().isEmpty()) {
            throw new RequestException("this trace makes no summary; add summary(...) to its request");
        }
        return last(Event.Summary.class);
    }

    /**
     * Waits until the trace ends, and gives its profile. Losses and notices go to the request's warnings.
     *
     * @throws RequestException unless the request has {@link Request.Builder#profile}
     */
    public Event.Profile profile() throws InterruptedException {
        if (!(plan.request().mode() instanceof Mode.Profile)) {
            throw new RequestException("this trace makes no profile; add profile() to its request");
        }
        return last(Event.Profile.class);
    }

    /**
     * Waits until the trace ends, and gives what its analysis has found, such as a {@link dev.dowse.event.ThreadDump} or a
     * {@link dev.dowse.event.LockReport}. Losses and notices go to the request's warnings.
     *
     * @throws RequestException unless the request asks for that analysis
     */
    public <T extends Event.Report> T report(Class<T> kind) throws InterruptedException {
        Conclusion.require(kind, plan.request());
        return last(kind);
    }

    private <T extends Event> T last(Class<T> kind) throws InterruptedException {
        Conclusion<T> conclusion =
                new Conclusion<>(kind, plan.request().tuning().warnings());
        claim();
        return conclusion.of(deliver(conclusion, this::whole));
    }

    /** A sink that gets one profile of the whole trace, also where the request has intervals. */
    private EventSink whole(EventSink sink) {
        return plan.request().mode().profileInterval().isPresent() ? new ProfileSum(sink) : sink;
    }

    /** Writes the events, on this thread, until the trace ends. */
    public Totals writeTo(Output output) throws IOException, InterruptedException {
        return write(() -> decode(whole(output.open()), output.showsProcesses()));
    }

    /**
     * Writes a recording, on this thread, until the trace ends or the recording is full. If writing fails, the trace
     * stops, and what has been written can be read. A call graph can be made of it if the request asks for nesting.
     * A profile with an interval is recorded as the sums of each interval, which take far less room than their events.
     *
     * @throws RequestException if the directory cannot be used, or the request is for a summary or one whole profile
     */
    public Totals recordTo(Recorder recorder) throws IOException, InterruptedException {
        requireUnclaimed();
        PieceSink.Trace trace = recorder.prepare(plan.request(), capture::clock);
        return write(() -> recorder.record(trace, this::record));
    }

    /** Keeps the newest events in a flight recorder, on this thread, until the trace ends. */
    public Totals recordTo(FlightRecorder recorder) throws IOException, InterruptedException {
        PieceSink.Trace trace = recorder.prepare(plan.request(), capture::clock);
        return write(() -> recorder.record(this, trace, this::record));
    }

    /**
     * Has the events exported as well, however they are then taken. Call it before they are.
     *
     * @throws RequestException if the request is for an analysis
     */
    public Tracer alsoExportTo(Exporter exporter) {
        requireUnclaimed();
        if (plan.request().mode() instanceof Mode.Analysis) {
            throw new RequestException("an analysis cannot be exported; export events, a summary or a profile");
        } else if (feeder != null) {
            throw new IllegalStateException("a tracer has one exporter; give that one both destinations");
        }
        feeder = exporter.outlets().feeder(Exporter.describe(plan, capture), () -> {});
        return this;
    }

    /** Takes the events for an exporter alone, on this thread, until the trace ends. Notices and losses go to the request's warnings. */
    public Totals exportTo(Exporter exporter) throws InterruptedException {
        alsoExportTo(exporter);
        try {
            return write(() -> decode(new WarningSink(plan.request().tuning().warnings()), false));
        } catch (IOException e) {
            throw new AssertionError("nothing is written", e);
        }
    }

    private void record(PieceSink sink) throws IOException, InterruptedException {
        pieces = sink;
        decode(sink, true);
    }

    /** The events are claimed before anything is opened, so that a second call cannot disturb what the first writes. */
    private Totals write(OwnThread.Work writing) throws IOException, InterruptedException {
        claim();
        isWriting = true;
        try {
            return writing.run();
        } finally {
            // Decoding has already stopped the capture and completed the result, unless the output could not be opened.
            capture.stop();
            ended.complete(new Totals(0, 0, 1));
        }
    }

    private void claim() {
        if (!claimed.complete(true)) {
            requireUnclaimed();
        }
    }

    private void requireUnclaimed() {
        if (claimed.isDone()) {
            throw new IllegalStateException("a tracer's events can be taken only once");
        }
    }

    private Totals decode(EventSink sink, boolean showsProcesses) throws IOException, InterruptedException {
        return plan.scope().hasSelf()
                ? OwnThread.call(() -> decodeHere(sink, showsProcesses))
                : decodeHere(sink, showsProcesses);
    }

    private Totals decodeHere(EventSink sink, boolean showsProcesses) throws IOException, InterruptedException {
        decoding = Thread.currentThread();
        Totals whole = null;
        try (Outlets.Feeder tap = feeder) {
            decoder = new Decoder(plan, capture, sink, showsProcesses, Optional.ofNullable(tap));
            whole = decoder.run();
            return whole;
        } catch (SystemException e) {
            throw TraceException.of(e);
        } finally {
            capture.stop();
            decoding = null;
            ended.complete(
                    whole == null && pieces != null
                            ? pieces.totalsWritten()
                            : decoder == null ? new Totals(0, 0, 1) : decoder.totals());
        }
    }

    /**
     * Waits until all that has happened so far has been handed to the callback, or written, and gives the totals up to
     * then. If the trace is ending, it waits for the end.
     *
     * @throws IllegalStateException unless another thread is taking the events, or begins to within five seconds
     */
    public Totals flush() throws InterruptedException {
        return afterEvents(() -> {});
    }

    /** Like {@link #flush}, and then a recording that is in pieces begins a new piece. */
    public Totals rotate() throws InterruptedException {
        return afterEvents(() -> {
            if (pieces != null) {
                pieces.rotate();
            }
        });
    }

    /**
     * Whether no more events will be taken. If writing fails during a {@link #flush} or {@link #rotate}, this is true
     * afterwards.
     */
    public boolean hasEnded() {
        return ended.isDone();
    }

    private Totals afterEvents(Delivery.Work work) throws InterruptedException {
        if (Thread.currentThread().equals(decoding)) {
            throw new IllegalStateException(
                    "a callback or an output cannot wait for its own events; call this from another thread");
        }
        try {
            CompletableFuture.anyOf(claimed, ended).get(CLAIM_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new IllegalStateException("no thread is taking the events; call listen() or the like first", e);
        } catch (ExecutionException e) {
            throw new AssertionError(e);
        }
        CompletableFuture<Totals> done = new CompletableFuture<>();
        capture.afterRecords(new Delivery.Errand(() -> {
            work.run();
            done.complete(requireNonNull(decoder).totals());
        }));
        try {
            return (Totals) CompletableFuture.anyOf(done, ended).get();
        } catch (ExecutionException e) {
            throw new AssertionError(e);
        }
    }

    /**
     * Adds events, in the syntax of {@code -e}, and returns once they are live. The others go on without a gap. To
     * begin with none, ask for the event {@code none}.
     *
     * @throws RequestException if they do not exist, or the trace is a summary, a profile or a call graph, or has
     *     {@code inside}; then nothing has changed
     */
    public Addition add(String events) {
        return add(events, Optional.empty());
    }

    /** Like {@link #add(String)}, with a name for the probes' events in place of their own. */
    public Addition add(String events, String name) {
        return add(events, Optional.of(name));
    }

    private Addition add(String events, Optional<String> name) {
        Additions.Added added = TraceException.guard(() -> capture.additions().add(EventSpec.parse(events), name));
        return () -> TraceException.run(() -> capture.additions().remove(added));
    }

    /**
     * Adds a process to a trace of named processes, and gives it the probes that have been added. False if the trace
     * has ended, as it does when no process is left.
     *
     * @throws RequestException if there is no such process, or the request itself has probes in user code
     */
    public boolean track(int pid) {
        return TraceException.guard(() -> capture.additions().track(pid));
    }

    /** Takes a process out again. Its followed children stay. */
    public void untrack(int pid) {
        TraceException.run(() -> capture.additions().untrack(pid));
    }

    /** Ends the trace. The events so far are still delivered, and open calls are reported as unfinished. */
    public void stop() {
        capture.stop();
    }

    /**
     * Detaches and frees everything. It lets {@link #writeTo} and {@link #recordTo} finish, unless their output has
     * stalled, but waits for no callback, and none begins afterwards. The events that are left are dropped, and count
     * as a gap. Closing again does nothing.
     *
     * @throws TraceException if a probe could not be detached
     */
    @Override
    public void close() {
        try {
            TraceException.run(() -> {
                callbacks.dismiss(capture::stop);
                if (isWriting && !Thread.currentThread().equals(decoding)) {
                    capture.awaitWhileTaken(ended);
                }
                capture.close();
            });
        } finally {
            if (!claimed.isDone()) {
                ended.complete(new Totals(0, 0, 0));
            }
        }
    }
}
