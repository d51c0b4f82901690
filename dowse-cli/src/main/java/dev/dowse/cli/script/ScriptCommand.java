package dev.dowse.cli.script;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.Command;
import dev.dowse.Exporter;
import dev.dowse.Script;
import dev.dowse.cli.console.Destination;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.RawArguments;
import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.EngineOptions;
import dev.dowse.cli.options.ExportOptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.Run;
import dev.dowse.cli.options.TargetOptions;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "script",
        addMethodSubcommands = false,
        description = "Run a program in bpftrace's language.",
        customSynopsis = "dowse script [TARGET] [OPTION]... (-e PROGRAM | FILE) [PARAMETER]...",
        sortOptions = false,
        footer = {
            "",
            "With a target or -c, every probe is scoped to it. Without, a script watches the whole machine.",
            "",
            "Examples:",
            "  dowse script -p 4711 -e 'uprobe:libc:malloc { @bytes = hist(arg0); }'",
            "  dowse script -c 'ls /' -e 't:syscalls:sys_enter_openat { print(str(args->filename)); }'",
            "  dowse script -p 4711 -e 'profile:hz:99 { @[ustack] = count(); } i:s:10 { exit(); }'",
            "  dowse script -l 'tracepoint:sched:*'"
        })
public final class ScriptCommand implements Callable<Integer> {
    private static final int SIGTERM = 15;
    private static final int MOST_BYTES = 4 << 20;

    @Option(names = "-e", paramLabel = "PROGRAM", description = "The script itself, in place of a file.")
    private List<String> programs = new ArrayList<>();

    @Option(names = "-c", paramLabel = "COMMAND", description = "Run this command, and stop when it ends.")
    private @Nullable String command;

    @Option(names = "--user", paramLabel = "NAME", description = "Run the command as this user.")
    private @Nullable String user;

    @Mixin
    private final TargetOptions targets = new TargetOptions();

    @Option(names = "--format", paramLabel = "text|json", description = "The format of the output.")
    private String format = "text";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Write the output here.")
    private String output = "-";

    @Option(names = "-q", description = "Do not say that the probes are attached.")
    private boolean quiet;

    @Option(names = "--no-warnings", description = "Leave out what warnf() says.")
    private boolean hidesWarnings;

    @Option(names = "--dry-run", description = "List all that is refused in the script, and run nothing.")
    private boolean isDryRun;

    /** Output is written as soon as no more is waiting, which serves each of bpftrace's three modes. */
    @Option(names = "-B", hidden = true)
    @SuppressWarnings("unused")
    private @Nullable String buffering;

    @Option(names = "-l", description = "List the probes that match a pattern.")
    private boolean lists;

    @Option(names = "-v", description = "With -l: list their fields and parameters too.")
    private boolean verbose;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Stop after this long, such as 10s.")
    private @Nullable Duration time;

    @Option(names = "--string-limit", paramLabel = "N", description = "Bytes that str() takes (1023).")
    private @Nullable Integer stringLimit;

    @Option(names = "--map-keys", paramLabel = "N", description = "Keys that each map has room for (16384).")
    private @Nullable Integer mapKeys;

    @Mixin
    private final EngineOptions engine = new EngineOptions();

    @Mixin
    private final ExportOptions export = new ExportOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    @Parameters(paramLabel = "PARAMETER", hidden = true)
    private List<String> words = new ArrayList<>();

    private final Launcher launcher;
    private final Interruptions interruptions;

    private ScriptCommand(Launcher launcher, Interruptions interruptions) {
        this.launcher = launcher;
        this.interruptions = interruptions;
    }

    /** Makes the command. Its {@code -f} is the format, as in bpftrace, and so not short for {@code --follow}. */
    public static CommandLine of(Launcher launcher, Interruptions interruptions) {
        CommandLine line = new CommandLine(new ScriptCommand(launcher, interruptions));
        rename(line.getCommandSpec(), "--follow", "--follow", "--follow-forks");
        rename(line.getCommandSpec(), "--format", "-f", "--format");
        return line;
    }

