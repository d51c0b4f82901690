package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** A finished trace in JSON Lines. Reading one checks what every trace promises. */
public record Trace(List<JsonNode> lines) {
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(JsonParser.Feature.STRICT_DUPLICATE_DETECTION)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
    private static final Set<String> COUNTED =
            Set.of("syscall", "call", "probe", "return", "fault", "offcpu", "request");
    /** The lines that stand for events which the trace does not show. */
    private static final Set<String> DIGESTS =
            Set.of("summary", "thread", "lock", "leak", "leak_doubt", "top_thread", "comparison");

    public static Trace of(String text) {
        Trace trace = new Trace(text.lines().map(Trace::parse).toList());
        assertThat(trace.lines).isNotEmpty();
        assertThat(trace.lines.getFirst().path("schema").asInt()).isEqualTo(1);
        assertThat(trace.totals().path("kind").asText()).isEqualTo("totals");
        assertThat(trace.all("lost").stream()
                        .mapToLong(lost -> lost.path("count").asLong())
                        .sum())
                .isEqualTo(trace.lost());
        if (trace.lines.stream()
                .noneMatch(line -> DIGESTS.contains(line.get("kind").asText()))) {
            assertThat(trace.lines.stream()
                                    .filter(line ->
                                            COUNTED.contains(line.get("kind").asText()))
                                    .count()
                            + trace.all("short_waits").stream()
                                    .mapToLong(waits -> waits.get("count").asLong())
                                    .sum())
                    .isEqualTo(trace.delivered());
        }
        return trace;
    }

    public static JsonNode json(Object value) {
        return parse(JSON.valueToTree(value).toString());
    }

    public static boolean isUnavailable(JsonNode value) {
        return !value.path("@unavailable").asText().isEmpty();
    }

    public static JsonNode parse(String line) {
        try {
            return JSON.readTree(line);
        } catch (IOException e) {
            throw new AssertionError("not JSON: " + line, e);
        }
    }

    public List<JsonNode> all(String kind) {
        return lines.stream()
                .filter(line -> line.get("kind").asText().equals(kind))
                .toList();
    }

    public List<JsonNode> all(String kind, String name) {
        return all(kind).stream()
                .filter(line -> line.get("name").asText().equals(name))
                .toList();
    }

    /** The events that have an argument of this name, which tells apart several probes on one place. */
    public List<JsonNode> having(String argument) {
        return lines.stream()
                .filter(line -> COUNTED.contains(line.get("kind").asText())
                        && line.path("args").has(argument))
                .toList();
    }

    public List<JsonNode> values(String argument) {
        return having(argument).stream()
                .map(event -> event.get("args").get(argument))
                .toList();
    }

    /** How many events of a kind there are for each value of a field. */
    public Map<Integer, Long> countBy(String field, String kind) {
        return all(kind).stream()
                .collect(Collectors.groupingBy(line -> line.get(field).asInt(), Collectors.counting()));
    }

    /** Fails if anything was lost, or may have been. */
    public Trace whole() {
        assertThat(all("lost")).isEmpty();
        return this;
    }

    public long delivered() {
        return totals().get("delivered").asLong();
    }

    public long lost() {
        return totals().get("lost").asLong();
    }

    private JsonNode totals() {
        return lines.getLast();
    }
}
