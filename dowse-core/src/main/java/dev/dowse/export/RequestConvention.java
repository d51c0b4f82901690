package dev.dowse.export;

import dev.dowse.event.Event;
import dev.dowse.event.Outcome;
import dev.dowse.event.Value;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Metric;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/** One request, in the words of OpenTelemetry's semantic conventions. */
final class RequestConvention {
    private static final List<Double> WEB_BOUNDS =
            millis(5, 10, 25, 50, 75, 100, 250, 500, 750, 1000, 2500, 5000, 7500, 10_000);
    private static final List<Double> DATABASE_BOUNDS = millis(1, 5, 10, 50, 100, 500, 1000, 5000, 10_000);

    /** The conventions have nothing for a database's own side, where many commands take microseconds. */
    private static final List<Double> SERVER_BOUNDS =
            millis(0.01, 0.05, 0.1, 0.5, 1, 5, 10, 50, 100, 500, 1000, 5000, 10_000);

    private record Sides(Metric served, Metric made) {
        Sides(String served, List<Double> servedBounds, String made, List<Double> madeBounds, String what) {
            this(
                    Metric.ofDurations(served, servedBounds, "Duration of " + what + " that were served."),
                    Metric.ofDurations(made, madeBounds, "Duration of " + what + " that were made."));
        }
    }

    private static final Sides HTTP = new Sides(
            "http.server.request.duration", WEB_BOUNDS, "http.client.request.duration", WEB_BOUNDS, "HTTP requests");
    private static final Sides RPC =
            new Sides("rpc.server.call.duration", WEB_BOUNDS, "rpc.client.call.duration", WEB_BOUNDS, "gRPC calls");
    private static final Sides DATABASE = new Sides(
            "db.server.operation.duration",
            SERVER_BOUNDS,
            "db.client.operation.duration",
            DATABASE_BOUNDS,
            "database operations");
    private static final Sides DNS =
            new Sides("dns.server.lookup.duration", SERVER_BOUNDS, "dns.lookup.duration", WEB_BOUNDS, "DNS lookups");

