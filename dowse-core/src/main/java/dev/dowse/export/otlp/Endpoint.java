package dev.dowse.export.otlp;

import dev.dowse.event.Printable;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Where and how one signal is sent. Not a record, whose text would show the headers. */
final class Endpoint {
    private static final int LONGEST_QUOTE = 200;

    final Signal signal;
    final CollectorUrl url;
    final Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    final boolean compresses;

    /** How long one attempt may take. */
    final Duration timeout;

    final Optional<TlsFiles> tls;

    /** {@code base} is empty if the variables are to give it. */
    Endpoint(Signal signal, Optional<CollectorUrl> base, OtelVariables variables) {
        this.signal = signal;
        this.url = urlIn(variables, "OTEL_EXPORTER_OTLP_" + signal + "_ENDPOINT")
                .orElseGet(() -> base.or(() -> urlIn(variables, "OTEL_EXPORTER_OTLP_ENDPOINT"))
                        .orElseGet(() -> CollectorUrl.parse("http://localhost:4318", "the default"))
                        .of(signal));
        this.compresses = variables
                .choice(variables.of(signal, "COMPRESSION"), "none", "gzip")
                .equals("gzip");
        this.timeout = variables.timeout(variables.of(signal, "TIMEOUT"), Duration.ofSeconds(10));
        this.tls = url.isTls() ? Optional.of(TlsFiles.of(variables, signal)) : Optional.empty();
        tls.ifPresent(TlsFiles::check);
        variables.choice(variables.of(signal, "PROTOCOL"), "http/protobuf");
        url.authorization().ifPresent(value -> headers.put("Authorization", value));
        String name = variables.of(signal, "HEADERS");
        Map<String, String> given = variables.pairs(name);
        if (given.entrySet().stream().allMatch(Endpoint::isHeader)) {
            headers.putAll(given);
        } else {
            variables.ignore(name, "one of its names or values cannot be in a header; use printable ASCII");
        }
    }

    private static Optional<CollectorUrl> urlIn(OtelVariables variables, String name) {
        return variables.text(name).map(text -> CollectorUrl.parse(text, name));
    }

    private static boolean isHeader(Map.Entry<String, String> pair) {
        return pair.getKey().matches("[\\w!#$%&'*+.^`|~-]+") && pair.getValue().matches("[\\t -~]*");
    }

    /** Makes a collector's words fit for a message. It may have quoted a token that it refuses. */
    String quote(String words) {
        String safe = words.strip();
        for (String value : headers.values()) {
            String secret = value.substring(value.lastIndexOf(' ') + 1);
            safe = secret.isEmpty() ? safe : safe.replace(secret, "***");
        }
        return Printable.of(safe.length() > LONGEST_QUOTE ? safe.substring(0, LONGEST_QUOTE) + "..." : safe);
    }
}
