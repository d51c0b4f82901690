package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static org.assertj.core.api.Assertions.within;

import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.OtlpReceiver;
import dev.dowse.e2e.support.OtlpReceiver.Received;
import dev.dowse.e2e.support.Prometheus;
import dev.dowse.e2e.support.Servers;
import io.opentelemetry.proto.collector.profiles.v1development.ExportProfilesServiceRequest;
import io.opentelemetry.proto.metrics.v1.AggregationTemporality;
import io.opentelemetry.proto.metrics.v1.HistogramDataPoint;
import io.opentelemetry.proto.metrics.v1.Metric;
import io.opentelemetry.proto.profiles.v1development.Profile;
import io.opentelemetry.proto.profiles.v1development.ProfilesDictionary;
import io.opentelemetry.proto.profiles.v1development.ResourceProfiles;
import io.opentelemetry.proto.profiles.v1development.Sample;
import io.opentelemetry.proto.trace.v1.Span;
import io.opentelemetry.proto.trace.v1.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What {@code --otlp} sends, as OpenTelemetry's own classes read it. */
class OtlpTest extends Servers {
    private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
    private static final String CALLER = "00f067aa0ba902b7";

    @AutoClose
    private final OtlpReceiver receiver;

    OtlpTest() throws IOException {
        receiver = new OtlpReceiver();
        environment.put("OTEL_BSP_SCHEDULE_DELAY", "20");
    }

    private Job exporting(Object... arguments) throws IOException {
        return dowse("--otlp", receiver.url(), List.of(arguments));
    }

    private static List<String> traceparent(String trace, String flags) {
        return List.of("-H", "traceparent: 00-" + trace + "-" + CALLER + "-" + flags);
    }

    /** A span and all that is below it, as in {@code a(b c)}. Each child has to be in its trace and within its time. */
    private String treeOf(Received top) {
        List<Received> children = receiver.spans().stream()
                .filter(span -> span.parent().equals(top.id()))
                .sorted((a, b) ->
                        Long.compare(a.span().getStartTimeUnixNano(), b.span().getStartTimeUnixNano()))
                .toList();
        assertThat(children).allSatisfy(child -> {
            assertThat(child.trace()).isEqualTo(top.trace());
            assertThat(child.span().getStartTimeUnixNano())
                    .isBetween(top.span().getStartTimeUnixNano(), top.span().getEndTimeUnixNano());
        });
        return top.name()
                + (children.isEmpty()
                        ? ""
                        : children.stream().map(this::treeOf).collect(Collectors.joining(" ", "(", ")")));
    }

    @Test
    void aRequestJoinsItsCallersTraceWithItsCallsAndQueriesBelowItAndNoSecret() throws Exception {
        postgres();
        Site shop = shop("python", folder.resolve("data"));
        get(List.of(), shop.plain() + "/orders");
        environment.put("OTEL_RESOURCE_ATTRIBUTES", "deployment.environment.name=test%2C1, service.name=shop");
        Job tracer = exporting("-p", shop.job().pid(), "-e", "requests", "-e", "call:libpq:PQexec")
                .tracing();
        long before = Instant.now().toEpochMilli();
        get(List.of(traceparent(TRACE, "01"), "-u", "me:hunter2"), shop.plain() + "/orders?token=hunter2");
        get(List.of(), shop.secure() + "/fail", shop.plain() + "/orders");
        tracer.until("all spans", () -> receiver.spans().size() >= 2 * 201 + 1);

        assertThat(tracer.signal("INT").succeeds().err()).contains("spans: 403 sent, 0 dropped");
        List<Received> orders = receiver.spans("GET /orders");
        assertThat(orders)
                .map(this::treeOf)
                .containsOnly("GET /orders(" + "PQexec(SELECT) ".repeat(100).strip() + ")");
        assertThat(orders).map(Received::parent).containsExactly(CALLER, "");
        assertThat(orders).map(Received::trace).startsWith(TRACE).doesNotHaveDuplicates();
        Received joined = orders.getFirst();
        assertThat(joined.span().getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_SERVER);
        assertThat(joined.span().getFlags()).isEqualTo(0x301);
        assertThat(joined.span().getStartTimeUnixNano() / 1_000_000)
                .isBetween(before - 100, Instant.now().toEpochMilli());
        assertThat(joined.attributes())
                .contains(
                        entry("url.path", "/orders"),
                        entry("http.response.status_code", "200"),
                        entry("client.address", "127.0.0.1"));
        assertThat(joined.resource())
                .contains(
                        entry("service.name", "shop"),
                        entry("deployment.environment.name", "test,1"),
                        entry(
                                "host.name",
                                Files.readString(Path.of("/proc/sys/kernel/hostname"))
                                        .strip()));
        Received query = receiver.spans("SELECT").getFirst();
        assertThat(query.span().getKind()).isEqualTo(Span.SpanKind.SPAN_KIND_CLIENT);
        assertThat(query.attributes())
                .contains(
                        entry("db.system.name", "postgresql"),
                        entry("db.query.text", "select relname from pg_class where oid = ? and relname <> ?"));
        assertThat(receiver.spans("GET /fail"))
                .map(span -> span.span().getStatus().getCode())
                .containsExactly(Status.StatusCode.STATUS_CODE_ERROR);
        assertThat(receiver.spans()).map(Received::id).doesNotHaveDuplicates();
        assertThat(receiver.everything())
                .contains("db.client.operation.duration")
                .doesNotContain("hunter2");
    }

