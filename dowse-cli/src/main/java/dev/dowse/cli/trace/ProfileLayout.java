package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how much of a profile is shown. */
final class ProfileLayout {
    @Option(names = "--top", paramLabel = "N", description = "The N stacks that took longest, each in full.")
    private @Nullable Integer top;

    @Option(names = "--idle", description = "Also show the threads that are known to wait only for work.")
    private boolean idle;

    @Option(
            names = "--focus",
            paramLabel = "REGEX",
            description = "Only the stacks through a function or a source file that matches.")
    private @Nullable String focus;

    @Option(
            names = "--stalls",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description =
                    "Only the times that an event loop stays away from its poll for this long, each with its stacks.")
    private @Nullable Duration stalls;

    private Request.Grouping grouping = Request.Grouping.TOGETHER;

    boolean isAny() {
        return top != null || idle || focus != null || stalls != null;
    }

    /** Checks the options, and takes the value of --by, which a report also has for its summaries. */
    void applyTo(Request.Builder request, @Nullable String by) {
        grouping = SummaryOptions.grouping(by);
        if (by != null && grouping == Request.Grouping.TOGETHER) {
            throw new RequestException(
                    "--by " + by + " cannot divide a profile; give pid, tid, unit, container or pod");
        }
        grouping.part().ifPresent(request::context);
        if (focus != null) {
            request.focus(focus);
        }
        Optional.ofNullable(stalls).ifPresent(request::stalls);
        if (top != null && top < 1) {
            throw new RequestException("--top " + top + " would show no stack; give 1 or more");
        }
    }

    Output applyTo(Output plain) {
        Output output = (idle ? plain.withIdleThreads() : plain).withProfileGrouping(grouping);
        return top == null ? output : output.withTopStacks(top);
    }
}
