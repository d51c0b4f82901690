package dev.dowse.cli.documents;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A zsh completion function for each command. picocli's script is for bash, and has no descriptions. */
final class ZshCompletion {
    private ZshCompletion() {}

    static String of(CommandSpec root) {
        return "#compdef " + root.name() + "\n\n"
                + Outline.withDescendants(root).stream()
                        .map(ZshCompletion::function)
                        .collect(Collectors.joining())
                + "_" + root.name() + " \"$@\"\n";
    }

    private static String function(CommandSpec command) {
        String name = "_" + command.qualifiedName("-");
        List<CommandSpec> subcommands = Outline.subcommands(command);
        Stream<String> options = Outline.options(command).stream().flatMap(ZshCompletion::forms);
        Stream<String> rest = subcommands.isEmpty()
                ? Stream.of(runsCommand(command) ? "*::: : _normal" : "*: :_files")
                : Stream.of("1:command:((" + choices(subcommands) + "))", "*:: :->chosen");
        String arguments =
                Stream.concat(options, rest).map(ZshCompletion::quoted).collect(Collectors.joining(" \\\n    "));
        String descent = subcommands.isEmpty()
                ? ""
                : "  [[ $state == chosen ]] && (( $+functions[" + name + "-$line[1]] )) && " + name + "-$line[1]\n";
        return name + "() {\n  local context state state_descr line\n  local -A opt_args\n  _arguments -S \\\n    "
                + arguments + " && return\n" + descent + "}\n\n";
    }

    private static boolean runsCommand(CommandSpec command) {
        return command.positionalParameters().stream()
                .anyMatch(parameter -> parameter.paramLabel().equals("COMMAND"));
    }

    private static String choices(List<CommandSpec> commands) {
        return commands.stream()
                .map(each ->
                        each.name() + "\\:" + quoted(Outline.description(each).replace(":", "\\:")))
                .collect(Collectors.joining(" "));
    }

    private static Stream<String> forms(OptionSpec option) {
        String description = Outline.sentence(option.description()).replaceAll("[\\[\\]\\\\]", "\\\\$0");
        boolean takesValue = option.arity().max() > 0;
        String label = option.paramLabel();
        String value = takesValue ? ":" + label.replace(":", "\\:") + ":" + values(label) : "";
        return Arrays.stream(option.names())
                .map(name -> (option.isMultiValue() ? "*" : "") + name
                        + (!takesValue ? "" : name.startsWith("--") ? "=" : "+") + "[" + description + "]" + value);
    }

    private static String values(String label) {
        return switch (label) {
            case "PID" -> "_pids";
            case "USER" -> "_users";
            case "FILE", "PATH" -> "_files";
            case "DIR" -> "_directories";
            default -> label.matches("[a-z]+(\\|[a-z]+)+") ? "(" + label.replace('|', ' ') + ")" : " ";
        };
    }

    private static String quoted(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }
}
