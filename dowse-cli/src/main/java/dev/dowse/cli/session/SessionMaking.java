package dev.dowse.cli.session;

import dev.dowse.OutputFile;
import dev.dowse.Tracer;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.ExportOptions;
import dev.dowse.cli.options.TargetOptions;
import dev.dowse.cli.session.daemon.Server;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.Exports;
import dev.dowse.cli.session.definition.SessionParser;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.cli.session.protocol.Registry;
import dev.dowse.cli.session.protocol.Session;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that make sessions, and keep their definitions. */
final class SessionMaking {
    static final String SERVE = "serve";
    private static final String AGENT = "--agent";
    private static final String SUFFIX = ".session";

    private SessionMaking() {}

    private static void create(Definition session, Launcher launcher) throws IOException {
        List<String> command = new ArrayList<>(List.of(launcher.path().toString(), "session", SERVE));
        if (session.isAgent()) {
            command.add(AGENT);
        }
        Session.create(Registry.ofThisUser(), session, command, Messages::say);
        announce(session);
    }

    private static void announce(Definition session) {
        Messages.say("created session " + session.name()
                + (session.writes()
                        ? ", whose " + (session.takesSnapshots() ? "snapshots go" : "recording goes") + " to "
                                + session.output()
                        : ", which only exports"));
        if (session.isStarted()) {
            SessionSwitches.announceStart(session);
        }
    }

    private static void requireOutput(Definition session) {
        if (session.writes()) {
            Folders.requireUsable(session.output());
        }
    }

    private static Path usualFolder() {
        Map<String, String> variables = System.getenv();
        return Path.of(variables.getOrDefault("XDG_CONFIG_HOME", Folders.home() + "/.config"), "dowse", "sessions");
    }

    @CommandLine.Command(
            description =
                    "Make a session, and make it the current one. Without a target, it traces what it tracks, or else the whole machine.",
            sortOptions = false,
            footer = {
                "",
                "Examples:",
                "  dowse session create web -o ./web-trace -p 4711",
                "  dowse session create box --snapshot -p 4711 --trigger 'call:app:handle if duration > 200ms'",
                "  dowse session create agent --unit nginx --profile --prometheus :9464"
            })
    static final class Create implements Callable<Integer> {
        @Parameters(paramLabel = "NAME", arity = "0..1", description = "By default, auto and the time.")
        private @Nullable String name;

        @Option(
                names = {"-o", "--output"},
                paramLabel = "DIR",
                description = "A new or empty folder; by default in ~/dowse-traces.")
        private @Nullable Path output;

        @Option(
                names = "--snapshot",
                description = "A flight recorder: keep the newest events in memory, and write only snapshots.")
        private boolean takesSnapshots;

        @Option(names = "--trigger", paramLabel = "EVENT", description = "Take a snapshot whenever this happens.")
        private List<String> triggers = new ArrayList<>();

        @Mixin
        private final TargetOptions targets = new TargetOptions();

        @Mixin
        private final AgentOptions agent = new AgentOptions();

        @Mixin
        private final ExportOptions export = new ExportOptions();

        private final Launcher launcher;

        Create(Launcher launcher) {
            this.launcher = launcher;
        }

        @Override
        public Integer call() throws IOException {
            Request.Builder request = Request.builder();
            targets.applyTo(request);
            SessionScope scope = agent.applyTo(SessionScope.of(request.build()));
            if (scope.target().orElse(null) instanceof Target.Cgroup(Path path) && Files.exists(path)) {
                scope = scope.with(new Target.Cgroup(path.toAbsolutePath()));
            }
            String given = name != null ? name : "auto-" + Definition.timestamp();
            Exports exports = new Exports(export.prometheus(), export.otlp());
            Definition session = new Definition(
                    given,
                    output == null ? Definition.usualOutput(given) : Folders.absolute(output),
                    scope,
                    takesSnapshots,
                    triggers.stream().map(SessionEvents::absolute).toList(),
                    exports,
                    agent.profile(exports),
                    List.of(),
                    false);
            Request.Builder all = scope.request();
            session.triggers().forEach(all::event);
            Tracer.check(all.build());
            requireOutput(session);
            if (!takesSnapshots && !Folders.names(session.output()).isEmpty()) {
                throw new RequestException(session.output() + " is not empty; give -o a new folder");
            }
            create(session, launcher);
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Write a session's definition to a file, which you can edit.",
            sortOptions = false,
            footer = {"", "Example:", "  dowse session save web -o /etc/dowse/web.session"})
    static final class Save implements Callable<Integer> {
        @Mixin
        private final SessionChoice.Named choice = new SessionChoice.Named();

