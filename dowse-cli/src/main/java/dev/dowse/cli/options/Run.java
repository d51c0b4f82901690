package dev.dowse.cli.options;

import dev.dowse.Command;
import dev.dowse.Tracer;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.RawArguments;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** What the commands that capture have in common: a target, a command, and the way from the start to the exit status. */
public final class Run {
    /** Takes a tracer's events, to its end. */
    public interface Consumption {
        void of(Tracer tracer) throws IOException, InterruptedException;
    }

    /** Takes a tracer's events, beside a second tracer of the same target. */
    public interface Joint {
        void of(Tracer tracer, Optional<Tracer> second) throws IOException, InterruptedException;
    }

    @Mixin
    private final TargetOptions targets = new TargetOptions();

    @Option(names = "--user", paramLabel = "NAME", description = "Run the command as this user.")
    private @Nullable String user;

    @Parameters(paramLabel = "COMMAND", hidden = true)
    private List<String> argv = new ArrayList<>();

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    private final Launcher launcher;
    private final Interruptions interruptions;
    private final Set<Integer> named = ConcurrentHashMap.newKeySet();

    public Run(Launcher launcher, Interruptions interruptions) {
        this.launcher = launcher;
        this.interruptions = interruptions;
    }

    /** Whether a command can run another. */
    public static boolean isIn(CommandSpec command) {
        return command.userObject() instanceof Run
                || command.mixins().values().stream().anyMatch(Run::isIn);
    }

    public List<String> argv() {
        return argv;
    }

    /** A folder cannot be a command, so in the place of one it is a recording. After "--" it is taken as given. */
    public Optional<Path> folder() {
        return Objects.requireNonNull(spec)
                        .commandLine()
                        .getParseResult()
                        .originalArgs()
                        .contains("--")
                ? Optional.empty()
                : argv().stream().findFirst().map(RawArguments::path).filter(Files::isDirectory);
    }

    public OtherMeanings otherMeanings() {
        return new OtherMeanings(Objects.requireNonNull(spec).commandLine().getParseResult(), argv);
    }

    /** A new request builder, with the target set. */
    public Request.Builder request() {
        targets.checkUsers(!argv.isEmpty(), user);
        Request.Builder builder = Request.builder().warnings(Messages::say);
        targets.applyTo(builder);
        return builder;
    }

    /**
     * Runs the trace, and gives the exit status. {@code destination} is what to call the output if it cannot be
     * written.
     */
    public int execute(Request request, String destination, Consumption consumption) throws InterruptedException {
        return execute(request, Optional.empty(), destination, (tracer, _) -> consumption.of(tracer));
    }

    /** Whether a process is the command, or was given with -p. */
    public boolean isNamed(int pid) {
        return named.contains(pid);
    }

    public boolean wasInterrupted() {
        return interruptions.haveCome();
    }

    public int execute(Request request, Optional<Request> second, String destination, Joint consumption)
            throws InterruptedException {
        if (argv.isEmpty()) {
            launcher.dismiss();
            return trace(request, second, null, destination, consumption) ? 0 : ExitStatus.OWN_FAILURE;
        }
        // The command is never closed: a signal may have to be passed on until the JVM exits, which ends a command that
        // still waits.
        Command command = launcher.command(argv, Optional.ofNullable(user));
        if (request.targeting().target().isEmpty()) {
            named.add(command.pid());
        }
        boolean traced = trace(request, second, command, destination, consumption);
        int status = awaitEnd(command, argv.getFirst());
        return traced ? status : ExitStatus.OWN_FAILURE;
    }

    /** Waits for a command, which can outlast its trace, and gives its exit status. */
    public static int awaitEnd(Command command, String name) {
        if (!command.endsWithin(Duration.ofMillis(200))) {
            Messages.say("detached; waiting for " + name + " (" + command.pid() + ") to end");
        }
        return command.waitFor();
    }

    /** Whether a write failed only because its reader has left. Any other failure is reported to the user. */
    public static boolean isHarmless(IOException e, String destination) {
        boolean readerLeft = Launcher.hasReaderLeft(e);
        if (!readerLeft) {
            Messages.say("cannot write to " + destination + ": " + e.getMessage() + "; tracing has stopped");
        }
        return readerLeft;
    }

    /**
     * Runs the trace. False if it failed after it had started; a command then goes on, and is still to be waited for.
     */
    private boolean trace(
            Request request, Optional<Request> second, @Nullable Command command, String destination, Joint consumption)
            throws InterruptedException {
        Optional<Tracer> beside =
                second.map(other -> command == null ? Tracer.attach(other) : Tracer.attach(other, command));
        Tracer started = interruptions.starting(
                () -> command == null ? Tracer.attach(request) : Tracer.launch(request, command),
                Tracer::stop,
                command);
        try (Tracer tracer = started;
                Tracer _ = beside.orElse(null)) {
            named.addAll(tracer.pids());
            // A dump that is taken at once is over by now.
            boolean lasts = !(request.mode() instanceof Mode.Threads)
                    || command != null
                    || request.tuning().timeLimit().isPresent();
            request.targeting()
                    .target()
                    .filter(_ -> lasts)
                    .ifPresent(target -> announce(target, tracer.probeCount(), command != null));
            consumption.of(tracer, beside);
            return true;
        } catch (IOException e) {
            return isHarmless(e, destination);
        } catch (RuntimeException e) {
            ExitStatus.failed(e);
            return false;
        }
    }

    private static void announce(Target target, int probes, boolean hasCommand) {
        String count = probes == 0 ? "" : " with " + probes + (probes == 1 ? " probe" : " probes");
        Messages.say("tracing " + TargetOptions.describe(target) + count
                + (hasCommand ? " until the command ends" : "; Ctrl-C stops"));
    }
}
