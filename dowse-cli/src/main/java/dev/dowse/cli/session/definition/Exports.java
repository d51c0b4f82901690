package dev.dowse.cli.session.definition;

import dev.dowse.Exporter;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Where a session's results leave the machine.
 *
 * @param prometheus the address at which metrics are served
 * @param otlp the base URL of a collector
 */
public record Exports(Optional<String> prometheus, Optional<String> otlp) {
    static String checkedAddress(String address) {
        Exporter.builder().prometheus(address);
        return address;
    }

    static String checkedUrl(String url) {
        Exporter.builder().otlp(url);
        return url;
    }

    public boolean isAny() {
        return prometheus.isPresent() || otlp.isPresent();
    }

    /** Begins to listen and to send; empty if nothing is exported. */
    public Optional<Exporter> start(Consumer<String> warnings) {
        if (!isAny()) {
            return Optional.empty();
        }
        Exporter.Builder exporter = Exporter.builder().warnings(warnings);
        prometheus.ifPresent(exporter::prometheus);
        otlp.ifPresent(exporter::otlp);
        return Optional.of(exporter.start());
    }
}
