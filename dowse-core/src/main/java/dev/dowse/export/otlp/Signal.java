package dev.dowse.export.otlp;

import java.util.Locale;

/** A kind of telemetry. Its name is the one in the {@code OTEL_*} variables. */
enum Signal {
    TRACES("v1/traces", "spans"),
    METRICS("v1/metrics", "data points"),
    PROFILES("v1development/profiles", "profiles");

    final String path;

    /** What the signal is counted in. */
    final String items;

    Signal(String path, String items) {
        this.path = path;
        this.items = items;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The variable that can turn the signal off. */
    String exporterVariable() {
        return "OTEL_" + this + "_EXPORTER";
    }
}
