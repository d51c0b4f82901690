package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.dowse.Exporter;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Prometheus.Scrape;
import dev.dowse.e2e.support.Servers;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.Totals;
import dev.dowse.request.Request;
import dev.dowse.request.Target;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code --prometheus} serves, as Prometheus and promtool read it. */
class MetricsTest extends Servers {
    private static final String SERVED = "http_server_request_duration_seconds";

    private static Scrape scrapeAt(Job tracer, double expected, String name, String... labels) {
        String target = Prometheus.targetOf(tracer);
        tracer.until(name + " = " + expected, () -> Prometheus.scrape(target).sum(name, labels) == expected);
        return Prometheus.scrape(target);
    }

    @Test
    void aScraperAndAReceiverOfOtlpHaveTheSameRequestsUnderTheSameNames() throws Exception {
        Site site = nginx();
        String target = "127.0.0.1:" + freePort();
        Prometheus scraper = Prometheus.start(this, target);
        Prometheus receiver = Prometheus.receiving(this);
        environment.put("OTEL_METRIC_EXPORT_INTERVAL", "200");
        environment.put("OTEL_TRACES_EXPORTER", "none");
        environment.put("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip");
        Job tracer = dowse("-p", site.job().pid(), "-e", "requests", "--prometheus", target, "--otlp", receiver.otlp())
                .tracing();
        start(CURL, site.plain() + "/small?token=hunter2&n=[1-40]", site.secure() + "/fail/[1-7]")
                .succeeds();
        start(CURL, site.plain() + "/proxied/small", site.plain() + "/wp-admin").succeeds();

        String service = "{service_name='nginx'";
        for (Prometheus prometheus : List.of(scraper, receiver)) {
            String count = SERVED + "_count" + service;
            prometheus
                    .await("sum(" + count + "})", 40 + 7 + 3)
                    .await(count + ",http_route='/small',network_protocol_version='1.1'}", 40)
                    .await(count + ",http_route='/fail/{id}',url_scheme='https',error_type='503'}", 7)
                    .await(count + ",http_route='/wp-admin',http_response_status_code='404',error_type=''}", 1)
                    .await("sum(" + SERVED + "_bucket" + service + ",le='10'})", 50)
                    .await("http_client_request_duration_seconds_count" + service + ",url_template='/small'}", 1);
        }
        scraper.await("dowse_events_delivered_total", 51);
        assertThat(Prometheus.scrape(target).checkedBy(this).text()).doesNotContain("hunter2");
        assertThat(tracer.signal("INT").succeeds().err())
                .contains("51 events delivered, 0 lost")
                .containsPattern("data points: \\d+ sent, 0 dropped")
                .doesNotContain("GET");
    }

    @ParameterizedTest
    @ValueSource(strings = {"--with-summary", "--string-limit=32"})
    void theBucketsOfSyscallsAndCallsAreExactFromTheKernelAndFromEvents(String option) throws Exception {
        Job service = start(fixture("service")).ready(1);
        Job tracer =
                attach("-p", service.pid(), "-e", "lseek", "-e", "call:service:handle", "--prometheus", ":0", option);
        service.type('f').type('s').ready(3);

        Scrape scrape = scrapeAt(tracer, 101, "dowse_probe_hits_total", "probe=\"handle\"", "service_name=\"service\"")
                .checkedBy(this);
        assertThat(scrape.sum("dowse_syscalls_total", "syscall=\"lseek\"", "error_type=\"EBADF\""))
                .isEqualTo(100);
        Trace trace = stopped(tracer).whole();
        for (String kind : List.of("syscall", "call")) {
            String name = "dowse_" + kind + "_duration_seconds";
            List<Double> durations =
                    trace.all(kind).stream().map(Servers::seconds).toList();
            assertThat(scrape.series(name + "_bucket")).hasSize(15).allSatisfy(line -> {
                double bound = Double.parseDouble(
                        line.replaceAll(".*le=\"(.*)\".*", "$1").replace("Inf", "Infinity"));
                assertThat(line)
                        .endsWith(" "
                                + durations.stream()
                                        .filter(each -> each <= bound)
                                        .count());
            });
            assertThat(scrape.sum(name + "_sum"))
                    .isCloseTo(durations.stream().mapToDouble(each -> each).sum(), within(1e-9));
        }
        assertThat(trace.all("interval")).isEmpty();
    }

    @Test
    void aSummarysValuesBecomeLabelsAndItsSumAMetric() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Job tracer = attach(
                "-p",
                service.pid(),
                "-s",
                "-e",
                "call:service:handle",
                "--by",
                "odd=n & 1",
                "--sum",
                "n",
                "--prometheus",
                ":0");
        service.type('f').ready(2);

