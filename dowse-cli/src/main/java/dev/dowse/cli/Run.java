package dev.dowse.cli;

import dev.dowse.Command;
import dev.dowse.Launcher;
import dev.dowse.Tracer;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What the commands that capture have in common: a target, a command, and the way from the start to the exit status. */
final class Run {
    /** Takes a tracer's events, to its end. */
    interface Consumption {
        void of(Tracer tracer) throws IOException, InterruptedException;
    }

    @Mixin
    private final TargetOptions targets = new TargetOptions();

    @Option(names = "--user", paramLabel = "NAME", description = "Run the command as this user.")
    private @Nullable String user;

    @Parameters(paramLabel = "COMMAND", hidden = true)
    private List<String> argv = new ArrayList<>();

    private final Launcher launcher;
    private final Interruptions interruptions;

    Run(Launcher launcher, Interruptions interruptions) {
        this.launcher = launcher;
        this.interruptions = interruptions;
    }

    List<String> argv() {
        return argv;
    }

    /** With the target set. */
    Request.Builder request() {
        if (user != null && argv.isEmpty()) {
            throw new RequestException("--user runs a command as " + user + "; to trace that user's processes use -u");
        }
        Request.Builder builder = Request.builder().warnings(Messages::say);
        targets.applyTo(builder);
        return builder;
    }

    /** Gives the exit status. {@code destination} is what to call the output if it cannot be written. */
    int execute(Request request, String destination, Consumption consumption) throws InterruptedException {
        if (argv.isEmpty()) {
            launcher.dismiss();
            return trace(request, null, destination, consumption) ? 0 : Main.OWN_FAILURE;
        }
        // Never closed: a signal may have to be passed on until the JVM exits, which ends a command still held.
        Command command = launcher.command(argv, Optional.ofNullable(user));
        boolean traced = trace(request, command, destination, consumption);
        if (!command.endsWithin(Duration.ofMillis(200))) {
            Messages.say("detached; waiting for " + argv.getFirst() + " (" + command.pid() + ") to end");
        }
        int status = command.waitFor();
        return traced ? status : Main.OWN_FAILURE;
    }

    /** False if it failed after it had started; a command then goes on, and is still to be waited for. */
    private boolean trace(Request request, @Nullable Command command, String destination, Consumption consumption)
            throws InterruptedException {
        Tracer started = interruptions.starting(
                () -> command == null ? Tracer.attach(request) : Tracer.launch(request, command), command);
        try (Tracer tracer = started) {
            request.target().ifPresent(target -> announce(target, tracer.probeCount(), command != null));
            consumption.of(tracer);
            return true;
        } catch (IOException e) {
            boolean readerLeft = "Broken pipe".equals(e.getMessage());
            if (!readerLeft) {
                Messages.say("cannot write to " + destination + ": " + e.getMessage() + "; tracing has stopped");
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
