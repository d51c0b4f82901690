package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Quantities;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "diff",
        addMethodSubcommands = false,
        description = "Show what is new, gone, slower or faster between two recordings. It needs no root.",
        customSynopsis = "dowse diff OLD NEW [--format FORMAT] [-o FILE] [OPTION]...",
        sortOptions = false,
        footer = {
            "",
            "Formats: text, json and folded; html (-o x.html), a differential flame graph, and pprof (-o x.pprof).",
            "",
            "Examples:",
            "  dowse record -p 4711 --off-cpu --on-cpu --time 10s -o before",
            "  dowse diff before after",
            "  dowse diff before after -o change.html"
        })
public final class DiffCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "OLD", description = "The earlier recording.")
    private Path before = Path.of("");

    @Parameters(index = "1", paramLabel = "NEW", description = "The later one.")
    private Path after = Path.of("");

    @Mixin
    private final FormatOptions formats = FormatOptions.ofReport();

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Only this much of the start of each, such as 10s.")
    private @Nullable Duration time;

    @Mixin
    private final TopOption top = new TopOption();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    @Override
    public Integer call() throws IOException, InterruptedException {
        UnaryOperator<Output> layout = top.layout();
        Reading reading = new Reading(List.of(before, after), formats);
        Recording old = reading.watched(open(before));
        Recording now = reading.watched(open(after));
        old.checkDiff(now);
        return reading.write(false, output -> old.writeDiff(now, layout.apply(output)));
    }

    private Recording open(Path folder) {
        return time == null ? Recording.open(folder) : Recording.open(folder).to(time);
    }
}
