package dev.dowse.cli.trace;

import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.ServiceOptions;
import dev.dowse.cli.options.TargetOptions;
import dev.dowse.request.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say which threads and events of a recording to take. */
final class SelectionOptions {
    @Option(
            names = {"-p", "--pid"},
            paramLabel = "PID|NAME,...",
            hideParamSyntax = true,
            split = ",",
            description = "Only these processes.")
    private List<String> processes = new ArrayList<>();

    @Option(
            names = {"-t", "--tid"},
            paramLabel = "TID",
            split = ",",
            converter = Quantities.Id.class,
            description = "Only these threads.")
    private List<Integer> tids = new ArrayList<>();

    @Mixin
    private final ServiceOptions services = new ServiceOptions();

    @Option(names = "--comm", paramLabel = "NAME", split = ",", description = "Only threads with these names.")
    private List<String> comms = new ArrayList<>();

    @Option(
            names = {"-e", "--event"},
            paramLabel = "EVENT",
            description = "Only these events, named as for 'dowse trace'.")
    private List<String> events = new ArrayList<>();

    @Option(
            names = "--duration",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description = "Only syscalls, calls, requests and waits that took at least this long.")
    private Duration duration = Duration.ZERO;

    @Option(
            names = {"--failure", "-Z"},
            description = "Only syscalls and requests that failed.")
    private boolean failure;

    @Option(names = "--errno", paramLabel = "NAME", split = ",", description = "Only those that failed like this.")
    private List<String> errors = new ArrayList<>();

    @Option(names = "--max-events", paramLabel = "N", description = "Stop after this many events.")
    private @Nullable Long maxEvents;

    /** Whether an option was given that a profile has no use for. */
    boolean choosesEvents() {
        return !events.isEmpty() || !duration.isZero() || failure || !errors.isEmpty() || maxEvents != null;
    }

    boolean namesEvents() {
        return !events.isEmpty();
    }

    void applyTo(Request.Builder request) {
        services.targetBeside(TargetOptions.listed(processes, tids)).ifPresent(request::target);
        events.forEach(request::event);
        request.comms(comms).minDuration(duration).errors(errors);
        if (failure) {
            request.failuresOnly();
        }
        Optional.ofNullable(maxEvents).ifPresent(request::maxEvents);
    }
}
