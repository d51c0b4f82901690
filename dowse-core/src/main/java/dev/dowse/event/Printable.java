package dev.dowse.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** Escapes text from a target, so that it cannot forge a line in a log or command a terminal. */
public final class Printable {
    private Printable() {}

    public static String of(String text) {
        StringBuilder out = new StringBuilder();
        text.codePoints().forEach(c -> {
            switch (c) {
                case '\n' -> out.append("\\n");
                case '\r' -> out.append("\\r");
                case '\t' -> out.append("\\t");
                case '"', '\\' -> out.append('\\').append((char) c);
                default -> appendOther(out, c);
            }
        });
        return out.toString();
    }

    private static void appendOther(StringBuilder out, int c) {
        switch (Character.getType(c)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                out.append(HexFormat.of()
                        .withPrefix("\\x")
                        .formatHex(Character.toString(c).getBytes(UTF_8)));
            default -> out.appendCodePoint(c);
        }
    }
}
