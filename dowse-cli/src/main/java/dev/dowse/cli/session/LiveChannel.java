package dev.dowse.cli.session;

import static java.util.Objects.requireNonNull;

import dev.dowse.FlightRecorder;
import dev.dowse.Recorder;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A channel through all its starts and stops. One thread uses it at a time. */
final class LiveChannel {
    /** What a channel needs of its session. */
    record Surroundings(Path output, Optional<Snapshots> snapshots, Consumer<String> messages, Runnable ended) {}

    private final Surroundings session;
    private final Optional<Supplier<Triggers>> triggers;
    private Channel channel;
    private @Nullable FlightRecorder memory;
    private @Nullable LiveTrace trace;
    private @Nullable String failure;
    private Totals earlier = new Totals(0, 0, 0);

    /** With {@code triggers}, its events go there, and are not recorded. */
    LiveChannel(Channel channel, Surroundings session, Optional<Supplier<Triggers>> triggers) {
        this.channel = channel;
        this.session = session;
        this.triggers = triggers;
    }

    /** Throws if that cannot be done without a gap, or without losing what it holds. */
    void requireChangeable(Channel wanted) {
        if (trace != null
                && !(wanted.buffer().equals(channel.buffer())
                        && wanted.context().equals(channel.context()))) {
            throw new RequestException("the buffer and the context of channel " + channel.name()
                    + " cannot change while it records; run 'dowse session stop' first");
        }
        if (memory != null
                && session.snapshots().isPresent()
                && !wanted.buffer().equals(channel.buffer())) {
            throw new RequestException(
                    "channel " + channel.name() + " holds events, so its buffer cannot change; make another channel");
        }
    }

    /** Records in this scope, or with none stops. */
    void become(Channel wanted, Optional<Scope> scope) throws IOException, InterruptedException {
        if (trace != null
                && (scope.isEmpty()
                        || trace.isOver()
                        || !trace.follow(scope.get().pids()))) {
            stop();
        }
        channel = wanted;
        if (scope.isEmpty() || failure != null) {
            return;
        }
        if (trace == null) {
            trace = start(scope.get());
        }
        trace.enable(wanted.rules().stream().filter(Rule::isEnabled).toList());
        trace.tracer().flush();
    }

    /** A channel that has failed stays off until this is called. */
    void forgive() {
        failure = null;
    }

    private LiveTrace start(Scope scope) throws IOException, InterruptedException {
        Request.Builder request = scope.request().warnings(session.messages());
        channel.context().forEach(request::context);
        Channel.Buffer buffer = channel.buffer();
        if (!buffer.overwrites() && buffer.bytes() != 0) {
            request.bufferSize(buffer.bytes());
        }
        LiveTrace started = new LiveTrace(request.build(), consumption(), session.ended());
        started.tracer().flush();
        if (memory != null) {
            FlightRecorder filled = memory;
            session.snapshots().ifPresent(snapshots -> snapshots.add(channel.name(), filled));
        }
        return started;
    }

    private LiveTrace.Consumption consumption() throws IOException {
        if (triggers.isPresent()) {
            Triggers fresh = triggers.get().get();
            return tracer -> tracer.forEach(fresh);
        }
        if (!channel.buffer().overwrites()) {
            Recorder recorder = recorder();
            return tracer -> tracer.recordTo(recorder);
        }
        if (session.snapshots().isEmpty()) {
            // So that a folder that cannot be used shows now, and not when the events are to be written.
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
        recorder.check();
        return recorder;
    }

    private void stop() throws IOException, InterruptedException {
        LiveTrace ending = requireNonNull(trace);
        trace = null;
        earlier = sum(earlier, ending.end());
        if (ending.failure().isPresent()) {
            failure = String.valueOf(ending.failure().get().getMessage());
            session.messages()
                    .accept("channel " + channel.name() + " has failed, and is off until the next start: " + failure);
        }
        if (memory != null && session.snapshots().isEmpty()) {
            memory.drainTo(recorder());
            memory = null;
        }
    }

    /** Gives the last piece that is now whole; empty if it is not recording. */
    Optional<Path> rotate() throws IOException, InterruptedException {
        if (trace == null || trace.isOver()) {
            return Optional.empty();
        }
        if (memory != null) {
            memory.drainTo(recorder());
            return lastPiece();
        }
        trace.tracer().flush();
        Optional<Path> open = lastPiece();
        trace.tracer().rotate();
        return open;
    }

    private Optional<Path> lastPiece() {
        return Folders.names(folder()).stream()
                .filter(name -> name.startsWith("piece-"))
                .reduce((_, later) -> later)
                .map(folder()::resolve);
    }

    /** What it has recorded up to this moment, and whether it has failed. */
    String account() throws InterruptedException {
        Totals all = trace == null ? earlier : sum(earlier, trace.tracer().flush());
        return all + (failure == null ? "" : "; it has failed: " + failure);
    }

    private static Totals sum(Totals one, Totals other) {
        return new Totals(one.delivered() + other.delivered(), one.lost() + other.lost(), one.gaps() + other.gaps());
    }
}