        Scrape scrape = scrapeAt(tracer, 100, "dowse_probe_hits_total").checkedBy(this);
        assertThat(scrape.sum("dowse_probe_hits_total", "by_odd=\"1\"")).isEqualTo(50);
        assertThat(scrape.sum("dowse_summed_value", "by_odd=\"1\"", "expression=\"n\""))
                .isEqualTo(50 * 50);
    }

    @Test
    void seriesAreBoundedTheirSumStaysExactAndNoClientHoldsUpAScrape() throws Exception {
        Site site = nginx();
        Job tracer = dowse("-p", site.job().pid(), "-e", "http", "--prometheus", ":0")
                .tracing();
        start(CURL, "--globoff", "--request-target", "/fail/\"}\\", site.plain())
                .succeeds();
        start(CURL, site.plain() + "/missing/[a-z][a-z][a-b]", site.plain() + "/fail/[a-z][a-z][a-b]")
                .succeeds();
        int requests = 1 + 26 * 26 * 4;
        Scrape scrape = scrapeAt(tracer, requests, SERVED + "_count").checkedBy(this);
        assertThat(scrape.series(SERVED + "_count")).hasSize(2000);
        assertThat(scrape.sum(SERVED + "_count", "otel_metric_overflow=\"true\""))
                .isEqualTo(requests - 1999);
        assertThat(scrape.sum(SERVED + "_count", "http_route=\"/fail/\\\"}\\\\\""))
                .isOne();
        assertThat(scrape.series(SERVED + "_count", "/missing/")).hasSize(999);
        assertThat(tracer.err()).containsOnlyOnce("otel.metric.overflow");

        String target = Prometheus.targetOf(tracer);
        int port = Integer.parseInt(target.substring(target.indexOf(':') + 1));
        List<Socket> clients = new ArrayList<>();
        try {
            // Some say nothing, some stop in mid-request, and some never read their megabytes.
            for (int i = 0; i < 100; i++) {
                Socket client = new Socket();
                clients.add(client);
                client.setReceiveBufferSize(1024);
                client.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
                String words = i < 20 ? "GET /metrics HTTP/1.1\r\n\r\n" : i % 2 == 0 ? "GET /metr" : "";
                client.getOutputStream().write(words.getBytes(US_ASCII));
            }
            assertThat(Prometheus.scrape(target).sum(SERVED + "_count")).isEqualTo(requests);
            tracer.until(
                    "few threads",
                    () -> tracer.threadFiles("comm")
                                    .filter("dowse-scrape\n"::equals)
                                    .count()
                            <= 16);
        } finally {
            for (Socket client : clients) {
                client.close();
            }
        }
        assertThatThrownBy(() -> new Socket("127.0.0.2", port).close()).isInstanceOf(ConnectException.class);
    }

    @Test
    void aScriptsMapsAreMetricsWhichGoOnThroughClear() throws Exception {
        Job service = start(fixture("service")).ready(1);
        Job script = start(DOWSE, "script", "-p", service.pid(), "--prometheus", ":0", "-e", """
                uprobe:service:handle {
                    @calls[comm, arg0 % 2] = count(); @total = sum(arg0); @sizes = hist(arg0); @ = lhist(arg0, 0, 100, 50);
                    @most = max(arg0); @spread = stats(arg0); @last[comm] = arg0; @name = comm; @_start[tid] = nsecs;
                }
                interval:ms:20 { clear(@calls); clear(@sizes); }
                """)
                .tracing();
        service.type('f').ready(2);
        scrapeAt(script, 99, "dowse_script_most");
        service.type('f').ready(3);

        scrapeAt(script, 200, "dowse_script_sizes_count");
        Scrape scrape = scrapeAt(script, 200, "dowse_script_calls_total").checkedBy(this);
        assertThat(scrape.sum("dowse_script_calls_total", "key0=\"service\"", "key1=\"1\""))
                .isEqualTo(100);
        assertThat(scrape.sum("dowse_script_total_value")).isEqualTo(199 * 100);
        assertThat(scrape.sum("dowse_script_sizes_bucket", "le=\"63\"")).isEqualTo(64);
        assertThat(scrape.sum("dowse_script_bucket", "le=\"49\"")).isEqualTo(50);
        assertThat(scrape.sum("dowse_script_most")).isEqualTo(199);
        assertThat(scrape.sum("dowse_script_spread_sum") / scrape.sum("dowse_script_spread_count"))
                .isEqualTo(99.5);
        assertThat(scrape.sum("dowse_script_last", "key=\"service\"")).isEqualTo(199);
        assertThat(scrape.text()).doesNotContain("script_name", "start");
        assertThat(script.signal("INT").succeeds().out()).contains("@most: 199");
    }

    @Test
    void tracersAtOnceAndInTurnAddToTheSameCountersWithWhatTheyLose() throws Exception {
        Job first = start(fixture("service")).ready(1);
        Job second = start(fixture("service")).ready(1);
        Request.Builder ofFirst = Request.builder()
                .target(Target.process(first.pid()))
                .bufferSize(1)
                .warnings(_ -> {});
        Request.Builder ofSecond =
                Request.builder().target(Target.process(second.pid())).event("lseek");
        try (Exporter exporter = Exporter.builder().prometheus(":0").start()) {
            Totals lossy;
            try (Tracer growing = Tracer.attach(ofFirst.event("none").build()).alsoExportTo(exporter);
                    Tracer counting = Tracer.attach(
                            ofSecond.summary(Request.Grouping.TOGETHER, false).build())) {
                CompletableFuture<Totals> taken = growing.listen(_ -> {});
                growing.add("lseek");
                first.type('m').ready(2);
                second.type('f').type('q').succeeds();
                assertThat(counting.exportTo(exporter).delivered()).isEqualTo(100);
                growing.stop();
                lossy = taken.join();
            }
            try (Tracer later =
                    Tracer.attach(ofFirst.event("call:service:handle").build())) {
                first.type('f').type('q').succeeds();
                later.exportTo(exporter);
            }

            Scrape scrape = Prometheus.scrape(
                    "127.0.0.1:" + exporter.prometheusAddress().orElseThrow().getPort());
            assertThat(lossy.delivered() + lossy.lost()).isEqualTo(500_000);
            assertThat(scrape.sum("dowse_syscalls_total")).isEqualTo((double) lossy.delivered() + 100);
            assertThat(scrape.sum("dowse_probe_hits_total")).isEqualTo(100);
            assertThat(scrape.sum("dowse_events_delivered_total")).isEqualTo((double) lossy.delivered() + 200);
            assertThat(scrape.sum("dowse_events_lost_total")).isEqualTo((double) lossy.lost());
        }
    }
}
