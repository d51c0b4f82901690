package dev.dowse.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.request.RequestException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** dowse's own words, each on one line of standard error. */
public final class Messages {
    private static final String ERASE_LINE = "\r\033[K";

    private static final Pattern INVISIBLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private static boolean hasStatus;

    private Messages() {}

    /** Shows a status line on a terminal; the next line replaces it. */
    static synchronized void showStatus(String status) {
        hasStatus = true;
        System.err.print(ERASE_LINE + "dowse: " + escaped(status));
    }

    static synchronized void clearStatus() {
        if (hasStatus) {
            hasStatus = false;
            System.err.print(ERASE_LINE);
        }
    }

    public static synchronized void say(String message) {
        clearStatus();
        System.err.print("dowse: " + escaped(message) + "\n");
    }

    /** Shows the text that a message is about, and where in it. */
    static void point(RequestException.Excerpt excerpt) {
        String before = escaped(excerpt.text().substring(0, excerpt.position()));
        System.err.print("    " + escaped(excerpt.text()) + "\n    "
                + " ".repeat(before.codePointCount(0, before.length())) + "^\n");
    }

    /** Escapes the characters that could end or reorder a line, since a message can quote a name from the target. */
    public static String escaped(String text) {
        HexFormat escapes = HexFormat.of().withPrefix("\\\\x");
        return INVISIBLE
                .matcher(RawArguments.shown(text))
                .replaceAll(found -> escapes.formatHex(found.group().getBytes(UTF_8)));
    }
}
