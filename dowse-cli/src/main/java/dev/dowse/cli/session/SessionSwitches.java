package dev.dowse.cli.session;

import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.Rule;
import dev.dowse.cli.session.protocol.Registry;
import dev.dowse.cli.session.protocol.Session;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that start, stop, cut and end a session's recording. */
final class SessionSwitches {
    private SessionSwitches() {}

    static void announceStart(Definition session) {
        Messages.say("session " + session.name() + " is tracing " + SessionViews.describe(session.scope())
                + (session.scope().isForMachineByDefault() ? ", since it has no target and tracks nothing" : ""));
        if (session.profile().isEmpty()
                && session.channels().stream()
                        .filter(Channel::isEnabled)
                        .flatMap(channel -> channel.rules().stream())
                        .noneMatch(Rule::isEnabled)) {
            Messages.say("no event is enabled yet; 'dowse session enable-event' adds some");
        }
    }

    private static void stop(Session session) throws IOException {
        session.change(definition -> definition.started(false));
        session.accounts()
                .forEach((channel, account) -> Messages.say(session.name() + ", " + channel + ": " + account));
    }

    /** Says what has failed in a session, and gives the exit status. */
    static int verdict(Session session) throws IOException {
        List<String> failures = session.state().failures();
        failures.forEach(Messages::say);
        return failures.isEmpty() ? 0 : ExitStatus.OWN_FAILURE;
    }

    @CommandLine.Command(
            description = "Start recording a session's enabled events, also in channels that have failed.",
            footer = {"", "Example:", "  dowse session start web"})
    static final class Start implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            Session chosen = choice.find();
            Session.State before = chosen.state();
            if (before.definition().isStarted() && !before.failures().isEmpty()) {
                chosen.retry();
            }
            announceStart(chosen.change(session -> {
                if (!session.isStarted() && session.scope().isNobody()) {
                    throw new RequestException("session " + session.name() + " tracks nobody; add a process with"
                            + " 'dowse session track -p PID', or the whole machine with 'track --all'");
                }
                if (!session.isStarted()
                        && session.scope().target().isPresent()
                        && session.scope().living().target().isEmpty()) {
                    throw new RequestException("every process that session " + session.name()
                            + " tracks has ended; add one with 'dowse session track -p PID'");
                }
                return session.started(true);
            }));
            return verdict(chosen);
        }
    }

    @CommandLine.Command(
            description = "Stop recording, and take the probes out. The recording is then whole, and can go on later.",
            footer = {"", "Example:", "  dowse session stop web && babeltrace2 ./web-trace"})
    static final class Stop implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            Session session = choice.find();
            stop(session);
            Messages.say("stopped session " + session.name());
            return verdict(session);
        }
    }

    @CommandLine.Command(
            description =
                    "Begin a new piece in each channel, and print those that have ended, which can be read or moved.",
            footer = {"", "Example:", "  dowse session rotate web"})
    static final class Rotate implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            Session session = choice.find();
            session.rotate().forEach(piece -> System.out.println(Messages.escaped(piece)));
            return verdict(session);
        }
    }

    @CommandLine.Command(
            description = "Write what a flight recorder holds.",
            customSynopsis = "dowse session snapshot [record] [SESSION] [-n LABEL] [-o DIR]",
            footer = {"", "Example:", "  dowse session snapshot web -n before-restart"})
    static final class Snapshot implements Callable<Integer> {
        @Mixin
        private final SessionChoice choice = new SessionChoice();

        @Parameters(arity = "0..2", hidden = true)
        private List<String> words = new ArrayList<>();

        @Option(
                names = {"-n", "--name"},
                paramLabel = "LABEL",
                description = "Add this to the snapshot's name.")
        private @Nullable String label;

        @Option(
                names = {"-o", "--output"},
                paramLabel = "DIR",
                description = "Put it in this folder, and not in the session's.")
        private @Nullable Path output;

        @Override
        public Integer call() throws IOException {
            List<String> names = words.stream().dropWhile("record"::equals).toList();
            if (names.size() > 1) {
                throw new RequestException("'" + names.getLast() + "' is one argument too many; give a folder with -o");
            }
            Optional.ofNullable(label).ifPresent(given -> Definition.requireName("a snapshot", given));
            Session session = choice.find(names.isEmpty() ? null : names.getFirst());
            Messages.say(session.snapshot(Optional.ofNullable(output), Optional.ofNullable(label)));
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Stop a session and end its process. What it has written stays.",
            footer = {"", "Example:", "  dowse session destroy web"})
    static final class Destroy implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Option(
                names = {"-a", "--all"},
                description = "Every session of this user's.")
        private boolean all;

        @Override
        public Integer call() throws IOException {
            if (all && choice.isGiven()) {
                throw new RequestException("--all destroys every session, and one was named; give either");
            }
            Registry registry = Registry.ofThisUser();
            List<Session> sessions = all
                    ? registry.names().stream()
                            .map(name -> registry.find(Optional.of(name)).sendMessagesTo(Messages::say))
                            .toList()
                    : List.of(choice.find());
            int status = 0;
            for (Session session : sessions) {
                Session.State state = session.state();
                if (state.pid().isPresent()
                        && (state.definition().isStarted() || !state.failures().isEmpty())) {
                    stop(session);
                    // Destroying is how a session that is known to have failed is cleared away.
                    if (verdict(session) != 0 && state.failures().isEmpty()) {
                        status = ExitStatus.OWN_FAILURE;
                        if (writesAtStop(state.definition())) {
                            Messages.say("session " + session.name()
                                    + " is kept for that; another destroy gives its events up");
                            continue;
                        }
                    }
                }
                session.destroy();
                Path output = state.definition().output();
                Messages.say("destroyed session " + session.name()
                        + (Folders.names(output).isEmpty()
                                ? ", which wrote nothing"
                                : "; what it wrote is in " + output));
            }
            return status;
        }

        private static boolean writesAtStop(Definition session) {
            return !session.takesSnapshots()
                    && session.channels().stream()
                            .anyMatch(channel -> channel.buffer().overwrites());
        }
    }

    @CommandLine.Command(
            description = "Make a session the current one.",
            footer = {"", "Example:", "  dowse session set-session web"})
    static final class Choose implements Callable<Integer> {
        @Parameters(paramLabel = "SESSION")
        private String name = "";

        @Override
        public Integer call() throws IOException {
            Registry registry = Registry.ofThisUser();
            registry.choose(registry.find(Optional.of(name)).name());
            return 0;
        }
    }
}
