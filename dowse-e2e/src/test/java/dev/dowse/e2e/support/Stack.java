package dev.dowse.e2e.support;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.StreamSupport;

/** The frames of an event, innermost first, and why they stop early; {@code cut} is empty if they do not. */
public record Stack(List<JsonNode> frames, String cut) {
    public static Stack of(JsonNode event) {
        return of(event, "stack");
    }

    public static Stack of(JsonNode event, String field) {
        List<JsonNode> all =
                StreamSupport.stream(event.path(field).spliterator(), false).toList();
        String cut = all.isEmpty() ? "" : all.getLast().path("@cut").asText();
        return new Stack(cut.isEmpty() ? all : all.subList(0, all.size() - 1), cut);
    }

    public static List<Stack> of(List<JsonNode> events) {
        return events.stream().map(Stack::of).toList();
    }

    public List<String> functions() {
        return frames.stream().map(frame -> frame.path("function").asText()).toList();
    }

    /** The functions in Java, Python or JavaScript. */
    public List<String> runtimeFunctions() {
        return frames.stream()
                .filter(frame -> frame.has("runtime"))
                .map(frame -> frame.get("function").asText())
                .toList();
    }

    /** Whether no frame is missing, at the end or before it. */
    public boolean isWhole() {
        return cut.isEmpty() && functions().stream().noneMatch(function -> function.startsWith("<gap"));
    }

    /** The functions outside the C library, with spaces between them, and then the marker if there is one. */
    public String outline() {
        List<String> names = frames.stream()
                .filter(frame -> !frame.path("object").asText().endsWith("libc.so.6"))
                .map(frame -> frame.path("function").asText())
                .toList();
        return String.join(" ", names) + (cut.isEmpty() ? "" : " <cut: " + cut + ">");
    }
}
