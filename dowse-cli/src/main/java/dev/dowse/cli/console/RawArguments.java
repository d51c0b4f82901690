package dev.dowse.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.request.RequestException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * A file's name can have any bytes, and the JVM replaces those of an argument that are not UTF-8. So such an argument is read
 * again, and each of its bytes beyond ASCII is carried as a private character until it becomes a path.
 */
public final class RawArguments {
    private static final int FIRST_CARRIER = 0x10ff00;

    private RawArguments() {}

    public static String[] restore(String[] decoded) {
        if (Arrays.stream(decoded).noneMatch(RawArguments::isDamaged)) {
            return decoded;
        }
        try {
            List<byte[]> all = arguments(Files.readAllBytes(Path.of("/proc/self/cmdline")));
            int first = all.size() - decoded.length;
            return IntStream.range(0, decoded.length)
                    .mapToObj(i -> isDamaged(decoded[i]) ? carried(all.get(first + i)) : decoded[i])
                    .toArray(String[]::new);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static boolean isDamaged(String argument) {
        return argument.indexOf('\ufffd') >= 0;
    }

    /** Splits a command line in which each argument ends with a NUL. */
    private static List<byte[]> arguments(byte[] line) {
        List<byte[]> all = new ArrayList<>();
        for (int start = 0, at = 0; at < line.length; at++) {
            if (line[at] == 0) {
                all.add(Arrays.copyOfRange(line, start, at));
                start = at + 1;
            }
        }
        return all;
    }

    private static String carried(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        return Arrays.equals(text.getBytes(UTF_8), bytes)
                ? text
                : IntStream.range(0, bytes.length)
                        .mapToObj(i -> Character.toString(
                                bytes[i] >= 0 ? bytes[i] : FIRST_CARRIER + Byte.toUnsignedInt(bytes[i])))
                        .collect(Collectors.joining());
    }

    private static boolean hasCarriers(String argument) {
        return argument.codePoints().anyMatch(each -> each >= FIRST_CARRIER);
    }

    public static Path path(String argument) {
        if (!hasCarriers(argument)) {
            return Path.of(argument);
        }
        // Only a URI makes a path of bytes.
        Path whole = Path.of(URI.create(Arrays.stream(argument.split("/", -1))
                .filter(name -> !name.isEmpty())
                .map(name -> name.codePoints()
                        .mapToObj(each -> "%" + HexFormat.of().toHexDigits((byte) each))
                        .collect(Collectors.joining()))
                .collect(Collectors.joining("/", "file:///", ""))));
        return argument.startsWith("/") ? whole : whole.subpath(0, whole.getNameCount());
    }

    /** Converts an argument to a path that is to be kept as text; throws if it is not UTF-8. */
    public static Path textPath(String argument) {
        if (hasCarriers(argument)) {
            throw new RequestException(argument + " is not UTF-8, as a session's paths have to be; give a link to it");
        }
        return Path.of(argument);
    }

    /** A message's text, with the bytes that it has from a non-UTF-8 argument shown as escapes. */
    static String shown(String text) {
        return text.codePoints()
                .mapToObj(each -> each >= FIRST_CARRIER
                        ? "\\x" + HexFormat.of().toHexDigits((byte) each)
                        : Character.toString(each))
                .collect(Collectors.joining());
    }
}
