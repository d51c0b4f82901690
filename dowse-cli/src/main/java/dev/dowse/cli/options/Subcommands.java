package dev.dowse.cli.options;

import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Supplier;
import picocli.CommandLine;

/** Describing a command to picocli takes time, so where one has been named the others are left out. */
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
}
