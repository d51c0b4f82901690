package dev.dowse.cli.documents;

import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** What --help shows of the commands, for the documents that are made from it. */
final class Outline {
    private Outline() {}

    static List<CommandSpec> withDescendants(CommandSpec command) {
        return Stream.concat(
                        Stream.of(command),
                        subcommands(command).stream().flatMap(each -> withDescendants(each).stream()))
                .toList();
    }

    static List<CommandSpec> subcommands(CommandSpec command) {
        return command.subcommands().values().stream()
                .distinct()
                .map(CommandLine::getCommandSpec)
                .filter(each -> !each.usageMessage().hidden())
                .toList();
    }

    static List<OptionSpec> options(CommandSpec command) {
        return command.options().stream().filter(option -> !option.hidden()).toList();
    }

    static String description(CommandSpec command) {
        return sentence(command.usageMessage().description());
    }

    /** Joins the lines of a description. picocli's texts are formats, in which %% stands for %. */
    static String sentence(String[] lines) {
        return String.join(" ", lines).replace("%%", "%");
    }
}
