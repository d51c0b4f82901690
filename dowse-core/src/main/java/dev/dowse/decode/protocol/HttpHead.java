package dev.dowse.decode.protocol;

import dev.dowse.event.TraceContext;
import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What is kept of the head of a request or of a response, in any version of HTTP. */
final class HttpHead {
    private static final int MOST_KEPT = 32768;

    /** The header as W3C's Trace Context has it. Only a version after 00 may have more fields. */
    private static final Pattern TRACEPARENT = Pattern.compile(
            "(?!ff)(?!00.{54})[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-([0-9a-f]{2})(-.*)?");

    private final @Nullable List<String> headers;
    private @Nullable TraceContext trace;
    private boolean hasTraceparent;
    private int size;

    HttpHead(Exchanges exchanges) {
        headers = exchanges.wantsPayloads() ? new ArrayList<>() : null;
    }

    void add(String name, String value) {
        if (name.equalsIgnoreCase("traceparent")) {
            Matcher parts = TRACEPARENT.matcher(value);
            // Two such headers are as good as none.
            trace = parts.matches() && !hasTraceparent
                    ? new TraceContext(
                            parts.group(1),
                            Optional.of(parts.group(2)),
                            HexFormat.fromHexDigits(parts.group(3)) % 2 == 1)
                    : null;
            hasTraceparent = true;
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
        if (trace != null) {
            exchange.setTrace(trace);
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
