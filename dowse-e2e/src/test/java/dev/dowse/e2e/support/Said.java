package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The stack that a fixture has said it was at, and the one that dowse has taken there. The fixture prints "said N
 * FRAME;FRAME...", and then makes /nonexistent/N from a function whose name ends in "say".
 */
public record Said(List<String> frames, Stack taken) {
    /** Where scripts/e2e has installed the versions that Debian lacks. */
    public static final Path RUNTIMES = Path.of(System.getProperty("runtimes"));

    public static List<Said> of(String printed, Trace trace) {
        Map<String, JsonNode> events = trace.whole().all("syscall", "mkdir").stream()
                .filter(event -> event.at("/args/pathname").asText().startsWith("/nonexistent/"))
                .collect(Collectors.toMap(event -> event.at("/args/pathname").asText(), Function.identity()));
        List<Said> all = printed.lines()
                .filter(line -> line.startsWith("said "))
                .map(line -> line.split(" ", 3))
                .map(words -> new Said(List.of(words[2].split(";")), Stack.of(events.get("/nonexistent/" + words[1]))))
                .toList();
        assertThat(all).isNotEmpty().hasSameSizeAs(events.values());
        return all;
    }

    /** The runtime's frames that dowse has found beyond the function that said them, in the fixture's notation. */
    public List<String> found() {
        return taken.frames().stream()
                .dropWhile(frame -> !frame.path("function").asText().endsWith("say"))
                .skip(1)
                .filter(frame -> frame.has("runtime"))
                .map(Said::notationOf)
                .toList();
    }

    public static String notationOf(JsonNode frame) {
        String file = frame.path("file").asText("null");
        return frame.get("function").asText() + " " + file.substring(file.lastIndexOf('/') + 1) + ":"
                + frame.path("line").asInt();
    }

    public void isRight() {
        assertThat(found()).as(taken.outline()).isEqualTo(frames);
        assertThat(taken.isWhole()).as(taken.outline()).isTrue();
    }
}
