package dev.dowse.cli;

import java.util.HexFormat;

/** dowse's own words, each on one line of standard error. */
final class Messages {
    private Messages() {}

    /** A message can quote a name from the target, so control characters are escaped. */
    static void say(String message) {
        StringBuilder line = new StringBuilder("dowse: ");
        for (int i = 0; i < message.length(); i++) {
            char c = message.charAt(i);
            if (Character.isISOControl(c)) {
                line.append("\\x").append(HexFormat.of().toHexDigits((byte) c));
            } else {
                line.append(c);
            }
        }
        System.err.print(line.append('\n'));
    }
}
