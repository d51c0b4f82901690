package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.ValueExpression;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Some events that name requests, with their filters compiled. */
public final class RequestChoice {
    private static final List<String> NAMES = List.of(
            "method",
            "path",
            "route",
            "name",
            "status",
            "error",
            "duration",
            "peer",
            "role",
            "protocol",
            "tls",
            "version",
            "grpc_status",
            "trace_id",
            "children",
            "parent",
            "pid",
            "tid",
            "comm");
    private static final List<String> PAYLOADS = List.of("query", "statement", "arguments", "reply", "message");
    private static final Set<String> KNOWN_AT_END =
            Set.of("status", "error", "duration", "grpc_status", "children", "reply", "message");

    private record Item(EventSpec.Requests spec, Optional<ValueExpression> filter, boolean needsEnd) {}

    private final List<Item> items;

    /** Throws {@link RequestException} for a filter that has no meaning for a request. */
    public RequestChoice(List<EventSpec.Requests> specs, boolean hasPayloads) {
        items = specs.stream()
                .map(spec -> {
                    Optional<ValueExpression> filter = spec.filter().map(text -> compile(text, hasPayloads));
                    return new Item(
                            spec,
                            filter,
                            filter.stream()
                                    .flatMap(known -> known.names().stream())
                                    .anyMatch(name -> KNOWN_AT_END.contains(name.name())));
                })
                .toList();
    }

    /** Throws {@link RequestException} unless the text is an expression over a request's values. */
    public static ValueExpression compile(String text, boolean hasPayloads) {
        try {
            ValueExpression expression = ValueExpression.parse(text);
            for (Syntax.Name name : expression.names()) {
                if (PAYLOADS.contains(name.name()) && !hasPayloads) {
                    throw new ExpressionException(
                            name.at(),
                            "'" + name.name() + "' can hold secrets, and is not kept; add " + Setting.PAYLOADS);
                } else if (!NAMES.contains(name.name()) && !PAYLOADS.contains(name.name())) {
                    throw new ExpressionException(
                            name.at(),
                            "a request has no value '" + name.name() + "'; put a text in double quotes, or use one of "
                                    + String.join(", ", NAMES));
                }
            }
            return expression;
        } catch (ExpressionException e) {
            throw new RequestException(requireNonNull(e.getMessage()), text, e.position());
        }
    }

    /** Whether any filter can be decided only when a request has ended. */
    public boolean needsEnd() {
        return items.stream().anyMatch(Item::needsEnd);
    }

    public boolean takesAll() {
        return items.stream().anyMatch(item -> item.spec.protocol().isEmpty() && item.filter.isEmpty());
    }

    public boolean takes(Event.Request ended) {
        for (Item item : items) {
            if (passes(item, ended)) {
                return true;
            }
        }
        return false;
    }

    /** Whether a request is taken, however it may end. */
    public boolean takesAtOnce(Event.Request open) {
        return items.stream().anyMatch(item -> !item.needsEnd && passes(item, open));
    }

    /** Whether a request's end could show that it is taken. */
    public boolean mayTakeLater(Event.Request open) {
        return items.stream()
                .anyMatch(item -> item.needsEnd
                        && item.spec.has(open.protocol())
                        && !item.filter
                                .orElseThrow()
                                .isRuledOut(name -> KNOWN_AT_END.contains(name) ? Optional.empty() : open.value(name)));
    }

    private static boolean passes(Item item, Event.Request request) {
        return item.spec.has(request.protocol())
                && (item.filter.isEmpty() || item.filter.get().holds(request::value));
    }
}
