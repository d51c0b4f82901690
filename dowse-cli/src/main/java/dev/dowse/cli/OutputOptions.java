package dev.dowse.cli;

import dev.dowse.Output;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what to write, and where. */
final class OutputOptions {
    private static final Pattern JSON_NAME = Pattern.compile(".*\\.(json|jsonl|ndjson)");
    private static final Pattern OTHER_NAME = Pattern.compile(".*\\.(html|folded|pprof|pb\\.gz|perfetto|pftrace)");
    /** What a summary needs around its rows, with the shell's prompt. */
    private static final int SUMMARY_MARGIN = 8;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write here; - is standard output.")
    private @Nullable String file;

    @Option(
            names = "--format",
            paramLabel = "text|json|folded",
            description = "Text goes to standard error, the others to standard output.")
    private @Nullable String format;

    @Option(
            names = {"-s", "--summary"},
            description = "Only counts and times, added up in the kernel.")
    private boolean summaryOnly;

    @Option(
            names = {"-S", "--with-summary"},
            description = "Events, then the summary.")
    private boolean withSummary;

    @Option(
            names = "--by",
            paramLabel = "pid|tid|EXPR",
            description = "Divide the summary by process, by thread, or by values of the probes.")
    private @Nullable String by;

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

    boolean wantsTreeAlone() {
        return tree && !summaryOnly && !withSummary;
    }

    boolean isSummaryOnly() {
        return summaryOnly;
    }

    void applyTo(Request.Builder request) {
        if (format().equals("folded")) {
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
        if (graph) {
            request.nesting();
        }
        Optional.ofNullable(interval).ifPresent(request::summaryInterval);
    }

    private Request.Grouping grouping() {
        return switch (by) {
            case "pid", "process" -> Request.Grouping.BY_PROCESS;
            case "tid", "thread" -> Request.Grouping.BY_THREAD;
            case null, default -> Request.Grouping.TOGETHER;
        };
    }

    private String format() {
        String name = file == null ? "" : file;
        Matcher other = OTHER_NAME.matcher(name);
        String chosen = format != null
                ? format
                : other.matches() ? other.group(1) : JSON_NAME.matcher(name).matches() ? "json" : "text";
        if (!List.of("text", "json", "folded").contains(chosen)) {
            throw new RequestException("trace has no format '" + chosen + "'; use --format text, json or folded");
        }
        return chosen;
    }

    Destination destination() {
        if (file == null || file.equals("-")) {
            return file == null && format().equals("text") ? Destination.standardError() : Destination.standardOutput();
        }
        return Destination.file(file);
    }

    Output output(Destination destination) throws IOException {
        OutputStream stream = destination.begin();
        Output output = (switch (format()) {
                    case "json" -> Output.json(stream);
                    case "folded" -> Output.folded(stream);
                    default -> Output.text(stream);
                })
                .withNotices(Messages::say);
        OptionalInt rows = destination.terminalRows();
        if (rows.isPresent()) {
            output = output.withSummaryRows(Math.max(rows.getAsInt() - SUMMARY_MARGIN, SUMMARY_MARGIN));
            Map<String, String> environment = System.getenv();
            if (environment.getOrDefault("NO_COLOR", "").isEmpty() && !"dumb".equals(environment.get("TERM"))) {
                output = output.withColour();
            }
        }
        output = histogram ? output.withHistograms() : output;
        return tree ? output.withProcessTree() : output;
    }
}
