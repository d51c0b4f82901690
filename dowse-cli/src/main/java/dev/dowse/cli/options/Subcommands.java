package dev.dowse.cli.options;

import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Supplier;
import picocli.CommandLine;

/** Adds subcommands to picocli. Describing one takes time, so where one is named the others are left out. */
public final class Subcommands {
    private Subcommands() {}

    public static CommandLine of(
            Object parent, SequencedMap<String, Supplier<Object>> commands, Optional<String> named) {
        CommandLine line = new CommandLine(parent);
        commands.forEach((name, command) -> {
            if (named.filter(commands::containsKey).orElse(name).equals(name)) {
                line.addSubcommand(name, command.get());
            }
        });
        return line;
    }

    /** Adds only the commands' names and descriptions, which is enough where none of them is to run. */
    public static CommandLine listed(Object parent, List<Class<?>> commands) {
        CommandLine line = new CommandLine(parent);
        for (Class<?> type : commands) {
            CommandLine.Command command = type.getAnnotation(CommandLine.Command.class);
            CommandLine.Model.CommandSpec outline = CommandLine.Model.CommandSpec.create();
            outline.usageMessage().description(command.description());
            line.addSubcommand(command.name(), outline);
        }
        return line;
    }
}