    @Test
    void callsNestHoweverLongTheOuterOneLastsAndHaveNoValues() throws Exception {
        Job tracer = exporting(
                events(fixture("nested"), "call:P:root", "call:P:branch", "call:P:leaf"),
                "-e",
                "access",
                fixture("nested"));
        // The second root's first children are sent while it is open.
        tracer.ready(1).until("the early spans", () -> receiver.spans("leaf").size() == 6 + 3);
        tracer.go().succeeds();

        String tree = "root(branch(L) branch(L L) branch(L L L))".replace("L", "leaf(access)");
        assertThat(receiver.spans("root")).map(this::treeOf).containsExactly(tree, tree);
        assertThat(receiver.spans("root")).map(Received::trace).doesNotHaveDuplicates();
        assertThat(receiver.spans())
                .hasSize(2 * 16)
                .allMatch(span -> span.resource().get("service.name").equals("nested"));
        assertThat(receiver.spans("access"))
                .allMatch(span -> span.attributes().get("error.type").equals("ENOENT"));
        assertThat(receiver.everything()).doesNotContain("hunter2");
    }

    @Test
    void grpcAndRedisHaveTheNamesAndErrorsOfTheirConventions() throws Exception {
        exporting("-e", "http", PYTHON, fixture("python/greeter.py")).succeeds();
        Job tracer = exporting("-p", redis().pid(), "-e", "redis", "-e", "call:redis-server:setCommand")
                .tracing();
        exporting(
                        "-e",
                        "redis",
                        "--stack",
                        "sh",
                        "-c",
                        "redis-cli -s redis.sock set key hunter2; redis-cli -s redis.sock incr key")
                .succeeds();
        tracer.until("both sides", () -> receiver.spans("INCR").size() == 2)
                .signal("INT")
                .succeeds();

        assertThat(receiver.spans("shop.Greeter/Refuse"))
                .map(span -> span.span().getKind() + " " + span.attributes().get("rpc.response.status_code") + " "
                        + span.span().getStatus().getCode())
                .containsExactlyInAnyOrder(
                        "SPAN_KIND_SERVER NOT_FOUND STATUS_CODE_UNSET", "SPAN_KIND_CLIENT NOT_FOUND STATUS_CODE_ERROR");
        assertThat(receiver.spans("INCR"))
                .allSatisfy(span -> assertThat(span.attributes())
                        .contains(
                                entry("db.system.name", "redis"),
                                entry("db.response.status_code", "ERR"),
                                entry("error.type", "ERR")));
        assertThat(receiver.spans("SET"))
                .map(span -> span.resource().get("service.name") + " " + treeOf(span) + " "
                        + span.attributes().containsKey("code.stacktrace"))
                .containsExactlyInAnyOrder("redis-server SET(setCommand) false", "redis-cli SET true");
        assertThat(receiver.everything())
                .contains("rpc.server.call.duration", "rpc.client.call.duration", "db.server.operation.duration")
                .doesNotContain("hunter2", "http.server");
    }

    @Test
    void payloadsLeaveOnlyWhenTheyAreAskedForAndHeadersNever() throws Exception {
        Site site = nginx();
        exporting("-e", "http", "--payloads", CURL, "-H", "X-Key: hunter2", site.plain() + "/small?page=7")
                .succeeds();

        assertThat(receiver.spans("GET /small").getFirst().attributes())
                .contains(entry("url.query", "page=7"), entry("url.full", site.plain() + "/small"));
        assertThat(receiver.everything()).doesNotContain("hunter2");
    }