    private static void rename(CommandSpec spec, String name, String... names) {
        OptionSpec option = spec.findOption(name);
        spec.remove(option);
        spec.addOption(option.toBuilder().names(names).build());
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!format.equals("text") && !format.equals("json")) {
            throw new RequestException("a script's format cannot be '" + format
                    + "'; give -f text or json, or --follow to follow children");
        }
        targets.checkUsers(command != null, user);
        Request.Builder builder = Request.builder().warnings(Messages::say).debugFiles(debug.files());
        targets.applyTo(builder);
        engine.applyTo(builder);
        Optional.ofNullable(time).ifPresent(builder::timeLimit);
        if (lists) {
            if (words.size() > 1 || !programs.isEmpty()) {
                throw new RequestException("-l takes one pattern, and no script; put the pattern in quotes");
            }
            System.out.print(new ProbeList(builder.build(), verbose).of(words.isEmpty() ? "*" : words.getFirst()));
            return 0;
        }
        boolean isAimless =
                command == null && builder.build().targeting().target().isEmpty();
        Script script = script(
                command == null && !(builder.build().targeting().target().orElse(null) instanceof Target.Running));
        if (isAimless) {
            builder.target(new Target.Machine());
        }
        Request request = builder.build();
        List<String> argv = command == null ? List.of() : CommandWords.of(command);
        if (isDryRun) {
            return check(script, request, argv);
        }
        try (Destination destination = output.equals("-") ? Destination.standardOutput() : Destination.file(output)) {
            if (programs.isEmpty() && !words.getFirst().equals("-")) {
                destination.keepApartFrom(RawArguments.path(words.getFirst()), "the script");
            }
            destination.keepApartFrom(script);
            destination.keepApartFrom(request, argv);
            return export.run(exporter -> run(script, request, argv, destination, exporter));
        }
    }

    private Script script(boolean isWide) {
        if (programs.size() > 1 || (programs.isEmpty() && words.isEmpty())) {
            throw new RequestException((programs.isEmpty() ? "there is no script" : "there are several scripts")
                    + "; give one, as a file or with -e");
        }
        String text = programs.isEmpty() ? read(words.getFirst()) : programs.getFirst();
        List<String> parameters = new ArrayList<>(programs.isEmpty() ? words.subList(1, words.size()) : words);
        parameters.remove("--");
        String name = programs.isEmpty() ? words.getFirst() : "-e";
        Script script = (isDryRun ? Script.draft(name, text, parameters) : Script.parse(name, text, parameters))
                .withEnvironment(System.getenv());
        // Typed as for 'dowse trace', a command would be ignored and other processes watched.
        if (isWide
                && !parameters.isEmpty()
                && !Pattern.compile("\\$[\\d#]|getopt").matcher(text).find()) {
            throw new RequestException("the script takes no parameter, and was given '" + parameters.getFirst()
                    + "'; to run a command, give it with -c");
        }
        script = stringLimit == null ? script : script.withStringLimit(stringLimit);
        return mapKeys == null ? script : script.withMapKeys(mapKeys);
    }

    private static String read(String file) {
        try (InputStream in = Files.newInputStream(RawArguments.path(file.equals("-") ? "/dev/stdin" : file))) {
            byte[] bytes = in.readNBytes(MOST_BYTES + 1);
            String text = new String(bytes, UTF_8);
            if (text.contains("\0")) {
                throw new RequestException(file + " is not a script in UTF-8; save it so, or run a program with -c");
            }
            if (bytes.length > MOST_BYTES) {
                throw new RequestException(file + " is over 4 MB, which is the most for a script; shorten it");
            }
            return text;
        } catch (IOException e) {
            throw new RequestException(
                    "cannot read the script " + file + " (" + Folders.explain(e)
                            + "); give a file, or the script itself with -e",
                    e);
        }
    }

    private int check(Script script, Request request, List<String> argv) {
        Script.Findings findings;
        if (argv.isEmpty()) {
            launcher.dismiss();
            findings = script.check(request);
        } else {
            try (Command child = launcher.commandOf(argv, Optional.ofNullable(user))) {
                findings = script.check(request, child);
            }
        }
        findings.refusals().forEach(ExitStatus::failed);
        if (!findings.unchecked().isEmpty()) {
            Messages.say("only root can look for " + String.join(", ", findings.unchecked())
                    + "; run with sudo to check those probes and their fields too");
        }
        return findings.refusals().isEmpty() ? 0 : ExitStatus.WRONG_REQUEST;
    }

    private int run(
            Script script, Request request, List<String> argv, Destination destination, Optional<Exporter> exporter)
            throws InterruptedException {
        // The command is never closed, since a signal may have to be passed on until the JVM exits.
        Command child = argv.isEmpty() ? null : launcher.commandOf(argv, Optional.ofNullable(user));
        if (child == null) {
            launcher.dismiss();
        }
        boolean hasExited = false;
        int failure = 0;
        Script.Running started = interruptions.starting(
                () -> child == null ? script.attach(request) : script.launch(request, child),
                Script.Running::stop,
                child);
        try (Script.Running running = started) {
            request.targeting().target().filter(_ -> script.watchesProcesses()).ifPresent(this::announce);
            exporter.ifPresent(ExportOptions::announce);
            exporter.ifPresent(running::alsoExportTo);
            hasExited = running.writeTo(destination.begin(), options());
            failure = running.exitStatus();
        } catch (IOException e) {
            failure = Run.isHarmless(e, destination.name()) ? 0 : ExitStatus.OWN_FAILURE;
        } catch (RuntimeException e) {
            failure = ExitStatus.failed(e);
        }
        int status = child == null ? 0 : hasExited ? end(child, argv.getFirst()) : Run.awaitEnd(child, argv.getFirst());
        return failure != 0 ? failure : status;
    }

    /** Ends the command after the script has called {@code exit()}, as bpftrace does. */
    private static int end(Command child, String name) {
        if (child.endsWithin(Duration.ZERO)) {
            return child.waitFor();
        }
        child.signal(SIGTERM);
        Messages.say("the script called exit(), so " + name + " (" + child.pid() + ") was sent SIGTERM"
                + (child.endsWithin(Duration.ofSeconds(1)) ? "" : "; it is still running"));
        return 0;
    }

    /** Says what is being traced. If that is the whole machine, it is said even with {@code -q}. */
    private void announce(Target target) {
        if (!quiet || target instanceof Target.Machine) {
            Messages.say("tracing " + TargetOptions.describe(target)
                    + (command == null ? "; Ctrl-C stops" : " until the command ends"));
        }
    }

    private Script.Option[] options() {
        return Stream.of(Script.Option.values())
                .filter(option -> switch (option) {
                    case JSON -> format.equals("json");
                    case QUIET -> quiet;
                    case NO_WARNINGS -> hidesWarnings;
                })
                .toArray(Script.Option[]::new);
    }
}
