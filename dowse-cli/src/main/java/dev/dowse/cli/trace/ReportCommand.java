package dev.dowse.cli.trace;

import dev.dowse.Recording;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "report",
        addMethodSubcommands = false,
        description = "Show a recording as events, a summary or a profile. It needs no root.",
        customSynopsis = "dowse report DIR [--format FORMAT] [-o FILE] [OPTION]...",
        sortOptions = false,
        footer = {
            "",
            "A recording of only waits and samples is shown as a profile, and any other as its events.",
            "",
            "Formats: text, json and folded, to standard output;",
            "  html (-o x.html), pprof (-o x.pprof) and perfetto (-o x.pftrace).",
            "",
            "Examples:",
            "  dowse report build -s --by pid",
            "  dowse report build -e %%file --errno ENOENT",
            "  dowse report slow --from 2.5s --to 3s -t 4712 --graph",
            "  dowse report slow --profile",
            "  dowse report /var/lib/dowse/agent --at 03:12",
            "  dowse report slow -o slow.html"
        })
public final class ReportCommand implements Callable<Integer> {
    @Parameters(paramLabel = "DIR", description = "A recording, one of its pieces, or the output of a session.")
    private Path directory = Path.of("");

    @Mixin
    private final PeriodOptions period = new PeriodOptions();

    @Mixin
    private final SelectionOptions selection = new SelectionOptions();

    @Mixin
    private final FormatOptions formats = new FormatOptions(FormatOptions.Format.values());

    @Mixin
    private final SummaryOptions summaries = new SummaryOptions();

    @Option(
            names = {"--stack", "-k"},
            description = "With -s, count by stack.")
    private boolean stack;

    @Option(names = "--events", description = "The events, even of a recording that has only waits and samples.")
    private boolean events;

    @Option(names = "--profile", description = "The profile, as 'dowse profile' gives it.")
    private boolean profile;

    @Option(names = "--off-cpu", description = "The profile of waits alone.")
    private boolean offCpu;

    @Option(names = "--on-cpu", description = "The profile of samples alone.")
    private boolean onCpu;

    @Option(
            names = "--off-cpu-thresh",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description = "Show the waits that are at least this long, also beside a profile or -e.")
    private @Nullable Duration longWaits;

    @Mixin
    private final ProfileLayout layout = new ProfileLayout();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Recording recording = period.applyTo(open());
        return new Reading(List.of(directory), formats)
                .write(recording, request(recording), output -> layout.applyTo(summaries.applyTo(output)));
    }

    /** Of a session's recordings, its continuous profile is the one that is meant unless events are. */
    private Recording open() {
        Path ofSession = directory.resolve(Folders.CONTINUOUS_PROFILE);
        if (!wantsEvents() && Folders.names(ofSession).stream().anyMatch(name -> name.startsWith("piece-"))) {
            Recording recording = Recording.open(ofSession);
            if (recording.hasIntervals()) {
                return recording;
            }
        }
        return Recording.open(directory);
    }

    private boolean wantsEvents() {
        return events || stack || selection.choosesEvents() || summaries.isAny();
    }

    private Request request(Recording recording) {
        Request.Builder builder = Request.builder();
        selection.applyTo(builder);
        Optional.ofNullable(longWaits).ifPresent(builder::longWaits);
        FormatOptions.Format format = formats.format();
        boolean isTimeline = format == FormatOptions.Format.PERFETTO;
        if (isTimeline && (summaries.isSummaryOnly() || (onCpu && !offCpu))) {
            throw new RequestException(
                    (onCpu ? "--on-cpu" : "-s") + " leaves no events for the perfetto format; drop it, or use html");
        }
        boolean wantsEvents = wantsEvents();
        if (recording.hasIntervals() && (wantsEvents || isTimeline)) {
            throw new RequestException(
                    directory + " holds a continuous profile, which has no single events; drop the options for"
                            + " events, summaries and perfetto");
        }
        boolean wantsProfile = profile || offCpu || onCpu || layout.isAny();
        if (wantsEvents && wantsProfile) {
            throw new RequestException("a profile is selected only by time, process and thread, and stands alone; drop"
                    + " the options for events and summaries, or those for the profile");
        }
        boolean suitsProfile = recording.hasProfile() && (format.isByStack() || !(recording.hasEvents() || isTimeline));
        if (wantsProfile || (!wantsEvents && suitsProfile)) {
            return profileOf(builder, isTimeline || (format == FormatOptions.Format.HTML && !recording.hasIntervals()));
        }
        if (summaries.wantsTreeAlone() && !selection.namesEvents()) {
            builder.event("none");
        }
        if (stack) {
            builder.userStacks();
        }
        summaries.applyTo(builder, format.isByStack());
        return builder.build();
    }

    private Request profileOf(Request.Builder builder, boolean showsWaits) {
        if (showsWaits && longWaits == null && (offCpu || !onCpu)) {
            builder.longWaits(Duration.ZERO);
        }
        if (offCpu) {
            builder.offCpu();
        }
        if (onCpu) {
            builder.onCpu();
        }
        layout.applyTo(builder, summaries.by());
        return builder.profile().build();
    }
}
