package dev.dowse.cli.trace;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.ExportOptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Run;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "profile",
        addMethodSubcommands = false,
        description = "Show where a program's time goes: running, waiting for a CPU, or blocked.",
        customSynopsis = "dowse profile [TARGET] [--off-cpu | --on-cpu] [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "Formats: text, json and folded. They go to standard output; a command's text to standard error.",
            "  Also html (-o x.html), pprof (-o x.pprof), and for a timeline of waits perfetto (-o x.pftrace).",
            "",
            "Examples:",
            "  dowse profile -p 4711 --time 10s",
            "  dowse profile -p 4711 --time 10s -o profile.html",
            "  dowse profile -p 4711 --off-cpu --wakers --top 5",
            "  dowse profile -p 4711 --stalls 50ms",
            "  dowse profile -p 4711 --focus 'Cart\\.' --by tid",
            "  dowse profile -p 4711 --inside 'redis-server:*Command'"
        })
public final class ProfileCommand implements Callable<Integer> {
    @Mixin
    private final Run run;

    @Mixin
    private final TimeOptions times = new TimeOptions();

    @Mixin
    private final CaptureOptions capture = new CaptureOptions();

    @Mixin
    private final FormatOptions formats = new FormatOptions(FormatOptions.Format.values());

    @Mixin
    private final ProfileLayout layout = new ProfileLayout();

    @Option(names = "--by", paramLabel = "WHAT", description = "A line for each pid, tid, unit, container or pod.")
    private @Nullable String by;

    @Mixin
    private final ExportOptions export = new ExportOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    /** Options that are accepted and ignored, since a profile always has stacks. */
    @Option(
            names = {"--stack", "--kernel-stack", "-g"},
            hidden = true)
    @SuppressWarnings("unused")
    private boolean[] alwaysSo = {};

    public ProfileCommand(Launcher launcher, Interruptions interruptions) {
        run = new Run(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Request.Builder builder = run.request().debugFiles(debug.files()).profile();
        times.applyTo(builder);
        if (formats.format() == FormatOptions.Format.PERFETTO) {
            askForWaits(builder);
        }
        capture.applyTo(builder);
        layout.applyTo(builder, by);
        if (export.isAny()) {
            builder.summaryInterval(export.profileInterval()).context(ExportOptions.WORKLOAD);
        }
        Request request = builder.build();
        return export.run(
                exporter -> formats.writeResult(run, request, exporter, "profiling", "the profile", layout::applyTo));
    }

    /** A timeline has no place for sums, so it gets each wait, unless --off-cpu-thresh then says otherwise. */
    private static void askForWaits(Request.Builder builder) {
        if (!builder.build().time().offCpu()) {
            throw new RequestException(
                    "a profile's perfetto format holds waits, which --on-cpu leaves out; use html or pprof");
        }
        builder.longWaits(Duration.ZERO);
    }
}
