package dev.dowse.cli.session.daemon;

import static java.util.Objects.requireNonNull;

import dev.dowse.Exporter;
import dev.dowse.FlightRecorder;
import dev.dowse.Recorder;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.ContinuousProfile;
import dev.dowse.cli.session.definition.Rule;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.event.Totals;
import dev.dowse.event.Workload;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A channel through all its starts and stops. One thread uses it at a time. */
final class LiveChannel {
    /** What a channel needs of its session. Messages go to the log and to the next command. */
    record Surroundings(
            Path output,
            Optional<Snapshots> snapshots,
            Optional<Exporter> exporter,
            Consumer<String> messages,
            Consumer<String> log,
            Runnable ended) {}

    private static final Totals GAP = new Totals(0, 0, 1);

    /** What is exported or profiled runs for weeks on every node, so it wakes seldom, and has one size of buffer on all. */
    private static final Duration AGENT_LATENCY = Duration.ofMillis(500);

    private static final long AGENT_BUFFER = 8 << 20;

    private final Surroundings session;
    private final Purpose purpose;
    private Channel channel;
    private @Nullable FlightRecorder memory;
    private @Nullable LiveTrace trace;
    private @Nullable String failure;
    private @Nullable String unwritten;

    /** Whether writing has failed, and the export goes on without it. */
    private boolean isOnlyExported;

    private Totals earlier = new Totals(0, 0, 0);

    LiveChannel(Channel channel, Surroundings session, Purpose purpose) {
        this.channel = channel;
        this.session = session;
        this.purpose = purpose;
    }

    String name() {
        return channel.name();
    }

    /** Throws if the channel cannot become {@code wanted} without a gap, or without losing what it holds. */
    void requireChangeable(Channel wanted) {
        if (trace != null
                && !(wanted.buffer().equals(channel.buffer())
                        && wanted.context().equals(channel.context()))) {
            throw new RequestException("the buffer and the context of channel " + channel.name()
                    + " cannot change while it records; run 'dowse session stop' first");
        }
        if (memory != null
                && (session.snapshots().isPresent() || unwritten != null)
                && !wanted.buffer().equals(channel.buffer())) {
            throw new RequestException(
                    "channel " + channel.name() + " holds events, so its buffer cannot change; make another channel");
        }
    }

    /**
     * Makes the channel as wanted, and records in the scope, or stops if there is none. A channel that has failed records
     * nothing more, unless {@code retries} is set.
     */
    void become(Channel wanted, Optional<SessionScope> scope, boolean retries)
            throws IOException, InterruptedException {
        boolean recordsAgain = isOnlyExported && retries && scope.isPresent();
        if (recordsAgain) {
            // This throws while the folder still cannot be used, and the export then has no gap.
            recorder();
            isOnlyExported = false;
        }
        if (trace != null
                && (scope.isEmpty()
                        || recordsAgain
                        || trace.isOver()
                        || needsFirstLook(trace, scope.get())
                        || !trace.follow(scope.get().pids()))) {
            stop();
        }
        if (trace == null) {
            drain();
        }
        channel = wanted;
        if (retries && !wanted.isEnabled()) {
            failure = null;
            isOnlyExported = false;
        }
        if (scope.isEmpty() || (failure != null && !retries && !isOnlyExported)) {
            return;
        }
        if (trace == null) {
            trace = start(scope.get());
            failure = isOnlyExported ? failure : null;
        }
        if (!trace.isOver()) {
            trace.enable(wanted.rules().stream().filter(Rule::isEnabled).toList());
        }
        catchUp();
    }

    /** A profile finds the threads that are waiting already only as it starts, so it starts again for a new process. */
    private boolean needsFirstLook(LiveTrace running, SessionScope scope) {
        return purpose instanceof Purpose.Profile && !running.pids().containsAll(scope.pids());
    }

    /** Writes all that has happened so far, and gives the totals; if it cannot, {@link #failure} says why. */
    private Totals catchUp() throws InterruptedException {
        if (trace != null) {
            Totals running = trace.tracer().flush();
            if (!trace.isOver()) {
                return sum(earlier, running);
            }
            stop();
            drain();
        }
        return earlier;
    }

    /** Why the channel is off, or why the events that it holds in memory are not on disk. */
    Optional<String> failure() {
        return Optional.ofNullable(failure != null ? failure : unwritten)
                .map(why -> "channel " + channel.name() + " has failed: " + why);
    }

    private LiveTrace start(SessionScope scope) throws IOException, InterruptedException {
        Request.Builder request = scope.request().warnings(session.messages());
        channel.context().forEach(request::context);
        Channel.Buffer buffer = channel.buffer();
        if (purpose instanceof Purpose.Profile || exporter().isPresent()) {
            request.latency(AGENT_LATENCY).bufferSize(AGENT_BUFFER).context(String.join(",", Workload.PARTS));
        }
        if (!buffer.overwrites() && buffer.bytes() != 0) {
            request.bufferSize(buffer.bytes());
        }
        if (purpose instanceof Purpose.Profile(ContinuousProfile wanted)) {
            wanted.applyTo(request);
        }
        LiveTrace started = new LiveTrace(request.build(), consumption(), session.ended());
        started.tracer().flush();
        if (memory != null) {
            FlightRecorder filled = memory;
            session.snapshots().ifPresent(snapshots -> snapshots.add(channel.name(), filled));
        }
        return started;
    }

