package dev.dowse.cli.options;

import dev.dowse.Exporter;
import dev.dowse.cli.console.Messages;
import dev.dowse.event.Workload;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that send results off the host. */
public final class ExportOptions {
    /** The fields that name the service of an event or of a summary's row. */
    public static final String WORKLOAD = String.join(",", Workload.PARTS);

    /** A command's work, which gives its exit status. */
    public interface Work {
        int with(Optional<Exporter> exporter) throws IOException, InterruptedException;
    }

    @Option(
            names = "--prometheus",
            paramLabel = "[HOST]:PORT",
            description = "Serve /metrics there; on loopback unless HOST is given.")
    private @Nullable String prometheus;

    @Option(
            names = "--otlp",
            paramLabel = "URL",
            description = "Send spans, metrics and profiles there, or with 'env' where OTEL_* says.")
    private @Nullable String otlp;

    public Optional<String> prometheus() {
        return Optional.ofNullable(prometheus);
    }

    public Optional<String> otlp() {
        return Optional.ofNullable(otlp);
    }

    public boolean isAny() {
        return prometheus != null || otlp != null;
    }

    /** How often a profile is exported. Each is a request of its own to a collector, and only a sum for a scrape. */
    public Duration profileInterval() {
        return Duration.ofSeconds(otlp != null ? 10 : 1);
    }

    /** Does some work with the exporter that the options ask for, and then says what has been sent. */
    public int run(Work work) throws IOException, InterruptedException {
        if (!isAny()) {
            return work.with(Optional.empty());
        }
        Exporter.Builder builder = Exporter.builder().warnings(Messages::say);
        prometheus().ifPresent(builder::prometheus);
        otlp().ifPresent(builder::otlp);
        Exporter exporter = builder.start();
        int status;
        try (exporter) {
            status = work.with(Optional.of(exporter));
        }
        exporter.accounts().forEach(account -> Messages.say(account.toString()));
        return status;
    }

    /** Says where the results go. It is for once the trace has begun, so that a mistake gets no line but its own. */
    public static void announce(Exporter exporter) {
        exporter.destinations().forEach(Messages::say);
    }
}
