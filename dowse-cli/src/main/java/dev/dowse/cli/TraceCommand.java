package dev.dowse.cli;

import dev.dowse.Command;
import dev.dowse.Launcher;
import dev.dowse.Tracer;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "trace",
        description = "Show function calls and system calls as they happen.",
        customSynopsis = "dowse trace [TARGET] [-e EVENT]... [OPTION]... [-- COMMAND...]",
        sortOptions = false,
        footer = {
            "",
            "Events:",
            "  openat,close  %%file  !futex  open*     syscalls, by name, class, negation or glob",
            "  call:OBJECT:FUNCTION                   each call, with its result and duration",
            "  uprobe:OBJECT:WHERE                    reaching a function, FILE:LINE, FUNCTION+OFFSET or 0xADDRESS",
            "  uretprobe:OBJECT:FUNCTION              each return",
            "  usdt:OBJECT:PROVIDER:NAME              a USDT marker",
            "  fault:major  fault:minor  fault:all    page faults",
            "",
            "Values and a filter can follow a probe:",
            "  'call:./server:parse(req->len, path=str(req->path)) if req->len > 4K'",
            "",
            "Examples:",
            "  dowse trace -e call:libc:malloc -e openat -- ls /",
            "  dowse trace -p 4711 --duration 10      what is slow, or stuck?",
            "  dowse trace --errno ENOENT -- app      which file is missing?",
            "  dowse trace -p 4711 -s --time 10s      which syscalls, how often, how long?",
            "  dowse trace -p 4711 -s --stack -e 'call:libc:malloc if size > 1M'",
            "  dowse trace --tree -- make             what ran in this build?"
        })
final class TraceCommand implements Callable<Integer> {
    @Mixin
    private final TargetOptions targets = new TargetOptions();

    @Option(names = "--user", paramLabel = "NAME", description = "Run the command as this user.")
    private @Nullable String user;

    @Mixin
    private final EventOptions events = new EventOptions();

    @Mixin
    private final OutputOptions outputs = new OutputOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this.")
    @SuppressWarnings("unused")
    private boolean help;

    /** strace's ways to ask for what dowse always does. */
    @Option(
            names = {"-y", "-T", "-q"},
            hidden = true)
    @SuppressWarnings("unused")
    private boolean[] alwaysSo = {};

    @Option(names = "-c", hidden = true)
    private boolean straceSummary;

    @Parameters(paramLabel = "COMMAND", hidden = true)
    private List<String> argv = new ArrayList<>();

    private final Launcher launcher;
    private final Interruptions interruptions;

    TraceCommand(Launcher launcher, Interruptions interruptions) {
        this.launcher = launcher;
        this.interruptions = interruptions;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        Request request = request();
        try (Destination destination = outputs.destination()) {
            if (argv.isEmpty()) {
                launcher.dismiss();
                return trace(request, null, destination) ? 0 : Main.OWN_FAILURE;
            }
            // Never closed: a signal may have to be passed on until the JVM exits, which ends a command still held.
            Command command = launcher.command(argv, Optional.ofNullable(user));
            boolean traced = trace(request, command, destination);
            if (!command.endsWithin(Duration.ofMillis(200))) {
                Messages.say("detached; waiting for " + argv.getFirst() + " (" + command.pid() + ") to end");
            }
            int status = command.waitFor();
            return traced ? status : Main.OWN_FAILURE;
        }
    }

    private Request request() {
        if (straceSummary) {
            throw new RequestException("there is no -c; use -s for a summary, and put a command after --");
        }
        if (outputs.isSummaryOnly() && !argv.isEmpty() && argv.getFirst().matches("\\d+")) {
            throw new RequestException(
                    "-s asks for a summary; for longer strings use --string-limit " + argv.getFirst());
        }
        if (user != null && argv.isEmpty()) {
            throw new RequestException("--user runs a command as " + user + "; to trace that user's processes use -u");
        }
        Request.Builder builder = Request.builder().debugFiles(debug.files()).warnings(Messages::say);
        targets.applyTo(builder);
        events.applyTo(builder, !outputs.wantsTreeAlone());
        outputs.applyTo(builder);
        return builder.build();
    }

    /** False if it failed after it had started; a command then goes on, and is still to be waited for. */
    private boolean trace(Request request, @Nullable Command command, Destination destination)
            throws InterruptedException {
        Tracer started = interruptions.starting(
                () -> command == null ? Tracer.attach(request) : Tracer.launch(request, command), command);
        try (Tracer tracer = started) {
            request.target().ifPresent(target -> announce(target, tracer.probeCount(), command != null));
            Totals totals = tracer.writeTo(outputs.output(destination));
            if (!destination.isStandardError()) {
                Messages.say(totals.toString());
            }
            return true;
        } catch (IOException e) {
            boolean readerLeft = "Broken pipe".equals(e.getMessage());
            if (!readerLeft) {
                Messages.say("cannot write to " + destination.name() + ": " + e.getMessage() + "; tracing has stopped");
            }
            return readerLeft;
        } catch (RuntimeException e) {
            Main.failed(e);
            return false;
        }
    }

    private static void announce(Target target, int probes, boolean hasCommand) {
        String count = probes == 0 ? "" : " with " + probes + (probes == 1 ? " probe" : " probes");
        Messages.say("tracing " + TargetOptions.describe(target) + count
                + (hasCommand ? " until the command ends" : "; Ctrl-C stops"));
    }
}