    @Test
    void theSamplerFollowsTheCallerAndTheIdWhileMetricsHaveEveryRequest() throws Exception {
        Site site = nginx();
        environment.put("OTEL_TRACES_SAMPLER", "parentbased_traceidratio");
        environment.put("OTEL_TRACES_SAMPLER_ARG", "0.25");
        environment.put("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE", "Delta");
        environment.put("OTEL_METRIC_EXPORT_INTERVAL", "20");
        Job tracer = exporting("-p", site.job().pid(), "-e", "http", "--prometheus", ":0")
                .tracing();
        get(traceparent(TRACE, "01"), site.plain() + "/proxied/small");
        get(traceparent(TRACE.replace('4', '5'), "00"), site.plain() + "/proxied/small");
        start(CURL, traceparent(TRACE.toUpperCase(Locale.ROOT), "01"), site.plain() + "/fail/[1-1000]")
                .succeeds();
        String target = Prometheus.targetOf(tracer);
        tracer.until("every request", () -> Prometheus.scrape(target).sum("dowse_events_delivered_total") == 1006);
        double unsampled = Prometheus.scrape(target).sum("dowse_otlp_unsampled_total");
        tracer.signal("INT").succeeds();

        assertThat(receiver.spans("GET /proxied/small"))
                .map(this::treeOf)
                .containsExactly("GET /proxied/small(GET /small)");
        assertThat(receiver.spans())
                .filteredOn(span -> span.trace().equals(TRACE))
                .hasSize(3);
        assertThat(receiver.spans("GET /fail/{id}")).hasSizeBetween(150, 350);
        assertThat(receiver.spans().size() + unsampled).isEqualTo(1006);
        List<Metric> readings = receiver.metrics("http.server.request.duration");
        assertThat(readings)
                .allMatch(metric -> metric.getUnit().equals("s")
                        && metric.getHistogram().getAggregationTemporality()
                                == AggregationTemporality.AGGREGATION_TEMPORALITY_DELTA);
        assertThat(readings.stream()
                        .flatMap(metric -> metric.getHistogram().getDataPointsList().stream())
                        .mapToLong(HistogramDataPoint::getCount)
                        .sum())
                .isEqualTo(1004);
    }

    @Test
    void aProfileHasItsStacksAndTheSameTimeAsItsMetrics() throws Exception {
        Job redis = redis();
        Job profiler = profile("-p", redis.pid(), "--otlp", receiver.url()).tracing();
        start("redis-cli", "-s", "redis.sock", "eval", "for i = 1, 2e7 do end", 0)
                .succeeds();
        start("redis-cli", "-s", "redis.sock", "debug", "sleep", 0.2).succeeds();
        assertThat(profiler.signal("INT").succeeds().trace().all("thread")).isNotEmpty();

        Map<String, Double> byStack = new HashMap<>();
        for (ExportProfilesServiceRequest request : receiver.profiles()) {
            ProfilesDictionary tables = request.getDictionary();
            assertThat(List.of(
                            tables.getMappingTable(0),
                            tables.getLocationTable(0),
                            tables.getFunctionTable(0),
                            tables.getAttributeTable(0),
                            tables.getStackTable(0)))
                    .allMatch(zero -> zero.getSerializedSize() == 0);
            ResourceProfiles service = request.getResourceProfiles(0);
            assertThat(OtlpReceiver.mapOf(service.getResource().getAttributesList()))
                    .containsEntry("service.name", "redis-server");
            for (Profile profile : service.getScopeProfiles(0).getProfilesList()) {
                assertThat(profile.getTimeUnixNano() / 1e9)
                        .isCloseTo((double) Instant.now().getEpochSecond(), within(300.0));
                String type = tables.getStringTable(profile.getSampleType().getTypeStrindex());
                profile.getSamplesList()
                        .forEach(sample -> byStack.merge(
                                type + ":" + stackOf(sample, tables), sample.getValues(0) / 1e9, Double::sum));
            }
        }
        assertThat(secondsIn(byStack, "cpu:.*evalGenericCommand.*aeMain.*")).isPositive();
        assertThat(secondsIn(byStack, "off_cpu:.*nanosleep.*debugCommand.*aeMain.*"))
                .isGreaterThan(0.19);
        assertThat(receiver.metrics("dowse.thread.time").getLast().getSum().getDataPointsList().stream()
                        .filter(point -> OtlpReceiver.mapOf(point.getAttributesList())
                                .get("thread.state")
                                .equals("running"))
                        .mapToDouble(point -> point.getAsDouble())
                        .sum())
                .isCloseTo(secondsIn(byStack, "cpu:.*"), within(1e-6));
    }

    private static String stackOf(Sample sample, ProfilesDictionary tables) {
        return tables.getStackTable(sample.getStackIndex()).getLocationIndicesList().stream()
                .flatMap(location -> tables.getLocationTable(location).getLinesList().stream())
                .map(line -> tables.getStringTable(
                        tables.getFunctionTable(line.getFunctionIndex()).getNameStrindex()))
                .collect(Collectors.joining(" < "));
    }

    private static double secondsIn(Map<String, Double> byStack, String pattern) {
        return byStack.keySet().stream()
                .filter(stack -> stack.matches(pattern))
                .mapToDouble(byStack::get)
                .sum();
    }
}
