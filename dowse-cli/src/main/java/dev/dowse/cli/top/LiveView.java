package dev.dowse.cli.top;

import dev.dowse.Tracer;
import dev.dowse.cli.console.Messages;
import dev.dowse.event.Event;
import dev.dowse.event.Overview;
import dev.dowse.event.Totals;
import dev.dowse.launcher.Launcher;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import org.jline.terminal.Size;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;
import org.jline.utils.Display;
import org.jline.utils.NonBlockingReader;
import org.jspecify.annotations.Nullable;

/** Shows a tracer's overviews in the terminal, until a key or the trace ends that. */
public final class LiveView {
    /** How often the terminal's size and the latest overview are looked at. The launcher has the signals. */
    private static final int LOOK_MILLIS = 50;

    /** The rest of a key's sequence follows its Esc within this time. */
    private static final int ESCAPE_MILLIS = 25;

    private static final int ESCAPE = 27;
    private static final int MOST_NOTICES = 100;

    private static final Map<String, ViewState.Key> KEYS = Map.ofEntries(
            Map.entry("\t", ViewState.Key.NEXT_TABLE),
            Map.entry("\r", ViewState.Key.ENTER),
            Map.entry("\n", ViewState.Key.ENTER),
            Map.entry("\b", ViewState.Key.BACKSPACE),
            Map.entry("\177", ViewState.Key.BACKSPACE),
            Map.entry("\033", ViewState.Key.ESCAPE),
            Map.entry("\033[A", ViewState.Key.UP),
            Map.entry("\033[B", ViewState.Key.DOWN),
            Map.entry("\033[C", ViewState.Key.NEXT_TABLE),
            Map.entry("\033[D", ViewState.Key.PREVIOUS_TABLE),
            Map.entry("\033[Z", ViewState.Key.PREVIOUS_TABLE),
            Map.entry("\033[5~", ViewState.Key.PAGE_UP),
            Map.entry("\033[6~", ViewState.Key.PAGE_DOWN));

    private final ViewState state = new ViewState();
    private final Queue<String> notices = new ConcurrentLinkedQueue<>();
    private final Terminal terminal;
    private final String subject;
    private volatile @Nullable Overview latest;
    private volatile String remark = "";

    private LiveView(Terminal terminal, String subject) {
        this.terminal = terminal;
        this.subject = subject;
    }

    /** Whether the standard input and output are a terminal that can be drawn on. */
    public static boolean hasTerminal() {
        return Launcher.terminalRows(0).isPresent()
                && Launcher.terminalRows(1).isPresent()
                && !System.getenv().getOrDefault("TERM", "dumb").equals("dumb");
    }

    /** Returns when the trace has ended, and the terminal is as it was. */
    public static void show(Tracer tracer, String subject) throws IOException, InterruptedException {
        try (Terminal terminal = TerminalBuilder.builder()
                .provider("ffm")
                .system(true)
                .nativeSignals(false)
                .graphemeCluster(false)
                .build()) {
            LiveView view = new LiveView(terminal, subject);
            CompletableFuture<Totals> end = tracer.listen(view::accept);
            try (FullScreen _ = new FullScreen(terminal)) {
                view.run(end);
            } finally {
                tracer.stop();
            }
            Totals totals = end.get();
            view.notices.forEach(Messages::say);
            Messages.say(totals.toString());
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e.getCause());
        }
    }

    private void accept(Event event) {
        if (event instanceof Overview overview) {
            latest = overview;
        } else if (event instanceof Event.Lost lost) {
            remark = "events were lost: " + lost.reason();
        } else if (event instanceof Event.Notice(String message) && notices.size() < MOST_NOTICES) {
            notices.add(message);
        }
    }

    private void run(CompletableFuture<Totals> end) throws IOException {
        Display display = new Display(terminal, true);
        Size size = null;
        while (!state.hasQuit && !end.isDone()) {
            Optional.ofNullable(latest).ifPresent(state::offer);
            Size now = terminal.getSize();
            if (!now.equals(size)) {
                size = now;
                display.clear();
                display.resize(size);
            }
            display.update(
                    new ArrayList<>(new Screen(state, subject, remark, now.getColumns(), now.getRows()).lines()), 0);
            terminal.flush();
            read(terminal.reader());
        }
    }

    private void read(NonBlockingReader keys) throws IOException {
        int first = keys.read(LOOK_MILLIS);
        state.hasQuit = first == NonBlockingReader.EOF;
        if (first < 0) {
            return;
        }
        StringBuilder key = new StringBuilder().append((char) first);
        // A sequence goes on to its first letter or tilde.
        while (first == ESCAPE
                && (key.length() == 1
                        ? keys.peek(ESCAPE_MILLIS) == '['
                        : key.charAt(key.length() - 1) < 'A' || key.length() == 2)
                && keys.peek(ESCAPE_MILLIS) >= 0) {
            key.append((char) keys.read());
        }
        ViewState.Key known = KEYS.get(key.toString());
        if (known != null) {
            state.press(known);
        } else if (!Character.isISOControl(first)) {
            state.type(key.toString());
        }
    }
}
