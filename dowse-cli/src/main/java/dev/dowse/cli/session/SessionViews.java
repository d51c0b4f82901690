package dev.dowse.cli.session;

import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.TargetOptions;
import dev.dowse.cli.session.daemon.Snapshots;
import dev.dowse.cli.session.definition.Channel;
import dev.dowse.cli.session.definition.ContinuousProfile;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.cli.session.protocol.Registry;
import dev.dowse.cli.session.protocol.Session;
import dev.dowse.cli.trace.ReportCommand;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

/** The commands that show sessions, and what they have recorded. */
final class SessionViews {
    private SessionViews() {}

    static String describe(SessionScope scope) {
        if (scope.isNobody()) {
            return "nobody";
        }
        return TargetOptions.describe(scope.target().orElseGet(Target.Machine::new))
                + (scope.follows() ? ", with new children" : "");
    }

    private static String describe(ContinuousProfile profile) {
        return profile.frequency() + " Hz, "
                + profile.storage()
                        .map(storage -> "in pieces of " + Quantities.spell(storage.piece()) + ", kept for "
                                + Quantities.spell(storage.keptTime()) + " and up to "
                                + SessionText.size(storage.keptBytes()))
                        .orElse("only exported");
    }

    private static String outputOf(Definition session) {
        return session.writes() ? session.output().toString() : "none";
    }

    /** What a session does beside recording its channels, for its line in a list. */
    private static String extrasOf(Definition session) {
        String extras = Stream.of(
                        session.profile().map(_ -> "profile"),
                        session.exports().prometheus().map(address -> "prometheus " + address),
                        session.exports().otlp().map(_ -> "otlp"))
                .flatMap(Optional::stream)
                .collect(Collectors.joining(", "));
        return extras.isEmpty() ? "" : "  (" + extras + ")";
    }

    private static String accountOf(String channel, Map<String, String> accounts) {
        return accounts.containsKey(channel) ? "; " + accounts.get(channel) : "";
    }

    private static String stateOf(Session.State state) {
        if (!state.failures().isEmpty()) {
            return "failed";
        }
        return state.pid().isEmpty() ? "dead" : state.definition().isStarted() ? "started" : "stopped";
    }

    private static void print(String line) {
        System.out.println(Messages.escaped(line));
    }

    /** Prints a session's state; false if the session has failed or died. */
    private static boolean show(Session session) throws IOException {
        // Bringing the accounts up to date can be what fails, so the state is asked for after that.
        Map<String, String> accounts = session.state().pid().isPresent() ? session.accounts() : Map.of();
        Session.State state = session.state();
        Definition definition = state.definition();
        print("session " + definition.name() + ": " + stateOf(state)
                + (definition.takesSnapshots() ? ", a flight recorder" : ""));
        state.failures().forEach(failure -> print("  error    " + failure));
        print("  process  "
                + (state.pid().isPresent()
                        ? state.pid().getAsLong()
                        : "has died; the probes are gone, and the output can be read"));
        print("  output   " + outputOf(definition));
        print("  target   "
                + (!definition.scope().isForMachineByDefault()
                        ? describe(definition.scope())
                        : "none, so a start is for the whole machine"));
        definition.triggers().forEach(event -> print("  trigger  " + event));
        if (definition.exports().isAny() && state.pid().isPresent()) {
            session.exports().forEach(line -> print("  export   " + line));
        }
        definition
                .profile()
                .ifPresent(profile ->
                        print("  profile  " + describe(profile) + accountOf(Folders.CONTINUOUS_PROFILE, accounts)));
        for (Channel channel : definition.channels()) {
            Channel.Buffer buffer = channel.buffer();
            print("  channel " + channel.name() + ": " + (channel.isEnabled() ? "enabled" : "disabled")
                    + (buffer.overwrites() ? ", overwrite" : ", discard")
                    + (buffer.bytes() == 0 ? "" : ", " + SessionText.size(buffer.bytes()))
                    + (definition.records(channel) ? "" : ", only exported")
                    + accountOf(channel.name(), accounts));
            if (!channel.context().isEmpty()) {
                print("    context   " + String.join(", ", channel.context()));
            }
            channel.rules()
                    .forEach(rule -> print((rule.isEnabled() ? "    enabled   " : "    disabled  ") + rule.label()));
        }
        return state.pid().isPresent() && state.failures().isEmpty();
    }

    @CommandLine.Command(
            description = "List this user's sessions, or show one. 'dowse list' gives the events that there are.",
            footer = {"", "Example:", "  dowse session list"})
    static final class ListAll implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            if (choice.isGiven()) {
                show(choice.find());
                return 0;
            }
            if (choice.namesKernel()) {
                throw new RequestException(
                        "this lists sessions; for the kernel's events, as LTTng's -k gives them, run 'dowse list tracepoint:'");
            }
            Registry registry = Registry.ofThisUser();
            List<String> names = registry.names();
            if (names.isEmpty()) {
                Messages.say("there is no session; 'dowse session create NAME' makes one");
            }
            int width = names.stream().mapToInt(String::length).max().orElse(0);
            for (String name : names) {
                try {
                    Session.State state = registry.find(Optional.of(name)).state();
                    print((registry.current().equals(Optional.of(name)) ? "* " : "  ")
                            + name
                            + " ".repeat(width - name.length() + 2)
                            + String.format(Locale.ROOT, "%-9s", stateOf(state))
                            + outputOf(state.definition())
                            + extrasOf(state.definition())
                            + (state.pid().isEmpty() ? "  (its process has died; the output can be read)" : "")
                            + (state.failures().isEmpty() ? "" : "  ('dowse session status " + name + "' says why)"));
                } catch (RequestException e) {
                    // The session has just been destroyed.
                }
            }
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Show a session: its target, channels and events, and how much it has recorded and lost.",
            footer = {"", "Example:", "  dowse session status web"})
    static final class Status implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            return show(choice.find()) ? 0 : ExitStatus.OWN_FAILURE;
        }
    }

    @CommandLine.Command(
            description =
                    "Print what a session has written, channel by channel; of a flight recorder, the last snapshot.",
            footer = {"", "Example:", "  dowse session view web | grep ENOENT"})
    static final class View implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Override
        public Integer call() throws IOException {
            Session session = choice.find();
            Session.State state = session.state();
            if (state.pid().isPresent()) {
                session.accounts();
            }
            Definition definition = state.definition();
            Path folder = definition.takesSnapshots()
                    ? Snapshots.latestIn(definition.output()).orElse(definition.output())
                    : definition.output();
            List<Path> recordings = Stream.concat(
                            definition.channels().stream().map(channel -> folder.resolve(channel.name())),
                            definition
                                    .profile()
                                    .map(_ -> definition.output().resolve(Folders.CONTINUOUS_PROFILE))
                                    .stream())
                    .filter(Files::isDirectory)
                    .toList();
            if (recordings.isEmpty()) {
                throw new RequestException("session " + session.name() + " has written nothing yet; "
                        + (definition.takesSnapshots()
                                ? "take a snapshot first"
                                : definition.writes()
                                        ? "enable an event, then start and stop it"
                                        : "it only exports, unless a channel has --tracefile-size or --overwrite"));
            }
            int status = 0;
            for (Path recording : recordings) {
                if (recordings.size() > 1) {
                    print("==> " + recording + " <==");
                }
                status = Math.max(
                        status,
                        new CommandLine(new ReportCommand())
                                .setExecutionExceptionHandler((e, _, _) -> ExitStatus.failed(e))
                                .execute(recording.toString()));
            }
            return status;
        }
    }
}
