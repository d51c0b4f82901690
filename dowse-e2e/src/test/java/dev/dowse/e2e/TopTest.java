package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Browser;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.Incidents;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** The live view, in a terminal of tmux's. */
class TopTest extends Incidents {
    private static final List<String> TMUX = List.of("tmux", "-f", "/dev/null", "-S", "tmux.sock");
    /** Whether the pane shows the alternate screen, and whether it shows the cursor. */
    private static final String MODES = "#{alternate_on} #{cursor_flag}";

    private String tmux(Object... arguments) {
        try {
            return start(TMUX, List.of(arguments)).succeeds().out();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String shows(String pattern) {
        Pattern wanted = Pattern.compile(pattern, Pattern.MULTILINE);
        return Browser.until(() -> tmux("capture-pane", "-p"), wanted.asPredicate());
    }

    /** The shell around dowse notes the terminal's settings first, and says afterwards whether they came back. */
    private void open() throws IOException {
        Job target = scene("incidents", "deadlock");
        Job server = start(TMUX, "-D");
        server.until("tmux listens", () -> Files.exists(folder.resolve("tmux.sock")));
        String script = """
                trap : INT; before=$(stty -g)
                sh -c 'echo $$ >pid; exec "$0" top --interval 200ms -p "$1"' "$0" "$1"
                until [ "$(stty -g)" = "$before" ]; do sleep 0.05; done; echo restored; read line
                """;
        tmux("new-session", "-d", "-x", 120, "-y", 30, "sh", "-c", script, DOWSE, target.pid());
        shows("8 threads");
        assertThat(tmux("display", "-p", MODES)).isEqualTo("1 0\n");
    }

    private void isRestored() {
        shows("restored");
        Browser.until(() -> tmux("display", "-p", MODES), "0 1\n"::equals);
    }

    @Test
    void keysSortFilterPauseAndOpenStacks() throws Exception {
        open();
        tmux("send-keys", "2");
        shows("\\[2 functions][\\s\\S]*spinner");
        tmux("send-keys", "s");
        shows("\\*total");
        tmux("send-keys", "/", "spinn", "Enter");
        assertThat(shows("filter: spinn +Esc")).contains("spinner").doesNotContain("start_thread");
        tmux("send-keys", "Space");
        shows("\\[paused]");
        tmux("send-keys", "Enter");
        shows("Stacks of spinner[\\s\\S]*spinner at incidents.c:\\d+");
        tmux("resize-window", "-x", 60, "-y", 10);
        assertThat(shows("^filter: spinn.*\\n\\z").lines()).hasSize(10);
        tmux("send-keys", "q");
        isRestored();
    }

    @ParameterizedTest
    @Builds(
            usual = "KILL",
            thorough = {"INT", "TERM", "HUP"})
    void theTerminalIsRestoredAfterASignal(String signal) throws Exception {
        open();
        start("sh", "-c", "kill -s " + signal + " $(cat pid)").succeeds();
        isRestored();
    }

    @Test
    void withoutATerminalItPrintsIntervals() throws Exception {
        Job target = scene("incidents", "deadlock");
        Job top = start(DOWSE, "top", "--interval", "200ms", "--format", "json", "-p", target.pid());
        // On a busy machine the first waits can come an interval after the first samples.
        top.until(
                "it has samples and waits",
                () -> top.out().contains("top_function") && top.out().contains("top_wait\",\"name\":\"mutex"));
        Trace trace = top.signal("INT").ended().trace();
        assertThat(trace.all("top_function").getFirst().get("name").asText()).startsWith("spinner");
        assertThat(trace.all("top_thread").stream()
                        .map(row -> row.get("name").asText())
                        .distinct())
                .hasSize(8);
    }
}
