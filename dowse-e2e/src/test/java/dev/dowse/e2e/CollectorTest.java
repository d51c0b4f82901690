package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OtlpReceiver;
import dev.dowse.e2e.support.OtlpReceiver.Answer;
import dev.dowse.e2e.support.OtlpReceiver.Post;
import dev.dowse.e2e.support.OtlpReceiver.Received;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Prometheus.Scrape;
import dev.dowse.e2e.support.Servers;
import io.opentelemetry.proto.collector.trace.v1.ExportTracePartialSuccess;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceResponse;
import io.opentelemetry.proto.trace.v1.Status;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How {@code --otlp} deals with a collector that is busy, strict, silent or gone. */
class CollectorTest extends Servers {
    private static final String SPANS = "signal=\"traces\"";

    @AutoClose
    private final OtlpReceiver receiver;

    CollectorTest() throws IOException {
        receiver = new OtlpReceiver();
    }

    /** Makes a hundred spans. */
    private Job export(String url) throws IOException {
        Job tracer = dowse("--otlp", url, events(fixture("service"), "call:P:handle"), fixture("service"));
        return tracer.ready(1).type('f').type('q').succeeds();
    }

    @Test
    void onlyWhatMayBeRetriedIsRetriedAndNoSoonerThanTheCollectorAsks() throws Exception {
        ExportTraceServiceResponse partial = ExportTraceServiceResponse.newBuilder()
                .setPartialSuccess(ExportTracePartialSuccess.newBuilder()
                        .setRejectedSpans(3)
                        .setErrorMessage("too\nold"))
                .build();
        // A span's status has its message in the same field as the status of a failure.
        Status refusal = Status.newBuilder().setMessage("who is hunter2?").build();
        Queue<Answer> answers = new ConcurrentLinkedQueue<>(List.of(
                new Answer(429, Map.of("Retry-After", "1"), Answer.OK.body()),
                Answer.of(502),
                Answer.OK,
                new Answer(200, Map.of(), partial.toByteString()),
                new Answer(401, Map.of(), refusal.toByteString()),
                Answer.of(500)));
        receiver.answering(post -> post.path().endsWith("traces") && !answers.isEmpty() ? answers.remove() : Answer.OK);
        environment.put("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "20");
        environment.put("OTEL_EXPORTER_OTLP_TRACES_COMPRESSION", "gzip");
        environment.put("OTEL_EXPORTER_OTLP_TRACES_HEADERS", "Authorization=Bearer%20hunter2, X-Tenant=a=b");
        environment.put(
                "OTEL_EXPORTER_OTLP_METRICS_ENDPOINT",
                receiver.url().replace("//", "//me:hunter%32@") + "/my-metrics?key=hunter2");
        Job tracer = export(receiver.url() + "/base/");

        List<Post> posts = receiver.posts("/base/v1/traces");
        assertThat(posts).hasSize(5 + 2);
        assertThat(posts.subList(0, 3))
                .map(Post::message)
                .containsOnly(posts.getFirst().message());
        assertThat(posts.subList(2, 7)).map(Post::message).doesNotHaveDuplicates();
        assertThat(Duration.ofNanos(posts.get(1).nanos() - posts.getFirst().nanos()))
                .isGreaterThan(Duration.ofSeconds(1));
        assertThat(Stream.of("Authorization", "X-Tenant", "Content-Encoding")
                        .map(posts.getFirst().headers()::getFirst))
                .containsExactly("Bearer hunter2", "a=b", "gzip");
        assertThat(receiver.posts("/my-metrics").getFirst().headers().getFirst("Authorization"))
                .isEqualTo("Basic bWU6aHVudGVyMg==");
        assertThat(tracer.err())
                .contains("spans: 57 sent, 43 dropped", "has rejected 3 spans: too\\nold", "HTTP 401: who is ***?")
                .doesNotContain("hunter");
    }

    @Test
    void aCollectorThatIsSilentOrAbsentDelaysOnlyTheEndAndAllIsCountedAsDropped() throws Exception {
        environment.put("OTEL_EXPORTER_OTLP_TIMEOUT", "300");
        environment.put("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "20");
        try (ServerSocket silent = new ServerSocket(0, 8, InetAddress.getLoopbackAddress())) {
            assertThat(export("http://127.0.0.1:" + silent.getLocalPort()).err())
                    .contains("spans: 0 sent, 100 dropped");
        }
        environment.put("OTEL_EXPORTER_OTLP_TIMEOUT", "0");
        assertThat(export("http://127.0.0.1:" + freePort()).err())
                .containsOnlyOnce("cannot send spans")
                .contains("Connection refused", "spans: 0 sent, 100 dropped");
    }

    @Test
    void tlsChecksTheCollectorAndShowsItTheClientsCertificate() throws Exception {
        int port = freePort();
        start("sh", "-ec", """
                openssl ecparam -genkey -name prime256v1 -out client.key
                openssl req -x509 -key client.key -subj /CN=dowse -out client.crt
                """).succeeds();
        Files.writeString(folder.resolve("front.conf"), """
                daemon off; master_process off; pid front.pid; events {}
                http {
                  access_log off;
                  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
                  ssl_certificate %1$s.crt; ssl_certificate_key %1$s.key; ssl_client_certificate client.crt; ssl_verify_client on;
                  server { listen 127.0.0.1:%2$d ssl; location / { proxy_pass %3$s; } }
                }
                """.formatted(fixture("shop"), port, receiver.url()));
        start("nginx", "-p", folder, "-e", "error.log", "-c", "front.conf")
                .until("listening", () -> Files.exists(folder.resolve("front.pid")));
        environment.put("OTEL_METRICS_EXPORTER", "none");
        environment.put("OTEL_EXPORTER_OTLP_CLIENT_KEY", "client.key");
        environment.put("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE", "client.crt");

        assertThat(export("https://localhost:" + port).err()).contains("not trusted", "0 sent");
        environment.put("OTEL_EXPORTER_OTLP_CERTIFICATE", fixture("shop.crt"));
        assertThat(export("https://127.0.0.1:" + port).err()).contains("not trusted", "0 sent");
        assertThat(receiver.posts("")).isEmpty();
        assertThat(export("https://localhost:" + port).err()).contains("spans: 100 sent, 0 dropped");
        assertThat(receiver.spans()).hasSize(100);
    }

    @Test
    void whenTheCollectorIsKilledUnderLoadSentPlusDroppedIsExact() throws Exception {
        environment.put("OTEL_BSP_MAX_QUEUE_SIZE", "500");
        killCollector(2);
    }

    @Test
    @Tag("soak")
    void throughAMinuteWithNoCollectorMemoryIsFlat() throws Exception {
        List<Long> kilobytes = killCollector(30);
        System.out.println("resident KB after 30 and after 60 seconds with no collector: " + kilobytes);
        assertThat(kilobytes.getLast() - kilobytes.getFirst()).isLessThan(kilobytes.getFirst() / 10);
    }

    /** Keeps nginx busy, takes the collector away for two periods, and gives dowse's memory after each. */
    private List<Long> killCollector(int seconds) throws Exception {
        Site site = nginx();
        environment.put("OTEL_BSP_SCHEDULE_DELAY", "20");
        Job tracer = dowse("-p", site.job().pid(), "-e", "http", "--otlp", receiver.url(), "--prometheus", ":0")
                .tracing();
        String target = Prometheus.targetOf(tracer);
        Job load = start(CURL, "--rate", "5000/s", site.plain() + "/small?[1-100000000]");
        tracer.until("sending", () -> !receiver.posts("traces").isEmpty());
        receiver.close();
        List<Long> kilobytes = List.of(residentAfter(tracer, seconds), residentAfter(tracer, seconds));
        tracer.until(
                "dropping", () -> Prometheus.scrape(target).sum("dowse_otlp_dropped_total", SPANS, "queue_full") > 0);

        try (OtlpReceiver revived = new OtlpReceiver(receiver.port())) {
            tracer.until("sending again", () -> tracer.err().contains("takes spans again"));
            load.close();
            get(List.of(), site.plain() + "/fail");
            tracer.until("the last span", () -> !revived.spans("GET /fail").isEmpty());
            long requests = Job.read(folder.resolve("access.log")).lines().count();
            tracer.until("counting all " + requests, () -> {
                Scrape scrape = Prometheus.scrape(target);
                return scrape.sum("dowse_otlp_sent_total", SPANS) + scrape.sum("dowse_otlp_dropped_total", SPANS)
                        == requests;
            });
            Matcher said = Pattern.compile("spans: (\\d+) sent, (\\d+) dropped")
                    .matcher(tracer.signal("INT").succeeds().err());
            assertThat(said.find()).isTrue();
            long sent = Long.parseLong(said.group(1));
            assertThat(sent + Long.parseLong(said.group(2))).isEqualTo(requests);
            // A batch whose answer was cut off comes twice.
            assertThat(Stream.concat(receiver.spans().stream(), revived.spans().stream())
                            .map(Received::id)
                            .distinct()
                            .count())
                    .isEqualTo(sent);
        }
        return kilobytes;
    }

    private static long residentAfter(Job tracer, int seconds) throws InterruptedException {
        Thread.sleep(Duration.ofSeconds(seconds));
        return Long.parseLong(tracer.proc("status").replaceAll("(?s).*VmRSS:\\s*(\\d+).*", "$1"));
    }
}
