package dev.dowse.plan.place;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Type;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The prototypes of the commonest functions of the C library and of OpenSSL, for when they have no debug information. */
final class KnownSignatures {
    record Signature(String text, Type result, SequencedMap<String, Type> parameters) {}

    private static final Pattern DECLARATION = Pattern.compile("(.*?) ?(\\**)(\\w+)");
    private static final Map<String, String> LINES = read();

    private KnownSignatures() {}

    private static Map<String, String> read() {
        try (InputStream in = requireNonNull(KnownSignatures.class.getResourceAsStream("signatures.txt"))) {
            Map<String, String> lines = new HashMap<>();
            for (String line : new String(in.readAllBytes(), UTF_8).split("\n", -1)) {
                int open = line.indexOf('(');
                if (open > 0 && !line.startsWith("#")) {
                    lines.put(
                            line.substring(
                                    Math.max(line.lastIndexOf(' ', open), line.lastIndexOf('*', open)) + 1, open),
                            line);
                }
            }
            return lines;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Optional<Signature> of(String function) {
        return Optional.ofNullable(LINES.get(function)).map(line -> {
            int open = line.indexOf('(');
            SequencedMap<String, Type> parameters = new LinkedHashMap<>();
            for (String parameter : line.substring(open + 1, line.length() - 1).split(", ", -1)) {
                if (!parameter.isEmpty()) {
                    Map.Entry<String, Type> declared = declaration(parameter);
                    parameters.put(declared.getKey(), declared.getValue());
                }
            }
            return new Signature(line, declaration(line.substring(0, open)).getValue(), parameters);
        });
    }

    private static Map.Entry<String, Type> declaration(String text) {
        Matcher parts = DECLARATION.matcher(text);
        if (!parts.matches()) {
            throw new IllegalStateException("signatures.txt cannot declare '" + text + "'");
        }
        Type type = CTypes.named(parts.group(1)).orElseGet(() -> Type.unknown(parts.group(1)));
        for (int i = 0; i < parts.group(2).length(); i++) {
            type = type.pointer();
        }
        return Map.entry(parts.group(3), type);
    }
}
