package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** A trace beside what the traced fixture printed, in the notation of truth.h, and dowse's own messages. */
public record Run(Trace trace, String output, String messages) {
    /** The rest of each line that starts with this word. There has to be one. */
    public List<String> printed(String word) {
        List<String> lines = output.lines()
                .filter(line -> line.startsWith(word + " "))
                .map(line -> line.substring(word.length() + 1))
                .toList();
        assertThat(lines).as("what the fixture printed for %s", word).isNotEmpty();
        return lines;
    }

    public List<JsonNode> printedJson(String word) {
        return printed(word).stream().map(Trace::parse).toList();
    }

    /** Each call of these functions was seen once, with its own argument n and its own result, or as unfinished. */
    public Run sawEveryCallOf(String... functions) {
        for (String function : functions) {
            assertThat(outcomes(trace.all("call", function), "n").stream()
                            .sorted()
                            .toList())
                    .as("calls of %s; dowse said:%n%s", function, messages)
                    .isEqualTo(printed(function).stream().sorted().toList());
        }
        return this;
    }

    /** The calls that have this argument, as the fixture would print them. */
    public List<String> outcomes(String argument) {
        return outcomes(trace.having(argument), argument);
    }

    private static List<String> outcomes(List<JsonNode> calls, String argument) {
        return calls.stream()
                .map(call -> call.path("args").path(argument) + " "
                        + (call.has("unfinished") && !call.has("ret") ? "abandoned" : call.path("ret")))
                .toList();
    }

    /** A marked line was seen each time that it ran, with the value that it printed. */
    public Run sawEveryRunOf(Marker marker) {
        assertThat(trace.all("probe", marker.place()))
                .extracting(hit -> hit.get("args").get(marker.expressions().getFirst()))
                .as("%s; dowse said:%n%s", marker, messages)
                .isEqualTo(printedJson(marker.name()));
        return this;
    }
}
