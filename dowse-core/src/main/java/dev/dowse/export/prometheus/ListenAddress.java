package dev.dowse.export.prometheus;

import dev.dowse.event.Printable;
import dev.dowse.request.RequestException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the metrics are served. {@code host} is empty for loopback. */
public record ListenAddress(String host, int port) {
    private static final Pattern FORM = Pattern.compile("(\\[[\\p{XDigit}:.]+]|[\\w.-]*):(\\d{1,5})");

    public static ListenAddress parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > Character.MAX_VALUE) {
            throw new RequestException("cannot serve metrics at '" + Printable.of(text)
                    + "'; give [HOST]:PORT, such as :9464 for loopback or 0.0.0.0:9464 for every address");
        }
        return new ListenAddress(parts.group(1), Integer.parseInt(parts.group(2)));
    }

    InetSocketAddress resolve() {
        return host.isEmpty()
                ? new InetSocketAddress(InetAddress.getLoopbackAddress(), port)
                : new InetSocketAddress(host, port);
    }

    @Override
    public String toString() {
        return (host.isEmpty() ? InetAddress.getLoopbackAddress().getHostAddress() : host) + ":" + port;
    }
}
