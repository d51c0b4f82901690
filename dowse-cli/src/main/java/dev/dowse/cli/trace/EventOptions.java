package dev.dowse.cli.trace;

import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which events to take. */
final class EventOptions {
    @Option(
            names = {"-e", "--event", "--trace"},
            paramLabel = "EVENT",
            description = "What to trace; see below. Every syscall, if there is none.")
    private List<String> events = new ArrayList<>();

    @Option(
            names = {"-F", "--pf"},
            paramLabel = "maj|min|all",
            description = "Page faults as well.")
    private @Nullable String faults;

    @Option(names = "--no-syscalls", hidden = true)
    private boolean noSyscalls;

    @Option(
            names = {"--failure", "-Z"},
            description = "Only syscalls and requests that failed.")
    private boolean failure;

    @Option(names = "--errno", paramLabel = "NAME", split = ",", description = "Only those that failed like this.")
    private List<String> errors = new ArrayList<>();

    @Option(
            names = {"-P", "--trace-path"},
            paramLabel = "PATH",
            description = "Only those that touch this path, or anything below it.")
    private List<Path> paths = new ArrayList<>();

    @Option(
            names = "--duration",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description = "Only syscalls, calls and requests that took at least this long.")
    private Duration duration = Duration.ZERO;

    @Option(
            names = "--syscall-period",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description = "Sample: at most one syscall on each CPU in each period.")
    private Duration period = Duration.ZERO;

    @Option(
            names = {"--stack", "-k"},
            description = "The calls that led to each event. With -s, counts by stack.")
    private boolean stack;

    @Option(names = "--kernel-stack", description = "The kernel's frames as well.")
    private boolean kernelStack;

    @Option(names = "--call-graph", hidden = true)
    private @Nullable String callGraph;

    @Option(names = "--max-events", paramLabel = "N", description = "Stop after this many events.")
    private @Nullable Long maxEvents;

    @Option(
            names = "--string-limit",
            paramLabel = "N",
            description = "Bytes to show of each buffer (32), and of a probe's string (256).")
    private @Nullable Integer stringLimit;

    /** {@code syscallsByDefault} is whether no {@code -e} means every syscall. */
    void applyTo(Request.Builder request, boolean syscallsByDefault) {

        events.forEach(request::event);
        if (events.isEmpty()) {
            request.event(syscallsByDefault && !noSyscalls ? "all" : "none");
        }
        if (faults != null) {
            request.event("fault:" + faults);
        }
        if (stack || kernelStack || callGraph != null) {
            request.userStacks();
        }
        if (kernelStack) {
            request.kernelStacks();
        }

        if (failure) {
            request.failuresOnly();
        }
        request.errors(errors).paths(paths).minDuration(duration).syscallPeriod(period);

        Optional.ofNullable(maxEvents).ifPresent(request::maxEvents);
        Optional.ofNullable(stringLimit).ifPresent(request::stringLimit);
    }
}
