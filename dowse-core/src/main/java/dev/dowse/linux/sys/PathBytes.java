package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.HexFormat;

/** A path keeps the bytes of a name that is not UTF-8, but gives them out only in a URI. */
public final class PathBytes {
    private PathBytes() {}

    public static byte[] of(Path path) {
        if (path.toString().indexOf('\ufffd') < 0) {
            return path.toString().getBytes(UTF_8);
        }
        String escaped = Path.of("/").resolve(path).toUri().getRawPath().replaceFirst("/$", "");
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (int at = path.isAbsolute() ? 0 : 1; at < escaped.length(); at += escaped.charAt(at) == '%' ? 3 : 1) {
            bytes.write(
                    escaped.charAt(at) == '%' ? HexFormat.fromHexDigits(escaped, at + 1, at + 3) : escaped.charAt(at));
        }
        return bytes.toByteArray();
    }
}
