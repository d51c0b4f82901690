package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.cli.console.Destination;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.Run;
import dev.dowse.cli.options.TargetOptions;
import dev.dowse.cli.top.LiveView;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@CommandLine.Command(
        name = "top",
        addMethodSubcommands = false,
        description = "Show a program's threads, functions, syscalls, waits and requests live.",
        customSynopsis = "dowse top [TARGET] [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "Keys: Tab or 1 to 5 choose the table, the arrows a row, and Enter opens its stacks;",
            "  s sorts, / filters, Space pauses, Esc goes back, and q ends.",
            "",
            "Without a terminal, or with -o or --format, each interval is printed, as text or json.",
            "",
            "Examples:",
            "  dowse top -p 4711",
            "  dowse top -p 4711 --interval 10s -o load.json"
        })
public final class TopCommand implements Callable<Integer> {
    @Mixin
    private final Run run;

    @Option(
            names = "--interval",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "How often to show anew (1s).")
    private Duration interval = Duration.ofSeconds(1);

    @Option(
            names = {"-e", "--event"},
            paramLabel = "REQUEST",
            description =
                    "These requests, also through TLS, such as http or requests. By default all that are plain; none reads none.")
    private List<String> events = new ArrayList<>();

    @Mixin
    private final AnalysisOptions options = new AnalysisOptions();

    @Mixin
    private final FormatOptions formats = new FormatOptions(FormatOptions.Format.TEXT, FormatOptions.Format.JSON);

    @Mixin
    private final TopOption top = new TopOption();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    public TopCommand(Launcher launcher, Interruptions interruptions) {
        run = new Run(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (run.folder().isPresent()) {
            throw new RequestException("top shows a running program, and "
                    + run.folder().get() + " is a folder; read a recording with 'dowse report'");
        }
        Request.Builder builder = options.request(run).overview(interval);
        events.forEach(builder::event);
        Request request = builder.build();
        UnaryOperator<Output> layout = top.layout();
        if (!formats.isGiven() && LiveView.hasTerminal()) {
            String subject =
                    request.targeting().target().map(TargetOptions::describe).orElse(String.join(" ", run.argv()));
            return run.execute(request, "the terminal", tracer -> LiveView.show(tracer, subject));
        }
        try (Destination destination = formats.destination(false)) {
            destination.keepApartFrom(request, run.argv());
            return run.execute(
                    request,
                    destination.name(),
                    tracer ->
                            formats.sayTotals(tracer.writeTo(layout.apply(formats.output(destination))), destination));
        }
    }
}
