package dev.dowse.event;

import java.util.Optional;
import java.util.OptionalLong;

/** A request's values by name: for outputs, and for filters and summaries. */
final class RequestValues {
    private RequestValues() {}

    static Value.Struct fields(Event.Request request) {
        Fields fields = new Fields()
                .with("protocol", new Value.Symbol(request.protocol()))
                .with("role", new Value.Symbol(request.role().label()))
                .with("name", Optional.of(request.name()));
        request.status().ifPresent(status -> fields.with("status", status));
        fields.with(request.unfinished().isEmpty() ? "duration_ns" : "elapsed_ns", request.elapsedNanos())
                .with("unfinished", request.unfinished())
                .with("peer", Optional.of(request.peer()))
                .with("id", request.id())
                .with("parent", request.parent());
        if (request.isFolded()) {
            fields.with("folded", true);
        }
        request.details().fields().forEach(fields::with);
        if (!request.children().isEmpty()) {
            fields.with(
                    "children",
                    new Value.Array(
                            request.children().stream().map(RequestValues::of).toList()));
        }
        return fields.struct();
    }

    private static Value of(Event.Request.Children children) {
        return new Fields()
                .with("protocol", Optional.of(children.protocol()))
                .with("name", Optional.of(children.name()))
                .with("count", children.count())
                .with("total_ns", children.totalNanos())
                .with("caller", children.caller())
                .struct();
    }

    static Optional<Value> named(String name, Event.Request request) {
        int space = request.protocol().equals("http") ? request.name().indexOf(' ') : -1;
        OptionalLong parent = request.parent();
        return Optional.ofNullable(
                switch (name) {
                    case "protocol" -> new Value.Text(request.protocol());
                    case "role" -> new Value.Text(request.role().label());
                    case "name" -> new Value.Text(request.name());
                    case "route" -> new Value.Text(request.route().substring(space + 1));
                    case "method" ->
                        space < 0 ? null : new Value.Text(request.name().substring(0, space));
                    case "path" ->
                        space < 0 ? null : new Value.Text(request.name().substring(space + 1));
                    case "status" -> request.status().orElse(null);
                    case "error" -> new Value.Truth(request.error().isPresent());
                    case "duration" -> new Value.Signed(request.elapsedNanos());
                    case "peer" -> new Value.Text(request.peer());
                    case "parent" -> new Value.Signed(parent.orElse(0));
                    case "children" ->
                        new Value.Signed(request.children().stream()
                                .mapToLong(Event.Request.Children::count)
                                .sum());
                    case "tls" -> new Value.Truth(request.details().fields().containsKey(name));
                    case "pid" -> new Value.Signed(request.origin().pid());
                    case "tid" -> new Value.Signed(request.origin().tid());
                    case "comm" -> new Value.Text(request.origin().comm());
                    default -> request.details().fields().get(name);
                });
    }

    static Optional<String> error(Event.Request request) {
        if (request.details().fields().get("grpc_status") instanceof Value.Signed(long code) && code != 0) {
            return Optional.of("grpc " + code);
        }
        return request.status()
                .filter(status -> status instanceof Value.Signed(long number)
                        ? number >= 400 || !request.protocol().equals("http")
                        : !status.toString().equals("OK") && !status.toString().equals("NOERROR"))
                .map(Value::toString)
                .or(() -> request.unfinished()
                        .filter(reason -> !reason.equals(Outcome.Unfinished.TRACING_STOPPED))
                        .map(_ -> "unfinished"));
    }
}
