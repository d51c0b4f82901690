package dev.dowse.cli.trace;

import dev.dowse.Exporter;
import dev.dowse.cli.console.Destination;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.ExportOptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Run;
import dev.dowse.event.Totals;
import dev.dowse.event.Workload;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Selection;
import dev.dowse.request.Target;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "trace",
        addMethodSubcommands = false,
        description = "Show function calls and system calls as they happen.",
        customSynopsis = "dowse trace [TARGET] [-e EVENT]... [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "Events:",
            "  openat,close  %%file  !futex  open*     syscalls, by name, class, negation or glob",
            "  call:OBJECT:FUNCTION                   each call, with its result and duration",
            "  uprobe:OBJECT:WHERE                    reaching FUNCTION, FILE:LINE, FUNCTION+OFFSET, 0xADDRESS",
            "  uretprobe:OBJECT:FUNCTION              each return",
            "  usdt:OBJECT:PROVIDER:NAME              a USDT marker",
            "  usdt:OBJECT:START..END                 the time between two probes of a thread",
            "  sched:sched_switch  tracepoint:block:* tracepoints",
            "  kprobe:FUNCTION  kretprobe:FUNCTION    the kernel's functions",
            "  fault:major  fault:minor  fault:all    page faults",
            "  http postgres mysql redis dns          requests, served or made; 'requests' is all of them",
            "",
            "Values and a filter can follow a probe:",
            "  'call:./server:parse(req->len, path=str(req->path)) if req->len > 4K'",
            "",
            "Formats: text, to standard error; json and folded, to standard output;",
            "  html (-o x.html), pprof (-o x.pprof) and perfetto (-o x.pftrace).",
            "",
            "Examples:",
            "  dowse trace -e call:libc:malloc -e openat -- ls /",
            "  dowse trace -p 4711 --duration 10      what is slow, or stuck?",
            "  dowse trace -p 4711 -e 'http if status >= 500 || duration > 1s'",
            "  dowse trace --errno ENOENT -- app      which file is missing?",
            "  dowse trace -p 4711 -s --time 10s      which syscalls, how often, how long?",
            "  dowse trace -p 4711 -s --stack -e 'call:libc:malloc if size > 1M'",
            "  dowse trace --tree -- make             what ran in this build?",
            "  dowse trace -p 4711 -e requests --prometheus :9464 --otlp http://localhost:4318"
        })
public final class TraceCommand implements Callable<Integer> {
    @Mixin
    private final Run run;

    @Mixin
    private final EventOptions events = new EventOptions();

    @Mixin
    private final CaptureOptions capture = new CaptureOptions();

    @Mixin
    private final FormatOptions formats = new FormatOptions(FormatOptions.Format.values());

    @Mixin
    private final SummaryOptions summaries = new SummaryOptions();

    @Mixin
    private final ExportOptions export = new ExportOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    /** strace's ways to ask for what dowse always does. */
    @Option(
            names = {"-y", "-T", "-q"},
            hidden = true)
    @SuppressWarnings("unused")
    private boolean[] alwaysSo = {};

    /** Known only so that it can be refused with advice. */
    @Option(names = "-c", hidden = true)
    @SuppressWarnings("unused")
    private boolean straceSummary;

    public TraceCommand(Launcher launcher, Interruptions interruptions) {
        run = new Run(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Request.Builder builder = request();
        return export.run(exporter -> exporter.isPresent() && !formats.isGiven() && !summaries.isAny()
                ? exportAlone(builder, exporter.get())
                : write(builder.build(), exporter));
    }

    /** Events that nobody wants singly are counted in the kernel. */
    private int exportAlone(Request.Builder builder, Exporter exporter) throws InterruptedException {
        Request asGiven = builder.build();
        Selection selection = asGiven.selection();
        boolean makesSpans = exporter.sendsSpans()
                && (selection.hasProbes() || !selection.requests().isEmpty());
        if (!makesSpans && asGiven.mode().maxEvents() == Long.MAX_VALUE) {
            builder.summary(Request.Grouping.TOGETHER, false).groupValues(ExportOptions.WORKLOAD);
        }
        return run.execute(builder.build(), "the exporter", tracer -> {
            ExportOptions.announce(exporter);
            Messages.say(tracer.exportTo(exporter).toString());
        });
    }

    private int write(Request request, Optional<Exporter> exporter) throws IOException, InterruptedException {
        try (Destination destination = formats.destination(true)) {
            destination.keepApartFrom(request, run.argv());
            return run.execute(request, destination.name(), tracer -> {
                exporter.ifPresent(ExportOptions::announce);
                exporter.ifPresent(tracer::alsoExportTo);
                Totals totals = tracer.writeTo(summaries.applyTo(formats.output(destination)));
                if (!destination.isStandardError()) {
                    Messages.say(totals.toString());
                }
            });
        }
    }

    private Request.Builder request() {
        run.otherMeanings().refuseThoseOfStrace();
        if (summaries.isSummaryOnly() && formats.format() == FormatOptions.Format.PERFETTO) {
            throw new RequestException("-s leaves no events for the perfetto format; drop -s, or use html");
        }
        formats.keepApartFrom(run.argv());
        Request.Builder builder = run.request().debugFiles(debug.files());
        events.applyTo(builder, !summaries.wantsTreeAlone());
        capture.applyTo(builder);
        if (capture.impliesStacks()) {
            builder.userStacks();
        }
        summaries.applyTo(builder, formats.format().isByStack());
        if (export.isAny()) {
            nameServices(builder);
        }
        return builder;
    }

    /** A summary that is printed is divided by service only if its target can have several. */
    private void nameServices(Request.Builder builder) {
        Request request = builder.context(ExportOptions.WORKLOAD).build();
        boolean isOneService = request.targeting()
                .target()
                .map(target -> target instanceof Target.Running || target instanceof Target.Named)
                .orElse(true);
        request.mode()
                .summary()
                .filter(summary -> !isOneService && summary.grouping() == Request.Grouping.TOGETHER)
                .ifPresent(summary -> builder.groupValues(Stream.concat(
                                Stream.ofNullable(summaries.by()),
                                Workload.PARTS.stream()
                                        .filter(part -> summary.values().stream()
                                                .noneMatch(value -> value.name().equals(part))))
                        .collect(Collectors.joining(","))));
    }
}
