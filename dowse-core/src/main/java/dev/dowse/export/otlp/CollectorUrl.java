package dev.dowse.export.otlp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.dowse.request.RequestException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Base64;
import java.util.Locale;
import java.util.Optional;
import org.apache.hc.core5.net.Host;
import org.apache.hc.core5.net.PercentCodec;
import org.apache.hc.core5.net.URIAuthority;

/** A collector's URL. Its user, password and query can be secret, so no message has them. */
public final class CollectorUrl {
    private final boolean isTls;
    private final Optional<String> userInfo;
    private final URIAuthority authority;
    private final String path;
    private final String query;

    private CollectorUrl(boolean isTls, Optional<String> userInfo, URIAuthority authority, String path, String query) {
        this.isTls = isTls;
        this.userInfo = userInfo;
        this.authority = authority;
        this.path = path;
        this.query = query;
    }

    /** {@code source} is what a message calls the text. */
    public static CollectorUrl parse(String text, String source) {
        try {
            URI uri = new URI(text);
            String scheme = requireNonNullElse(uri.getScheme(), "").toLowerCase(Locale.ROOT);
            // URI itself takes no host that has an underscore, as those of containers can.
            URIAuthority whole = URIAuthority.create(uri.getRawAuthority());
            if (scheme.matches("https?")
                    && whole != null
                    && !whole.getHostName().isEmpty()
                    && whole.getPort() != 0) {
                return new CollectorUrl(
                        scheme.equals("https"),
                        Optional.ofNullable(whole.getUserInfo()),
                        new URIAuthority(whole.getHostName(), whole.getPort()),
                        uri.getRawPath().isEmpty() ? "/" : uri.getRawPath(),
                        uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery());
            }
        } catch (URISyntaxException | IllegalArgumentException e) {
            // The exception is not kept as a cause, since it quotes the URL.
        }
        throw new RequestException(source + " is no URL of http or https; give one such as http://localhost:4318");
    }

    /** The URL of a signal, where this one is the base. */
    CollectorUrl of(Signal signal) {
        return new CollectorUrl(
                isTls, userInfo, authority, path + (path.endsWith("/") ? "" : "/") + signal.path, query);
    }

    boolean isTls() {
        return isTls;
    }

    Host host() {
        return new Host(authority.getHostName(), authority.getPort() > 0 ? authority.getPort() : isTls ? 443 : 80);
    }

    String authority() {
        return authority.toString();
    }

    String target() {
        return path + query;
    }

    /** The header that stands for the URL's user and password. */
    Optional<String> authorization() {
        return userInfo.map(info -> PercentCodec.decode(info.contains(":") ? info : info + ":", UTF_8))
                .map(pair -> "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8)));
    }

    @Override
    public String toString() {
        return (isTls ? "https://" : "http://") + authority + path;
    }
}
