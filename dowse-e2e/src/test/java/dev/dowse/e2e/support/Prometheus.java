package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.Proxy;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A real server of PromQL on loopback, in a test's folder. It ends with the test. */
public final class Prometheus {
    private static final Path PROGRAMS = Path.of(System.getProperty("runtimes")).resolveSibling("prometheus");
    private static final Pattern SERVING = Pattern.compile("serving metrics at http://(\\S+)/metrics");

    private final Job job;
    private final String url;

    private Prometheus(Job job, String url) {
        this.job = job;
        this.url = url;
    }

    /** Starts a Prometheus that scrapes each HOST:PORT twice a second. */
    public static Prometheus start(EndToEnd test, String... targets) throws IOException {
        Path home = Files.createTempDirectory(test.folder, "prometheus");
        Files.writeString(home.resolve("config.yml"), """
                global: {scrape_interval: 500ms, scrape_timeout: 500ms}
                scrape_configs: [{job_name: dowse, static_configs: [{targets: %s}]}]
                """.formatted(Trace.json(List.of(targets))));
        String address = "127.0.0.1:" + Servers.freePort();
        Job job = test.start(
                PROGRAMS.resolve("prometheus"),
                "--config.file=" + home.resolve("config.yml"),
                "--storage.tsdb.path=" + home.resolve("data"),
                "--web.listen-address=" + address,
                "--scrape.discovery-reload-interval=100ms");
        job.until("ready", () -> job.err().contains("Server is ready"));
        return new Prometheus(job, "http://" + address);
    }

    /** Starts a VictoriaMetrics, which receives OTLP, names metrics as Prometheus does, and answers the same queries. */
    public static Prometheus receiving(EndToEnd test) throws IOException {
        String address = "127.0.0.1:" + Servers.freePort();
        Job job = test.start(
                PROGRAMS.resolve("victoria-metrics"),
                "-storageDataPath=" + Files.createTempDirectory(test.folder, "victoria"),
                "-httpListenAddr=" + address,
                "-opentelemetry.usePrometheusNaming",
                "-search.latencyOffset=0s",
                "-search.disableCache");
        job.until("ready", () -> job.err().contains("started VictoriaMetrics"));
        return new Prometheus(job, "http://" + address);
    }

    /** The base URL of one that is {@linkplain #receiving receiving}. It takes only metrics. */
    public String otlp() {
        return url + "/opentelemetry";
    }

    /** The series that a query of PromQL gives now, each with its "metric" and its "value". */
    public List<JsonNode> query(String promql) {
        JsonNode answer =
                Trace.parse(get(url + "/api/v1/query?query=" + URLEncoder.encode(promql, StandardCharsets.UTF_8)));
        return answer.path("data").path("result").valueStream().toList();
    }

    /** The value of a query that gives one series; NaN while it gives none. */
    public double value(String promql) {
        List<JsonNode> series = query(promql);
        assertThat(series).as(promql).hasSizeLessThan(2);
        return series.isEmpty()
                ? Double.NaN
                : series.getFirst().get("value").get(1).asDouble();
    }

    /** Waits until a query has exactly this value. */
    public Prometheus await(String promql, double expected) {
        try {
            job.until(promql + " = " + expected, () -> value(promql) == expected);
        } catch (AssertionError e) {
            throw new AssertionError(promql + " is " + value(promql) + ", and not " + expected, e);
        }
        return this;
    }

    /** The HOST:PORT at which a dowse says that it serves metrics. */
    public static String targetOf(Job dowse) {
        Matcher said = SERVING.matcher("");
        dowse.until("serving metrics", () -> said.reset(dowse.err()).find());
        return said.group(1);
    }

    /** What HOST:PORT serves now. */
    public static Scrape scrape(String target) {
        return new Scrape(get("http://" + target + "/metrics"));
    }

    private static String get(String url) {
        try (InputStream in =
                URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Metrics in the text format. */
    public record Scrape(String text) {
        /** The lines of the series that have this name and each of these labels, which are given as {@code key="value"}. */
        public List<String> series(String name, String... labels) {
            return text.lines()
                    .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                    .filter(line -> List.of(labels).stream().allMatch(line::contains))
                    .toList();
        }

        /** The sum of those series. */
        public double sum(String name, String... labels) {
            return series(name, labels).stream()
                    .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .sum();
        }

        /** Fails unless {@code promtool check metrics} finds nothing to say. */
        public Scrape checkedBy(EndToEnd test) throws IOException {
            Path file = Files.writeString(Files.createTempFile(test.folder, "metrics", ".txt"), text);
            test.start("sh", "-c", "\"$0\" check metrics <\"$1\" >&2", PROGRAMS.resolve("promtool"), file)
                    .succeeds();
            return this;
        }
    }
}
