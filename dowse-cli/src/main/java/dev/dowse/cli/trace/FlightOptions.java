package dev.dowse.cli.trace;

import static java.util.Objects.requireNonNull;

import dev.dowse.FlightRecorder;
import dev.dowse.Tracer;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.Progress;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.Run;
import dev.dowse.cli.session.daemon.Snapshots;
import dev.dowse.cli.session.daemon.Triggers;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make {@code dowse record} a flight recorder, and its run. */
final class FlightOptions {
    private static final long USUAL_SIZE = 64 << 20;

    @Option(
            names = "--flight",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description =
                    "Keep only the last TIME, in memory (64M, or --max-size), and write it as a snapshot: on a trigger,"
                            + " when the target dies of a signal, or at the end.")
    private @Nullable Duration time;

    @Option(
            names = "--trigger",
            paramLabel = "EVENT",
            description = "With --flight, take a snapshot whenever this happens.")
    private List<String> triggers = new ArrayList<>();

    boolean isOn() {
        if (time == null && !triggers.isEmpty()) {
            throw new RequestException(
                    "a trigger takes a snapshot, which only a flight recorder can; add --flight 10s");
        }
        return time != null;
    }

    int execute(Run run, Request request, RecorderOptions storage) throws InterruptedException {
        FlightRecorder flight = FlightRecorder.keeping(storage.sizeOfFlight().orElse(USUAL_SIZE), requireNonNull(time))
                .sendNoticesTo(Messages::say);
        Snapshots snapshots = new Snapshots(storage.directory());
        snapshots.add("", flight);
        Request.Builder watched = run.request()
                .debugFiles(request.tuning().debugFiles())
                .event("none")
                .bufferSize(1 << 20);
        triggers.forEach(watched::event);
        if (request.details().payloads()) {
            watched.payloads();
        }
        int status = run.execute(
                request, Optional.of(watched.build()), storage.directory().toString(), (tracer, watcher) -> {
                    Triggers taker = new Triggers(snapshots, run::isNamed, Messages::say);
                    Thread watching = Thread.ofPlatform()
                            .name("dowse-triggers")
                            .daemon()
                            .unstarted(() -> watch(tracer, watcher.orElseThrow(), taker));
                    watching.start();
                    try (Progress _ = new Progress(
                            Progress.elapsed("watching", request, "Ctrl-C takes a snapshot and stops"),
                            request.targeting().target().isPresent())) {
                        tracer.recordTo(flight);
                    } finally {
                        watcher.orElseThrow().stop();
                        watching.join();
                    }
                    if (run.wasInterrupted() ? !taker.hasSeenDeath() : triggers.isEmpty() && taker.count() == 0) {
                        Messages.say(snapshots.take("tracing stopped"));
                    } else if (taker.count() == 0) {
                        Messages.say("no trigger fired, so nothing was written");
                    }
                });
        return snapshots.failure().isPresent() ? ExitStatus.OWN_FAILURE : status;
    }

    private static void watch(Tracer recorded, Tracer watcher, Triggers taker) {
        try {
            // A trigger can come before the other thread has begun to record.
            recorded.flush();
            watcher.forEach(taker);
        } catch (InterruptedException | RuntimeException e) {
            ExitStatus.failed(e);
        }
    }
}
