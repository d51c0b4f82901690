package dev.dowse.cli.top;

import java.io.IOException;
import java.io.OutputStream;
import java.util.Optional;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal;
import org.jline.utils.Curses;
import org.jline.utils.InfoCmp.Capability;

/**
 * Has the terminal's other screen, and its keys one by one, until it is closed. A shell waits meanwhile to put the
 * terminal back, should dowse be killed.
 */
final class FullScreen implements AutoCloseable {
    /** It notes the terminal's modes, says so with a line, and puts them back if its input ends without a line. */
    private static final String KEEPER = """
            trap '' INT QUIT TERM TTOU
            terminal=$(readlink /proc/$PPID/fd/1)
            modes=$(stty -g <"$terminal")
            echo
            read -r _ || { printf %s "$1" >"$terminal"; stty "$modes" <"$terminal"; }
            """;

    private final Terminal terminal;
    private final String leaving;
    private final Process keeper;
    private final Attributes usual;

    FullScreen(Terminal terminal) throws IOException {
        this.terminal = terminal;
        this.leaving = sequence(Capability.cursor_normal) + sequence(Capability.exit_ca_mode);
        this.keeper = new ProcessBuilder("/bin/sh", "-c", KEEPER, "dowse-terminal", leaving)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        keeper.inputReader().readLine();
        this.usual = terminal.enterRawMode();
        // Ctrl-C still reaches a command, but nothing may stop dowse while it has the screen.
        Attributes raw = terminal.getAttributes();
        raw.setLocalFlag(Attributes.LocalFlag.ISIG, true);
        raw.setControlChar(Attributes.ControlChar.VINTR, usual.getControlChar(Attributes.ControlChar.VINTR));
        raw.setControlChar(Attributes.ControlChar.VSUSP, 0);
        terminal.setAttributes(raw);
        terminal.writer().print(sequence(Capability.enter_ca_mode) + sequence(Capability.cursor_invisible));
    }

    private String sequence(Capability capability) {
        return Optional.ofNullable(terminal.getStringCapability(capability))
                .map(Curses::tputs)
                .orElse("");
    }

    @Override
    public void close() throws IOException {
        try (OutputStream dismissal = keeper.getOutputStream()) {
            terminal.writer().print(leaving);
            terminal.flush();
            terminal.setAttributes(usual);
            dismissal.write('\n');
        }
    }
}
