package dev.dowse.export.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Printable;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.hc.core5.net.PercentCodec;

/**
 * Reads the {@code OTEL_*} variables as their specification says: an empty one is not set, and one that makes no sense is
 * ignored with a warning.
 */
public final class OtelVariables {
    private final Map<String, String> environment;
    private final Consumer<String> warnings;
    private final Set<String> ignored = new HashSet<>();

    public OtelVariables(Map<String, String> environment, Consumer<String> warnings) {
        this.environment = environment;
        this.warnings = warnings;
    }

    public Optional<String> text(String name) {
        return Optional.ofNullable(environment.get(name)).map(String::strip).filter(text -> !text.isEmpty());
    }

    /** The first name if that variable is set, and otherwise the second. */
    String either(String specific, String general) {
        return text(specific).isPresent() ? specific : general;
    }

    /** The variable that gives a setting of the exporter for one signal. */
    String of(Signal signal, String setting) {
        return either("OTEL_EXPORTER_OTLP_" + signal + "_" + setting, "OTEL_EXPORTER_OTLP_" + setting);
    }

    /** One of some words, of which the first is the default. */
    String choice(String name, String... words) {
        String word = text(name).orElse(words[0]).toLowerCase(Locale.ROOT);
        if (!List.of(words).contains(word)) {
            ignore(name, "dowse has no '" + Printable.of(word) + "'; give " + String.join(" or ", words));
            return words[0];
        }
        return word;
    }

    /** Whether a variable that lists words has this one, or is not set. */
    boolean allows(String name, String word) {
        return text(name)
                .map(list -> Arrays.stream(list.split(",")).map(String::strip).anyMatch(word::equalsIgnoreCase))
                .orElse(true);
    }

    int number(String name, int least, int usual) {
        Optional<String> text = text(name);
        if (text.isPresent() && text.get().matches("\\d{1,18}") && Long.parseLong(text.get()) >= least) {
            return Math.clamp(Long.parseLong(text.get()), least, Integer.MAX_VALUE);
        }
        text.ifPresent(bad -> ignore(name, "it is '" + Printable.of(bad) + "'; give a whole number from " + least));
        return usual;
    }

    /** A time in milliseconds, of which 0 stands for no limit. */
    Duration timeout(String name, Duration usual) {
        int millis = number(name, 0, (int) usual.toMillis());
        return Duration.ofMillis(millis == 0 ? Integer.MAX_VALUE : millis);
    }

    /** A list such as {@code a=1,b=two%20words}. Its values can be secret, so no message has any part of it. */
    public Map<String, String> pairs(String name) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (String item : text(name).orElse("").split(",", -1)) {
            String[] parts = item.split("=", 2);
            if (parts.length == 2 && !parts[0].isBlank()) {
                pairs.put(PercentCodec.decode(parts[0].strip(), UTF_8), PercentCodec.decode(parts[1].strip(), UTF_8));
            } else if (!item.isBlank()) {
                ignore(name, "one of its items is not KEY=VALUE; write a comma in a value as %2C");
                return Map.of();
            }
        }
        return pairs;
    }

    void ignore(String name, String reason) {
        if (ignored.add(name)) {
            warnings.accept(name + " is ignored, since " + reason);
        }
    }
}
