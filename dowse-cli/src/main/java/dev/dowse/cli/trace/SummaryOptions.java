package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how events are added up and arranged. */
final class SummaryOptions {
    @Option(
            names = {"-s", "--summary"},
            description = "Only counts and times.")
    private boolean summaryOnly;

    @Option(
            names = {"-S", "--with-summary"},
            description = "Events, then the summary.")
    private boolean withSummary;

    @Option(
            names = "--by",
            paramLabel = "pid|tid|EXPR",
            description =
                    "Divide the summary by process, by thread, or by values, such as unit, container, pod or a syscall's path.")
    private @Nullable String by;

    @Option(
            names = "--sum",
            paramLabel = "EXPR",
            description = "Add up a value in each row of the summary, such as ret or size.")
    private @Nullable String sum;

    @Option(names = "--histogram", description = "Show how the summary's durations are spread.")
    private boolean histogram;

    @Option(names = "--graph", description = "Indent nested calls, with their syscalls among them.")
    private boolean graph;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Also summarise each interval, such as 1s.")
    private @Nullable Duration interval;

    @Option(names = "--tree", description = "The tree of processes, with arguments, times and status.")
    private boolean tree;

    @Nullable
    String by() {
        return by;
    }

    /** Whether any option is given that a profile has no use for. */
    boolean isAny() {
        return summaryOnly || withSummary || sum != null || histogram || graph || interval != null || tree;
    }

    boolean wantsTreeAlone() {
        return tree && !summaryOnly && !withSummary;
    }

    boolean isSummaryOnly() {
        return summaryOnly;
    }

    /** Applies the options; {@code byStack} is true for a format that holds only stacks. */
    void applyTo(Request.Builder request, boolean byStack) {
        if (byStack) {
            request.userStacks().summary(grouping(), false);
        } else if (summaryOnly || withSummary) {
            request.summary(grouping(), withSummary);
            if (by != null && grouping() == Request.Grouping.TOGETHER) {
                request.groupValues(by);
            }
        } else if (by != null || histogram) {
            throw new RequestException(
                    (histogram ? "--histogram is part of" : "--by divides") + " a summary; ask for one with -s");
        }
        Optional.ofNullable(sum).ifPresent(request::sum);
        if (graph) {
            request.nesting();
        }
        Optional.ofNullable(interval).ifPresent(request::summaryInterval);
    }

    private Request.Grouping grouping() {
        return grouping(by);
    }

    static Request.Grouping grouping(@Nullable String by) {
        return switch (by) {
            case "pid", "process" -> Request.Grouping.BY_PROCESS;
            case "tid", "thread" -> Request.Grouping.BY_THREAD;
            case "unit" -> Request.Grouping.BY_UNIT;
            case "container" -> Request.Grouping.BY_CONTAINER;
            case "pod" -> Request.Grouping.BY_POD;
            case null, default -> Request.Grouping.TOGETHER;
        };
    }

    Output applyTo(Output plain) {
        Output output = histogram ? plain.withHistograms() : plain;
        return tree ? output.withProcessTree() : output;
    }
}
