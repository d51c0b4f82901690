package dev.dowse.e2e.support;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.opentelemetry.proto.collector.metrics.v1.ExportMetricsServiceRequest;
import io.opentelemetry.proto.collector.profiles.v1development.ExportProfilesServiceRequest;
import io.opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest;
import io.opentelemetry.proto.common.v1.AnyValue;
import io.opentelemetry.proto.common.v1.KeyValue;
import io.opentelemetry.proto.metrics.v1.Metric;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;

/** A receiver of OTLP/HTTP on loopback, which decodes with the classes that OpenTelemetry publishes. */
public final class OtlpReceiver implements AutoCloseable {
    /** A request as it came, at a time of {@link System#nanoTime}. */
    public record Post(String path, Headers headers, Message message, long nanos) {}

    /** How a request is answered. Only the requests that get a 200 count as received. */
    public record Answer(int status, Map<String, String> headers, ByteString body) {
        public static final Answer OK = of(200);

        public static Answer of(int status) {
            return new Answer(status, Map.of(), ByteString.EMPTY);
        }
    }

    /** A span, with its resource's attributes. */
    public record Received(Map<String, String> resource, Span span) {
        public String name() {
            return span.getName();
        }

        public String id() {
            return hex(span.getSpanId());
        }

        public String parent() {
            return hex(span.getParentSpanId());
        }

        public String trace() {
            return hex(span.getTraceId());
        }

        public Map<String, String> attributes() {
            return mapOf(span.getAttributesList());
        }
    }

    private final HttpServer server;
    private final List<Post> posts = new CopyOnWriteArrayList<>();
    private final List<Message> accepted = new CopyOnWriteArrayList<>();
    private volatile Function<Post, Answer> answers = _ -> Answer.OK;

    public OtlpReceiver() throws IOException {
        this(0);
    }

    public OtlpReceiver(int port) throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0, "/", this::take);
        server.start();
    }

    public int port() {
        return server.getAddress().getPort();
    }

    public String url() {
        return "http://127.0.0.1:" + port();
    }

    public OtlpReceiver answering(Function<Post, Answer> how) {
        answers = how;
        return this;
    }

    private void take(HttpExchange exchange) throws IOException {
        try (exchange) {
            String path = exchange.getRequestURI().getPath();
            Headers headers = exchange.getRequestHeaders();
            InputStream in = "gzip".equals(headers.getFirst("Content-Encoding"))
                    ? new GZIPInputStream(exchange.getRequestBody())
                    : exchange.getRequestBody();
            Message message = path.endsWith("metrics")
                    ? ExportMetricsServiceRequest.parseFrom(in)
                    : path.endsWith("profiles")
                            ? ExportProfilesServiceRequest.parseFrom(in)
                            : ExportTraceServiceRequest.parseFrom(in);
            Post post = new Post(path, headers, message, System.nanoTime());
            posts.add(post);
            Answer answer = answers.apply(post);
            if (answer.status == 200) {
                accepted.add(message);
            }
            exchange.getResponseHeaders().set("Content-Type", "application/x-protobuf");
            answer.headers.forEach(exchange.getResponseHeaders()::set);
            exchange.sendResponseHeaders(answer.status, answer.body.isEmpty() ? -1 : answer.body.size());
            answer.body.writeTo(exchange.getResponseBody());
        }
    }

    /** Every request to a path with this ending, however it was answered. */
    public List<Post> posts(String ending) {
        return posts.stream().filter(post -> post.path.endsWith(ending)).toList();
    }

    private <T> List<T> accepted(Class<T> kind) {
        return accepted.stream().filter(kind::isInstance).map(kind::cast).toList();
    }

    public List<Received> spans() {
        return accepted(ExportTraceServiceRequest.class).stream()
                .flatMap(request -> request.getResourceSpansList().stream())
                .flatMap(group -> {
                    Map<String, String> resource = mapOf(group.getResource().getAttributesList());
                    return group.getScopeSpansList().stream()
                            .flatMap(scope -> scope.getSpansList().stream())
                            .map(span -> new Received(resource, span));
                })
                .toList();
    }

    public List<Received> spans(String name) {
        return spans().stream().filter(span -> span.name().equals(name)).toList();
    }

    /** Each reading of a metric, the oldest first. */
    public List<Metric> metrics(String name) {
        return accepted(ExportMetricsServiceRequest.class).stream()
                .flatMap(request -> request.getResourceMetricsList().stream())
                .flatMap(group -> group.getScopeMetricsList().stream())
                .flatMap(scope -> scope.getMetricsList().stream())
                .filter(metric -> metric.getName().equals(name))
                .toList();
    }

    public List<ExportProfilesServiceRequest> profiles() {
        return accepted(ExportProfilesServiceRequest.class);
    }

    /** All that has come, as text, in which a test can look for what must not be there. */
    public String everything() {
        return posts.stream().map(post -> post.message.toString()).collect(Collectors.joining());
    }

    /** Fails if a key is there twice. */
    public static Map<String, String> mapOf(List<KeyValue> attributes) {
        return attributes.stream().collect(Collectors.toMap(KeyValue::getKey, pair -> textOf(pair.getValue())));
    }

    public static String textOf(AnyValue value) {
        return value.hasIntValue() ? Long.toString(value.getIntValue()) : value.getStringValue();
    }

    private static String hex(ByteString id) {
        return HexFormat.of().formatHex(id.toByteArray());
    }

    /** Drops its connections at once, as a collector that is killed does. */
    @Override
    public void close() {
        server.stop(0);
    }
}
