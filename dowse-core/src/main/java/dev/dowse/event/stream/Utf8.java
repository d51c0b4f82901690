package dev.dowse.event.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** Tells text from other bytes without decoding it. */
public final class Utf8 {
    private Utf8() {}

    /** The length of the well-formed character at {@code at}, or 0 if there is none that ends by {@code end}. */
    public static int characterLength(byte[] data, int at, int end) {
        int lead = data[at] & 0xff;
        if (lead < 0x80) {
            return 1;
        }
        int length = lengthByLead(lead);
        if (length == 0 || at + length > end) {
            return 0;
        }
        int low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
        int high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
        for (int i = 1; i < length; i++) {
            int next = data[at + i] & 0xff;
            if (next < low || next > high) {
                return 0;
            }
            low = 0x80;
            high = 0xbf;
        }
        return length;
    }

    private static int lengthByLead(int lead) {
        return lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
    }

    /**
     * How many of the bytes to show as text, or -1 if they are not text. If they were cut, a character that the cut
     * went through is left off.
     */
    public static int textLength(byte[] data, int offset, int length, boolean cut) {
        int end = offset + length;
        for (int at = offset; at < end; ) {
            int size = characterLength(data, at, end);
            if (size == 0) {
                return cut && at + lengthByLead(data[at] & 0xff) > end ? at - offset : -1;
            }
            at += size;
        }
        return length;
    }

    static String decode(byte[] data, int offset, int length) {
        if (textLength(data, offset, length, false) == length) {
            return new String(data, offset, length, UTF_8);
        }
        StringBuilder text = new StringBuilder();
        for (int at = offset; at < offset + length; ) {
            int size = characterLength(data, at, offset + length);
            text.append(size == 0 ? "\\x" + HexFormat.of().toHexDigits(data[at]) : new String(data, at, size, UTF_8));
            at += Math.max(size, 1);
        }
        return text.toString();
    }

    /**
     * False for a character that could command a terminal, end a line, or change the order in which a line is shown.
     */
    public static boolean isVisible(int codePoint) {
        return switch (Character.getType(codePoint)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> false;
            default -> true;
        };
    }

    /** Like {@link #isVisible(int)}, for a well-formed character of several bytes. */
    public static boolean isVisible(byte[] data, int at, int length) {
        int codePoint = data[at] & (0x7f >> length);
        for (int i = 1; i < length; i++) {
            codePoint = codePoint << 6 | (data[at + i] & 0x3f);
        }
        return isVisible(codePoint);
    }
}
