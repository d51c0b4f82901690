package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A finished profile in JSON Lines. Reading one checks that no thread has more time than there was. */
public record Profile(List<JsonNode> threads, List<JsonNode> rows) {
    public static Profile of(String text) {
        Profile profile = ofGoroutines(text);
        assertThat(profile.threads).allMatch(thread -> total(thread) <= profile.wallNanos());
        return profile;
    }

    /** A thread has the time of every goroutine that it has parked, which can be more than its own. */
    public static Profile ofGoroutines(String text) {
        Trace trace = Trace.of(text).whole();
        Profile profile = new Profile(trace.all("thread"), trace.all("profile"));
        assertThat(profile.threads).isNotEmpty();
        assertThat(profile.nanos())
                .isEqualTo(profile.threads.stream().mapToLong(Profile::total).sum());
        return profile;
    }

    public static long total(JsonNode thread) {
        return Stream.of("running", "runnable", "sleeping", "disk", "stopped")
                .mapToLong(state -> thread.get(state + "_ns").asLong())
                .sum();
    }

    public long wallNanos() {
        return threads.getFirst().get("to_ns").asLong()
                - threads.getFirst().get("from_ns").asLong();
    }

    public Profile where(Predicate<JsonNode> wanted) {
        return new Profile(threads, rows.stream().filter(wanted).toList());
    }

    /** The rows whose field, given as a JSON pointer, matches a regular expression. */
    public Profile where(String field, Object pattern) {
        return where(row -> row.at(field).asText().matches(String.valueOf(pattern)));
    }

    public Profile under(String function) {
        return where(row -> Stack.of(row).functions().contains(function));
    }

    public Profile blocked() {
        return where("/state", "sleeping|disk|stopped");
    }

    public long nanos() {
        return rows.stream().mapToLong(row -> row.get("total_ns").asLong()).sum();
    }

    public long count() {
        return rows.stream().mapToLong(row -> row.get("count").asLong()).sum();
    }

    /** The row with the most time. */
    public JsonNode top() {
        assertThat(rows).isNotEmpty();
        return rows.stream()
                .max(Comparator.comparingLong(row -> row.get("total_ns").asLong()))
                .orElseThrow();
    }
}
