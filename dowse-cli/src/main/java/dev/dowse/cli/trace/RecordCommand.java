package dev.dowse.cli.trace;

import dev.dowse.Recorder;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.Progress;
import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Run;
import dev.dowse.event.Totals;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
        name = "record",
        addMethodSubcommands = false,
        description = "Record events, waits and samples in a CTF directory, for 'dowse report' and babeltrace2.",
        customSynopsis = "dowse record [TARGET] [-e EVENT]... -o DIR [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "'dowse trace --help' lists the events. With --off-cpu or --on-cpu and no -e, none is taken.",
            "",
            "Examples:",
            "  dowse record -o build --stack -- make",
            "  dowse record -p 4711 -e all --off-cpu --on-cpu --time 10s -o slow",
            "  dowse record -p 4711 --rotate 1m --keep 10 -o last-ten-minutes",
            "  dowse record -p 4711 --flight 10s --trigger 'call:app:handle if duration > 200ms' -o slow"
        })
public final class RecordCommand implements Callable<Integer> {
    /** By default, waits this long are recorded as events, so that a timeline shows the waits that matter. */
    private static final Duration LONG_WAIT = Duration.ofMillis(1);

    @Mixin
    private final Run run;

    @Mixin
    private final EventOptions events = new EventOptions();

    @Mixin
    private final TimeOptions times = new TimeOptions();

    @Mixin
    private final CaptureOptions capture = new CaptureOptions();

    @Mixin
    private final RecorderOptions storage = new RecorderOptions();

    @Mixin
    private final FlightOptions flight = new FlightOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    public RecordCommand(Launcher launcher, Interruptions interruptions) {
        run = new Run(launcher, interruptions);
    }

    @Override
    public Integer call() throws InterruptedException {
        Request request = request();
        if (flight.isOn()) {
            return flight.execute(run, request, storage);
        }
        Recorder recorder = storage.recorder();
        recorder.check();
        return run.execute(request, storage.directory().toString(), tracer -> {
            Totals totals;
            // A command's own output would land in the middle of the line.
            try (Progress _ = new Progress(
                    Progress.elapsed("recording", request, "Ctrl-C stops"),
                    request.targeting().target().isPresent())) {
                totals = tracer.recordTo(recorder);
            }
            Messages.say(totals + "; 'dowse report " + storage.directory() + "' shows the recording");
        });
    }

    private Request request() {
        run.otherMeanings().refuseThoseOfPerfRecord();
        Request.Builder builder = run.request().debugFiles(debug.files());
        events.applyTo(builder, !times.isAny());
        times.applyTo(builder);
        capture.applyTo(builder);
        if (capture.impliesStacks() && !times.isAny()) {
            builder.userStacks();
        }
        Request asked = builder.build();
        if (asked.time().offCpu() && asked.time().longWaits().isEmpty()) {
            builder.longWaits(LONG_WAIT);
        }
        // The nesting of calls is recorded for 'report --graph'.
        if (asked.selection().events().stream()
                .anyMatch(
                        event -> event instanceof EventSpec.Probe probe && probe.kind() == EventSpec.Probe.Kind.CALL)) {
            builder.nesting();
        }
        return builder.build();
    }
}
