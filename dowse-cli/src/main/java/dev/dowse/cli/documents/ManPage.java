package dev.dowse.cli.documents;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.PositionalParamSpec;

/** A command's help, in roff. picocli's own generator needs Asciidoctor, and reflows the examples. */
final class ManPage {
    private final CommandSpec command;
    private final StringBuilder page = new StringBuilder();

    private ManPage(CommandSpec command) {
        this.command = command;
    }

    static String of(CommandSpec command) {
        ManPage page = new ManPage(command);
        page.heading();
        page.arguments();
        page.commands();
        page.footer();
        page.references();
        return page.page.toString();
    }

    private void heading() {
        String name = command.qualifiedName("-");
        String description = Outline.description(command);
        macro(".TH \"" + name.toUpperCase(Locale.ROOT) + "\" 1 \"\" \""
                + command.root().version()[0] + "\"");
        macro(".nh\n.ad l\n.SH NAME");
        text(name + " - " + description.substring(0, 1).toLowerCase(Locale.ROOT)
                + description.substring(1).replaceFirst("\\.( .*)?$", ""));
        macro(".SH SYNOPSIS");
        new CommandLine.Help(command, CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
                .synopsis(0)
                .lines()
                .forEach(line -> text(line.strip()));
        macro(".SH DESCRIPTION");
        text(description);
    }

    private void arguments() {
        macro(".SH OPTIONS");
        for (PositionalParamSpec parameter : command.positionalParameters()) {
            if (!parameter.hidden()) {
                item("\\fI" + escaped(parameter.paramLabel()) + "\\fR", Outline.sentence(parameter.description()));
            }
        }
        for (OptionSpec option : Outline.options(command)) {
            String names = Arrays.stream(option.names())
                    .sorted(Comparator.comparing(String::length))
                    .map(name -> "\\fB" + escaped(name) + "\\fR")
                    .collect(Collectors.joining(", "));
            String value = option.arity().max() == 0 ? "" : " \\fI" + escaped(option.paramLabel()) + "\\fR";
            item(names + value, Outline.sentence(option.description()));
        }
    }

    private void commands() {
        List<CommandSpec> commands = Outline.subcommands(command);
        if (!commands.isEmpty()) {
            macro(".SH COMMANDS");
            commands.forEach(each -> item("\\fB" + escaped(each.name()) + "\\fR", Outline.description(each)));
        }
    }

    /** A paragraph of the footer keeps its layout if it has a heading, such as "Examples:". */
    private void footer() {
        String footer = String.join("\n", command.usageMessage().footer()).replace("%%", "%");
        List<String> notes = new ArrayList<>();
        for (String paragraph : footer.strip().split("\n\n", -1)) {
            List<String> lines = paragraph.lines().toList();
            if (lines.size() > 1 && lines.getFirst().endsWith(":")) {
                macro(".SH \"" + lines.getFirst().replace(":", "").toUpperCase(Locale.ROOT) + "\"\n.EX");
                lines.stream().skip(1).forEach(line -> text(line.replaceFirst("^ {2}", "")));
                macro(".EE");
            } else if (!lines.isEmpty()) {
                notes.add(paragraph.replaceAll("\n *", " "));
            }
        }
        for (int i = 0; i < notes.size(); i++) {
            macro(i == 0 ? ".SH NOTES" : ".PP");
            text(notes.get(i));
        }
    }

    private void references() {
        macro(".SH \"SEE ALSO\"");
        macro(Stream.concat(Stream.ofNullable(command.parent()), Outline.subcommands(command).stream())
                .map(each -> "\\fB" + escaped(each.qualifiedName("-")) + "\\fR(1)")
                .collect(Collectors.joining(", ")));
        macro(".PP");
        text("The whole manual is in /usr/share/doc/dowse, or in the archive's share/doc/dowse.");
    }

    private void item(String tag, String description) {
        macro(".TP\n" + tag);
        text(description);
    }

    private void macro(String line) {
        page.append(line).append('\n');
    }

    private void text(String line) {
        macro((line.startsWith(".") ? "\\&" : "") + escaped(line));
    }

    /** Escapes text for roff, so that what is copied from the page has the characters that a shell needs. */
    private static String escaped(String text) {
        return text.replace("\\", "\\e")
                .replace("-", "\\-")
                .replace("'", "\\(aq")
                .replace("~", "\\(ti");
    }
}
