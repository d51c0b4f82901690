package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.nio.file.Path;

/** A path keeps the bytes of a name that is not UTF-8, but gives them out only in a URI. */
public final class PathBytes {
    private PathBytes() {}

    public static byte[] of(Path path) {
        if (path.toString().indexOf('\ufffd') < 0) {
            return path.toString().getBytes(UTF_8);
        }
        String escaped = Path.of("/")
                .resolve(path)
                .toUri()
                .getRawPath()
                .replaceFirst("/$", "")
                .replace("+", "%2B");
        return URLDecoder.decode(escaped.substring(path.isAbsolute() ? 0 : 1), ISO_8859_1)
                .getBytes(ISO_8859_1);
    }
}