    private static final Set<String> METHODS =
            Set.of("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE");
    private static final List<String> GRPC_CODES = List.of(("OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED"
                    + " NOT_FOUND ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED"
                    + " OUT_OF_RANGE UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED")
            .split(" "));
    private static final Set<String> GRPC_SERVER_FAULTS =
            Set.of("UNKNOWN", "DEADLINE_EXCEEDED", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS");
    private static final String OTHER = "_OTHER";

    final Metric metric;

    /** The attributes of its series, which its span has too. */
    final Attributes labels = new Attributes();

    private final Event.Request request;
    private final Map<String, Value> details;
    private final boolean isServed;
    private final Attributes ofSpan = new Attributes();
    private String spanName = "";
    private Optional<String> error = Optional.empty();

    RequestConvention(Event.Request request) {
        this.request = request;
        this.details = request.details().fields();
        this.isServed = request.role() == Event.Request.Role.SERVER;
        Sides sides =
                switch (request.protocol()) {
                    case "http" -> details.get("grpc_status") instanceof Value.Signed(long code) ? rpc(code) : http();
                    case "dns" -> dns();
                    default -> database();
                };
        this.metric = isServed ? sides.served : sides.made;
        error = error.or(() -> request.unfinished().filter(_ -> !isCutByEnd()).map(_ -> "unfinished"));
        labels.with("error.type", error);
        peer();
    }

    private static List<Double> millis(double... bounds) {
        return DoubleStream.of(bounds).mapToObj(bound -> Math.rint(bound * 1e6)).toList();
    }

    /** Whether only the end of the trace has kept the request from being seen whole. */
    boolean isCutByEnd() {
        return request.unfinished().equals(Optional.of(Outcome.Unfinished.TRACING_STOPPED));
    }

    /** Whether the request was served with a 404, and so may be one of the thousands that scanners try. */
    boolean mayBeNoise() {
        return isServed
                && request.protocol().equals("http")
                && request.status().equals(Optional.of(new Value.Signed(404)));
    }

    private String text(String name) {
        return request.value(name).map(Attributes::textOf).orElse("");
    }

    private Sides http() {
        String method = text("method");
        long status = request.status().orElse(new Value.Nothing()).asLong().orElse(0);
        String scheme = details.containsKey("tls") ? "https" : "http";
        String route = text("route");
        labels.with("http.request.method", METHODS.contains(method) ? method : OTHER)
                .with(isServed ? "http.route" : "url.template", route)
                .with("url.scheme", scheme)
                .with("network.protocol.version", text("version"));
        if (status != 0) {
            labels.with("http.response.status_code", status);
        }
        error = Optional.of(Long.toString(status)).filter(_ -> status >= (isServed ? 500 : 400));
        spanName = (METHODS.contains(method) ? method : "HTTP") + " " + route;
        ofSpan.with("http.request.method_original", Optional.of(method).filter(name -> !METHODS.contains(name)))
                .with("url.path", text("path"))
                .with("url.query", request.value("query").map(Attributes::textOf));
        if (!isServed && portColon() > 0 && text("path").startsWith("/")) {
            ofSpan.with("url.full", scheme + "://" + request.peer() + text("path"));
        }
        return HTTP;
    }

    private Sides rpc(long code) {
        String status = code >= 0 && code < GRPC_CODES.size() ? GRPC_CODES.get((int) code) : "UNKNOWN";
        String method = text("path").replaceFirst("^/", "");
        boolean isKnown = !isServed || !status.equals("UNIMPLEMENTED");
        labels.with("rpc.system.name", "grpc")
                .with("rpc.method", isKnown ? method : OTHER)
                .with("rpc.response.status_code", status);
        ofSpan.with("rpc.method_original", Optional.of(method).filter(_ -> !isKnown));
        error = Optional.of(status).filter(_ -> isServed ? GRPC_SERVER_FAULTS.contains(status) : code != 0);
        spanName = isKnown ? method : "grpc";
        return RPC;
    }

    private Sides database() {
        String system = request.protocol().equals("postgres") ? "postgresql" : request.protocol();
        String name = request.name();
        boolean isSql = !system.equals("redis");
        int letters = (int) name.chars().takeWhile(Character::isLetter).count();
        String operation = isSql ? name.substring(0, letters).toUpperCase(Locale.ROOT) : name;
        error = request.error().filter(_ -> request.status().isPresent());
        labels.with("db.system.name", system)
                .with("db.operation.name", Optional.of(operation).filter(_ -> letters > 0))
                .with("db.response.status_code", error.filter(code -> !code.equals("unfinished")));
        if (isSql) {
            labels.with("db.query.text", request.route());
            ofSpan.with("db.query.text", details.containsKey("statement") ? text("statement") : name);
        } else if (details.get("arguments") instanceof Value.Array(List<Value> arguments)) {
            ofSpan.with(
                    "db.query.text",
                    arguments.stream().map(Attributes::textOf).collect(Collectors.joining(" ", name + " ", "")));
        }
        spanName = letters > 0 ? operation : system;
        return DATABASE;
    }

    private Sides dns() {
        int space = request.name().indexOf(' ');
        String type = request.name().substring(0, Math.max(0, space));
        // A server is asked for every name that there is.
        (isServed ? ofSpan : labels).with("dns.question.name", request.name().substring(space + 1));
        labels.with("dns.question.type", type);
        error = request.error();
        spanName = "DNS " + type;
        return DNS;
    }

    /** Where the peer's port begins; negative unless it is an address of IP. */
    private int portColon() {
        String peer = request.peer();
        return peer.startsWith("[") || (!peer.isEmpty() && Character.isDigit(peer.charAt(0)))
                ? peer.lastIndexOf(':')
                : -1;
    }

    private void peer() {
        Attributes where = isServed ? ofSpan : labels;
        String side = isServed ? "client" : "server";
        String peer = request.peer();
        int colon = portColon();
        String port = peer.substring(colon + 1);
        if (colon > 0 && !port.isEmpty() && port.length() <= 5 && port.chars().allMatch(c -> c >= '0' && c <= '9')) {
            where.with(
                            side + ".address",
                            peer.substring(0, colon).replace("[", "").replace("]", ""))
                    .with(side + ".port", Long.parseLong(port));
        } else if (peer.startsWith("/") || peer.startsWith("@")) {
            where.with(side + ".address", peer);
        }
    }

    String spanName() {
        return spanName;
    }

    Attributes spanAttributes() {
        return new Attributes().withAll(labels).withAll(ofSpan).with("dowse.unfinished", request.unfinished());
    }

    /** The message of a span that has failed. It is empty where the attributes say it all. */
    Optional<String> failure() {
        return error.map(_ -> request.unfinished().orElseGet(() -> text("message")));
    }
}
