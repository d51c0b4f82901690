package dev.dowse.cli.trace;

import dev.dowse.Exporter;
import dev.dowse.Output;
import dev.dowse.cli.console.Destination;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.Progress;
import dev.dowse.cli.options.ExportOptions;
import dev.dowse.cli.options.Run;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where to write, and in which format. */
final class FormatOptions {
    /** The terminal lines that a summary or a profile needs around its rows, with the shell's prompt. */
    private static final int MARGIN = 8;

    enum Format {
        TEXT("", Output::text),
        JSON("json|jsonl|ndjson", Output::json),
        FOLDED("folded", Output::folded),
        HTML("html?", Output::html),
        PPROF("pprof|pb\\.gz", Output::pprof),
        PERFETTO("pftrace|perfetto|perfetto-trace", Output::perfetto);

        private final String endings;

        @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
        private final Function<OutputStream, Output> output;

        Format(String endings, Function<OutputStream, Output> output) {
            this.endings = endings;
            this.output = output;
        }

        /** Whether the format holds only what has been added up by stack. */
        boolean isByStack() {
            return this == FOLDED || this == PPROF;
        }

        /** Whether the format is for a viewer, and is spoilt by anything else that is written to the same place. */
        boolean isForViewer() {
            return this == HTML || this == PPROF || this == PERFETTO;
        }

        /** A file name that would choose this format. */
        String exampleFile() {
            return "out." + (this == PERFETTO ? "pftrace" : this);
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write here; - is standard output. The name can choose the format.")
    private @Nullable String file;

    @Option(names = "--format", paramLabel = "FORMAT", description = "One of those below.")
    private @Nullable String format;

    private final List<Format> offered;

    /** The formats of a report, which has no timeline. */
    static FormatOptions ofReport() {
        return new FormatOptions(Format.TEXT, Format.JSON, Format.FOLDED, Format.HTML, Format.PPROF);
    }

    FormatOptions(Format... offered) {
        this.offered = List.of(offered);
    }

    /** Whether a file or a format has been asked for. */
    boolean isGiven() {
        return file != null || format != null;
    }

    Format format() {
        String name = Objects.requireNonNullElse(file, "");
        String chosen = format != null
                ? format
                : Arrays.stream(Format.values())
                        .filter(each -> name.matches("(?s).*\\.(" + each.endings + ")"))
                        .findFirst()
                        .orElse(Format.TEXT)
                        .toString();
        return offered.stream()
                .filter(each -> each.toString().equals(chosen))
                .findFirst()
                .orElseThrow(
                        () -> new RequestException("there is no format '" + chosen + "' here; give --format one of "
                                + offered.stream().map(Format::toString).collect(Collectors.joining(", "))));
    }

    /** Opens the destination. {@code textIsApart} sends text to standard error, away from what a command prints. */
    Destination destination(boolean textIsApart) throws IOException {
        Format chosen = format();
        Destination destination = file != null && !file.equals("-")
                ? Destination.file(file)
                : file == null && textIsApart && chosen == Format.TEXT
                        ? Destination.standardError()
                        : Destination.standardOutput();
        if (chosen.isForViewer() && destination.isTerminal()) {
            destination.close();
            throw new RequestException(
                    "the " + chosen + " format is not for a terminal; give a file, as in -o " + chosen.exampleFile());
        }
        return destination;
    }

    /** Throws if a viewer's format would go to standard output, which a command that is run shares with dowse. */
    void keepApartFrom(List<String> command) {
        if (file == null && !command.isEmpty() && format().isForViewer()) {
            throw new RequestException("what " + command.getFirst() + " prints would spoil the " + format()
                    + " format on standard output; give a file, as in -o " + format().exampleFile());
        }
    }

    /** Says how many events there were, unless the text on the screen has said so. */
    void sayTotals(Totals totals, Destination destination) {
        if (format() != Format.TEXT || destination.isFile()) {
            Messages.say(totals.toString());
        }
    }

    /**
     * Runs a trace whose result comes at its end, and gives the exit status. {@code activity} and {@code result} are
     * for the line that shows its progress.
     */
    int writeResult(
            Run run,
            Request request,
            Optional<Exporter> exporter,
            String activity,
            String result,
            UnaryOperator<Output> layout)
            throws IOException, InterruptedException {
        keepApartFrom(run.argv());
        try (Destination destination = destination(!run.argv().isEmpty())) {
            destination.keepApartFrom(request, run.argv());
            return run.execute(request, destination.name(), tracer -> {
                exporter.ifPresent(ExportOptions::announce);
                exporter.ifPresent(tracer::alsoExportTo);
                Totals totals;
                // A command's own output would land in the middle of the line.
                try (Progress _ = new Progress(
                        Progress.elapsed(activity, request, "Ctrl-C shows " + result),
                        request.targeting().target().isPresent())) {
                    totals = tracer.writeTo(layout.apply(output(destination)));
                }
                sayTotals(totals, destination);
            });
        }
    }

    Output output(Destination destination) throws IOException {
        Output output = format().output.apply(destination.begin()).withNotices(Messages::say);
        OptionalInt rows = destination.terminalRows();
        if (rows.isPresent()) {
            output = output.withSummaryRows(Math.max(rows.getAsInt() - MARGIN, MARGIN));
            Map<String, String> environment = System.getenv();
            if (environment.getOrDefault("NO_COLOR", "").isEmpty() && !"dumb".equals(environment.get("TERM"))) {
                output = output.withColour();
            }
        }
        return output;
    }
}