        @Option(
                names = {"-o", "--output-path"},
                paramLabel = "PATH",
                description = "A file, a folder, or - for standard output; by default ~/.config/dowse/sessions.")
        private @Nullable Path path;

        @Option(
                names = {"-f", "--force"},
                description = "Replace the file that is there.")
        private boolean force;

        @Override
        public Integer call() throws IOException {
            Definition session = choice.find().state().definition();
            String text = "# 'dowse session load FILE' makes this session.\n" + SessionText.of(session);
            if (path != null && path.toString().equals("-")) {
                System.out.print(text);
                return 0;
            }
            Path place = path != null ? path : usualFolder();
            Path file = path == null || Files.isDirectory(place) ? place.resolve(session.name() + SUFFIX) : place;
            boolean exists = Files.exists(file, LinkOption.NOFOLLOW_LINKS);
            // The new file takes the name, and so would take the place of /dev/null or /dev/stdout.
            if (exists && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
                throw new RequestException(file + " is not a regular file; give -o one, or - for standard output");
            }
            if (exists && !force) {
                throw new RequestException(file + " exists; --force replaces it");
            }
            try {
                if (exists) {
                    try (OutputFile old = OutputFile.open(file)) {
                        old.keepApartFrom(session.scope().request().build());
                    }
                }
                Folders.replace(file, text);
            } catch (IOException e) {
                throw new RequestException(
                        "cannot write " + file + ": " + Folders.explain(e) + "; give -o another path", e);
            }
            Messages.say("saved session " + session.name() + " in " + file);
            return 0;
        }
    }

    @CommandLine.Command(
            description = "Make the session that a file defines. A recording that is already in its output goes on.",
            sortOptions = false,
            footer = {"", "Example:", "  dowse session load /etc/dowse/web.session"})
    static final class Load implements Callable<Integer> {
        @Parameters(paramLabel = "FILE|NAME", arity = "0..1", description = "A file, or the name of a saved session.")
        private @Nullable String argument;

        @Option(
                names = {"-i", "--input-path"},
                paramLabel = "PATH",
                description = "The file, or the folder in which NAME was saved.")
        private @Nullable Path input;

        @Option(names = "--override-name", paramLabel = "NAME", description = "Give the session another name.")
        private @Nullable String name;

        @Option(
                names = {"-o", "--output"},
                paramLabel = "DIR",
                description = "Give it another output.")
        private @Nullable Path output;

        @Option(
                names = "--foreground",
                description = "Be the session's process, as under systemd. SIGTERM destroys it.")
        private boolean staysInForeground;

        private final Launcher launcher;
        private final Interruptions interruptions;

        Load(Launcher launcher, Interruptions interruptions) {
            this.launcher = launcher;
            this.interruptions = interruptions;
        }

        @Override
        public Integer call() throws IOException, InterruptedException {
            Definition read = SessionParser.load(file(), true);
            Definition session = read.renamed(
                    name != null ? name : read.name(), output != null ? Folders.absolute(output) : read.output());
            requireOutput(session);
            if (!staysInForeground) {
                create(session, launcher);
                return SessionSwitches.verdict(Registry.ofThisUser().find(Optional.of(session.name())));
            }
            Server server = Server.start(Registry.ofThisUser(), session, Messages::say);
            interruptions.endWith(server::end);
            announce(session);
            server.awaitEnd();
            return 0;
        }

        private Path file() {
            if (input != null && !Files.isDirectory(input)) {
                return input;
            }
            if (argument == null) {
                throw new RequestException("there is nothing to load; give a file, or the name of a saved session");
            }
            Path saved = (input != null ? input : usualFolder()).resolve(argument + SUFFIX);
            Path given = Path.of(argument);
            boolean isFile =
                    input == null && ((Files.exists(given) && !Files.isDirectory(given)) || !Files.exists(saved));
            return isFile ? given : saved;
        }
    }

    /** The hidden command that runs a session's process, which {@link #create} starts. */
    @CommandLine.Command(hidden = true)
    static final class Serve implements Callable<Integer> {
        /** The launcher reads this option, and chooses the JVM's settings by it. */
        @Option(names = AGENT)
        @SuppressWarnings("unused")
        private boolean isAgent;

        private final Interruptions interruptions;

        Serve(Interruptions interruptions) {
            this.interruptions = interruptions;
        }

        @Override
        public Integer call() throws IOException, InterruptedException {
            Server server = Server.startFor(Registry.ofThisUser(), System.in, System.out, Messages::say)
                    .orElse(null);
            if (server == null) {
                return ExitStatus.OWN_FAILURE;
            }
            interruptions.endWith(server::end);
            server.awaitEnd();
            return 0;
        }
    }
}
