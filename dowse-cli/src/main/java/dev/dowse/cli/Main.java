package dev.dowse.cli;

import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.console.RawArguments;
import dev.dowse.cli.console.StandardOutput;
import dev.dowse.cli.documents.DocumentsCommand;
import dev.dowse.cli.inspect.DoctorCommand;
import dev.dowse.cli.inspect.ListCommand;
import dev.dowse.cli.options.Run;
import dev.dowse.cli.options.Subcommands;
import dev.dowse.cli.options.Version;
import dev.dowse.cli.script.ScriptCommand;
import dev.dowse.cli.session.SessionCommand;
import dev.dowse.cli.trace.DiffCommand;
import dev.dowse.cli.trace.LeaksCommand;
import dev.dowse.cli.trace.LocksCommand;
import dev.dowse.cli.trace.ProfileCommand;
import dev.dowse.cli.trace.RecordCommand;
import dev.dowse.cli.trace.ReportCommand;
import dev.dowse.cli.trace.StacksCommand;
import dev.dowse.cli.trace.TopCommand;
import dev.dowse.cli.trace.TraceCommand;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.function.Supplier;
import picocli.CommandLine;

/** The entry point, which the native launcher starts. */
@CommandLine.Command(
        name = "dowse",
        description = "Shows a running program's function calls and system calls on one timeline.",
        mixinStandardHelpOptions = true,
        addMethodSubcommands = false,
        versionProvider = Version.class,
        footer = {
            "",
            "Examples:",
            "  dowse trace -- ls /",
            "  dowse trace -p 4711 -e 'call:libc:malloc' -e openat",
            "  dowse profile -p 4711 --time 10s",
            "  dowse record -p 4711 --time 10s -o capture; dowse report capture",
            "",
            "'dowse trace --help' has more."
        })
public final class Main {

    private record Subcommand(String name, Class<?> type, Supplier<Object> maker) {}

    private Main() {}

    public static void main(String[] decoded) {
        String[] args = RawArguments.restore(decoded);
        Setting.spellAs(new OptionNames(args.length > 0 && args[0].equals("script")));
        Launcher launcher = Launcher.take().orElse(null);
        if (launcher == null) {
            Messages.say("this JVM was not started by dowse's launcher; run ./dowse, or bin/dowse");
            System.exit(ExitStatus.OWN_FAILURE);
            return;
        }
        StandardOutput out = StandardOutput.install();
        Interruptions interruptions = Interruptions.watch(launcher);
        HeapKeeper.start();
        if (Boolean.getBoolean("dowse.training")) {
            Training.run(words -> execute(launcher, interruptions, words));
        }
        if (args.length > 0
                && List.of("trace", "record", "profile", "stacks", "locks", "leaks", "top")
                        .contains(args[0])) {
            launcher.expectTrace();
        }
        int status = execute(launcher, interruptions, args);
        if (status == 0 && out.reportFailure()) {
            status = ExitStatus.OWN_FAILURE;
        }
        launcher.stopWaiting();
        // There is no shutdown hook, and an exit would first look for a logger.
        Runtime.getRuntime().halt(status);
    }

    private static int execute(Launcher launcher, Interruptions interruptions, String... args) {
        CommandLine line = withCommands(launcher, interruptions, List.of(args))
                .registerConverter(
                        Path.class,
                        args.length > 0 && args[0].equals("session") ? RawArguments::textPath : RawArguments::path)
                .setExpandAtFiles(false)
                .setOverwrittenOptionsAllowed(true)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((e, ignored) -> wrongUsage(e))
                .setExecutionExceptionHandler((e, ignored, result) -> ExitStatus.failed(e));
        line.getSubcommands().values().stream()
                .filter(command -> Run.isIn(command.getCommandSpec()))
                .forEach(command -> command.setStopAtPositional(true));
        if (args.length == 0) {
            line.usage(System.err);
            return ExitStatus.WRONG_REQUEST;
        }
        return line.execute(args);
    }

    private static CommandLine withCommands(Launcher launcher, Interruptions interruptions, List<String> arguments) {
        List<Subcommand> all = List.of(
                new Subcommand("trace", TraceCommand.class, () -> new TraceCommand(launcher, interruptions)),
                new Subcommand("profile", ProfileCommand.class, () -> new ProfileCommand(launcher, interruptions)),
                new Subcommand("stacks", StacksCommand.class, () -> new StacksCommand(launcher, interruptions)),
                new Subcommand("locks", LocksCommand.class, () -> new LocksCommand(launcher, interruptions)),
                new Subcommand("leaks", LeaksCommand.class, () -> new LeaksCommand(launcher, interruptions)),
                new Subcommand("top", TopCommand.class, () -> new TopCommand(launcher, interruptions)),
                new Subcommand("record", RecordCommand.class, () -> new RecordCommand(launcher, interruptions)),
                new Subcommand("report", ReportCommand.class, ReportCommand::new),
                new Subcommand("diff", DiffCommand.class, DiffCommand::new),
                new Subcommand("script", ScriptCommand.class, () -> ScriptCommand.of(launcher, interruptions)),
                new Subcommand(
                        "session", SessionCommand.class, () -> SessionCommand.of(launcher, interruptions, arguments)),
                new Subcommand("list", ListCommand.class, ListCommand::new),
                new Subcommand("doctor", DoctorCommand.class, DoctorCommand::new));
        SequencedMap<String, Supplier<Object>> commands = new LinkedHashMap<>();
        all.forEach(each -> commands.put(each.name(), each.maker()));
        if (arguments.contains(DocumentsCommand.NAME)) {
            commands.put(DocumentsCommand.NAME, () -> new DocumentsCommand(launcher, interruptions));
        } else if (arguments.stream().noneMatch(commands::containsKey)) {
            return Subcommands.listed(
                    new Main(), all.stream().<Class<?>>map(Subcommand::type).toList());
        }
        return Subcommands.of(
                new Main(),
                commands,
                arguments.stream().findFirst().filter(name -> !name.equals(DocumentsCommand.NAME)));
    }

    private static int wrongUsage(CommandLine.ParameterException e) {
        String command = e.getCommandLine().getCommandSpec().qualifiedName();
        String help = "'" + command + " --help' lists ";
        if (e.getCause() instanceof RequestException refusal) {
            return ExitStatus.failed(refusal);
        } else if (e instanceof CommandLine.UnmatchedArgumentException unmatched) {
            String word = unmatched.getUnmatched().getFirst();
            boolean isOption = word.startsWith("-");
            if (!isOption && e.getCommandLine().getSubcommands().isEmpty()) {
                Messages.say("'" + word + "' is one argument too many; " + help + "the options");
                return ExitStatus.WRONG_REQUEST;
            }
            // picocli calls any option with the same first two letters a match.
            List<String> near = unmatched.getSuggestions().stream()
                    .filter(name -> !isOption || name.regionMatches(0, word, 0, "--abc".length()))
                    .toList();
            Messages.say("there is no " + (isOption ? "option" : "command") + " '" + word + "'; "
                    + (near.size() == 1 ? "did you mean '" + near.getFirst() + "'?" : help + "them"));
        } else if (e.getCause() instanceof CommandLine.TypeConversionException) {
            Messages.say(String.valueOf(e.getMessage()).replace("Invalid value", "wrong value"));
        } else {
            String message = String.valueOf(e.getMessage());
            Messages.say(Character.toLowerCase(message.charAt(0)) + message.substring(1) + "; " + help + "the options");
        }
        return ExitStatus.WRONG_REQUEST;
    }
}
