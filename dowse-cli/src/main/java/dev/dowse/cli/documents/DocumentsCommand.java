package dev.dowse.cli.documents;

import static java.util.Objects.requireNonNull;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.session.SessionCommand;
import dev.dowse.launcher.Launcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/**
 * Writes the man pages and completion scripts for scripts/package. They come from the same descriptions as --help, so a
 * new command or option is in them all.
 */
@CommandLine.Command(
        name = DocumentsCommand.NAME,
        hidden = true,
        description = "Write the man pages and completion scripts.")
public final class DocumentsCommand implements Callable<Integer> {
    public static final String NAME = "write-documents";

    @Parameters(paramLabel = "FOLDER", description = "Laid out as /usr/share is.")
    private Path share = Path.of("");

    @Option(names = "--help-texts", description = "Write only the texts that the launcher prints by itself.")
    private boolean helpTexts;

    @Spec
    private @Nullable CommandSpec self;

    private final Launcher launcher;
    private final Interruptions interruptions;

    public DocumentsCommand(Launcher launcher, Interruptions interruptions) {
        this.launcher = launcher;
        this.interruptions = interruptions;
    }

    @Override
    public Integer call() throws IOException {
        CommandSpec root = requireNonNull(self).root();
        // The session command has its subcommands only when it is the one that runs, so it is made again with them.
        Map<String, CommandLine> commands = new LinkedHashMap<>(root.subcommands());
        commands.put("session", SessionCommand.of(launcher, interruptions, List.of("session")));
        commands.forEach((name, command) -> {
            root.removeSubcommand(name);
            root.addSubcommand(name, command);
        });

        if (helpTexts) {
            writeHelp(root);
            return 0;
        }
        for (CommandSpec command : Outline.withDescendants(root)) {
            write("man/man1/" + command.qualifiedName("-") + ".1", ManPage.of(command));
        }
        write("bash-completion/completions/dowse", AutoComplete.bash(root.name(), root.commandLine()));
        write("zsh/vendor-completions/_dowse", ZshCompletion.of(root));
        return 0;
    }

    /** A text's name is the words that ask for it. */
    private void writeHelp(CommandSpec root) throws IOException {
        root.commandLine().setUsageHelpWidth(root.usageMessage().width());
        for (CommandSpec command : Outline.withDescendants(root)) {
            String name = command.qualifiedName("_") + "_--help";
            write("plain/" + name, command.commandLine().getUsageMessage(Ansi.OFF));
            write("styled/" + name, command.commandLine().getUsageMessage(Ansi.ON));
        }
        for (String style : List.of("plain", "styled")) {
            write(style + "/" + root.name() + "_--version", String.join("\n", root.version()) + "\n");
        }
    }

    private void write(String name, String text) throws IOException {
        Path file = share.resolve(name);
        Files.createDirectories(requireNonNull(file.getParent()));
        Files.writeString(file, text);
    }
}