    private Optional<Exporter> exporter() {
        return session.exporter().filter(_ -> !(purpose instanceof Purpose.Triggering));
    }

    private boolean isRecorded() {
        return !isOnlyExported
                && switch (purpose) {
                    case Purpose.Events(Predicate<Channel> areRecorded) -> areRecorded.test(channel);
                    case Purpose.Profile(ContinuousProfile wanted) ->
                        wanted.storage().isPresent();
                    case Purpose.Triggering _ -> false;
                };
    }

    private LiveTrace.Consumption consumption() throws IOException {
        if (purpose instanceof Purpose.Triggering(Supplier<Triggers> triggers)) {
            Triggers fresh = triggers.get();
            return tracer -> tracer.forEach(fresh);
        }
        if (!isRecorded()) {
            return tracer -> tracer.exportTo(exporter().orElseThrow());
        }
        LiveTrace.Consumption recording = recording();
        return tracer -> recording.of(exporter().map(tracer::alsoExportTo).orElse(tracer));
    }

    private LiveTrace.Consumption recording() throws IOException {
        if (!channel.buffer().overwrites()) {
            Recorder recorder = recorder();
            return tracer -> tracer.recordTo(recorder);
        }
        if (session.snapshots().isEmpty()) {
            // Checks the folder, so that one that cannot be used shows now, and not when the events are to be written.
            recorder();
        }
        FlightRecorder flight = memory != null
                ? memory
                : FlightRecorder.keeping(channel.buffer().bytesInMemory()).sendNoticesTo(session.messages());
        memory = flight;
        return tracer -> tracer.recordTo(flight);
    }

    private Path folder() {
        return session.output().resolve(channel.name());
    }

    private Recorder recorder() throws IOException {
        Folders.make(session.output());
        Channel.Buffer buffer = channel.buffer();
        Recorder recorder = Folders.recorder(folder()).continuing().withNotices(session.messages());
        recorder = buffer.pieceBytes() == 0 ? recorder : recorder.withRotation(buffer.pieceBytes());
        recorder = buffer.pieces() == 0 ? recorder : recorder.withKeptPieces(buffer.pieces());
        if (purpose instanceof Purpose.Profile(ContinuousProfile wanted)) {
            recorder = wanted.storage().orElseThrow().applyTo(recorder);
        }
        recorder.check();
        return recorder;
    }

    private void stop() throws InterruptedException {
        LiveTrace ending = requireNonNull(trace);
        trace = null;
        Totals last = ending.end();
        earlier = sum(earlier, last);
        if (ending.failure().isPresent()) {
            // A trace can fail with no recording there to count the gap.
            earlier = last.gaps() == 0 ? sum(earlier, GAP) : earlier;
            Exception cause = ending.failure().get();
            isOnlyExported = cause instanceof IOException && exporter().isPresent();
            failure = (cause instanceof IOException ? "cannot write to " + folder() + ": " : "") + cause.getMessage()
                    + "; it is " + (isOnlyExported ? "only exported" : "off") + " until 'dowse session start'";
            session.log().accept(failure().orElseThrow());
        }
    }

    /** Writes what an overwriting channel holds. If that fails it keeps the events, for the next try. */
    private void drain() throws InterruptedException {
        if (memory == null || session.snapshots().isPresent()) {
            return;
        }
        try {
            Folders.make(session.output());
            memory.drainTo(Folders.recorder(folder()).continuing());
            memory = trace == null ? null : memory;
            unwritten = null;
        } catch (IOException | RequestException e) {
            unwritten = e.getMessage() + "; its events are only in memory, and 'dowse session stop' tries again";
            session.log().accept(failure().orElseThrow());
        }
    }

    /** Ends the current piece, and gives its path; empty if the channel is not recording, or fails. */
    Optional<Path> rotate() throws InterruptedException {
        catchUp();
        if (memory != null) {
            drain();
            return unwritten == null ? lastPiece() : Optional.empty();
        }
        if (trace == null || !isRecorded()) {
            return Optional.empty();
        }
        Optional<Path> open = lastPiece();
        trace.tracer().rotate();
        catchUp();
        return open.filter(_ -> failure == null);
    }

    private Optional<Path> lastPiece() {
        return Folders.names(folder()).stream()
                .filter(name -> name.startsWith("piece-"))
                .reduce((_, later) -> later)
                .map(folder()::resolve);
    }

    /** What the channel has recorded up to this moment. Events that could not be written from memory are a gap. */
    Totals account() throws InterruptedException {
        Totals all = catchUp();
        boolean lacksSome = unwritten != null
                || session.snapshots().flatMap(Snapshots::failure).isPresent();
        return lacksSome ? sum(all, GAP) : all;
    }

    private static Totals sum(Totals one, Totals other) {
        return new Totals(one.delivered() + other.delivered(), one.lost() + other.lost(), one.gaps() + other.gaps());
    }
}
