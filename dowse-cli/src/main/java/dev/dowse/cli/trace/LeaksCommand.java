package dev.dowse.cli.trace;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Quantities;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "leaks",
        addMethodSubcommands = false,
        description = "Show the memory and the descriptors that were taken and not given back.",
        customSynopsis = "dowse leaks [TARGET] [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "Only what is taken during the trace counts. -f follows children too.",
            "",
            "Formats: text, json and folded; html (-o x.html) and pprof (-o x.pprof).",
            "",
            "Examples:",
            "  dowse leaks -p 4711 --time 1m",
            "  dowse leaks -p 4711 --interval 10s --sample 64K",
            "  dowse leaks -- ./server"
        })
public final class LeaksCommand implements Callable<Integer> {
    @Mixin
    private final Analysing analysis;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Also show what is held after each interval, and how that grows.")
    private @Nullable Duration interval;

    @Option(
            names = "--sample",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "Follow one block for about each SIZE bytes, and estimate the rest.")
    private @Nullable Long sampledBytes;

    @Mixin
    private final TopOption top = new TopOption();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    public LeaksCommand(Launcher launcher, Interruptions interruptions) {
        analysis = new Analysing(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Request.Builder builder = analysis.request().leaks();
        Optional.ofNullable(interval).ifPresent(builder::summaryInterval);
        Optional.ofNullable(sampledBytes).ifPresent(builder::sampledBytes);
        return analysis.execute(builder.build(), "watching for leaks", "them", top.layout());
    }
}
