package dev.dowse.decode.protocol;

import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is kept of the head of a request or of a response, in any version of HTTP. */
final class HttpHead {
    private static final int MOST_KEPT = 32768;
    private static final Pattern TRACEPARENT = Pattern.compile("\\p{XDigit}{2}-(?!0{32})(\\p{XDigit}{32})-.*");

    private final @Nullable List<String> headers;
    private @Nullable String traceId;
    private int size;

    HttpHead(Exchanges exchanges) {
        headers = exchanges.wantsPayloads() ? new ArrayList<>() : null;
    }

    void add(String name, String value) {
        if (name.equalsIgnoreCase("traceparent")) {
            Matcher parts = TRACEPARENT.matcher(value);
            traceId = parts.matches() ? parts.group(1) : null;
        }
        if (headers != null && size < MOST_KEPT) {
            headers.add(name + ": " + value);
            size += headers.getLast().length() + Long.SIZE;
        }
    }

    Exchange request(Moment began, String method, String target, String version) {
        ParseStop.require(!method.isEmpty() && method.chars().allMatch(c -> (c >= 'A' && c <= 'Z') || c == '-'));
        int query = Lines.indexOfAny(target, "?#;", 0);
        Exchange exchange = new Exchange(began, method + " " + pathOf(target.substring(0, query)));
        exchange.put("version", new Value.Symbol(version));
        if (traceId != null) {
            exchange.setTraceId(traceId);
        }
        if (headers != null && query < target.length()) {
            exchange.put("query", target.substring(query + 1));
        }
        if (headers != null) {
            exchange.put("headers", headers);
        }
        return exchange;
    }

    void answer(Exchange exchange, long status) {
        exchange.setStatus(new Value.Signed(status));
        if (headers != null) {
            exchange.put("response_headers", headers);
        }
    }

    /** A proxy is given a whole URL, or for a tunnel a host, and either can have a password. */
    private static String pathOf(String target) {
        if (target.startsWith("/")) {
            return target;
        }
        int scheme = target.indexOf("://");
        if (scheme < 0) {
            return target.substring(target.lastIndexOf('@') + 1);
        }
        int path = Lines.indexOfAny(target, "/", scheme + "://".length());
        return path == target.length() ? "/" : target.substring(path);
    }

    int footprint() {
        return size;
    }
}
