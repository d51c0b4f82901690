package dev.dowse.cli.options;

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
}
