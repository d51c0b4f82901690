package dev.dowse.cli;

import dev.dowse.request.RequestException;
import java.util.HexFormat;

/** dowse's own words, each on one line of standard error. */
final class Messages {
    private static final String ERASE_LINE = "\r\033[K";

    private static boolean hasStatus;

    private Messages() {}

    /** For a terminal: a line that the next one replaces. */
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

    static synchronized void say(String message) {
        clearStatus();
        System.err.print("dowse: " + escaped(message) + "\n");
    }

    /** Shows the text that a message is about, and where in it. */
    static void point(RequestException.Excerpt excerpt) {
        String before = escaped(excerpt.text().substring(0, excerpt.position()));
        System.err.print("    " + escaped(excerpt.text()) + "\n    "
                + " ".repeat(before.codePointCount(0, before.length())) + "^\n");
    }

    /** A message can quote a name from the target, so control characters are escaped. */
    static String escaped(String text) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (Character.isISOControl(c)) {
                line.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                line.append(c);
            }
        }
        return line.toString();
    }
}
