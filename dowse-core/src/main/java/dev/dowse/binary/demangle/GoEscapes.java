package dev.dowse.binary.demangle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HexFormat;

/** Go's linker writes some bytes of a package path as {@code %xx}: {@code gopkg.in/yaml%2ev3.Marshal}. */
final class GoEscapes {
    private GoEscapes() {}

    static String decode(String symbol) {
        if (symbol.indexOf('%') < 0) {
            return symbol;
        }
        byte[] bytes = symbol.getBytes(UTF_8);
        int length = 0;
        int at = 0;
        while (at < bytes.length) {
            int escaped = escapedAt(bytes, at);
            boolean printable = escaped >= ' ' && escaped != 0x7f;
            bytes[length++] = printable ? (byte) escaped : bytes[at];
            at += printable ? 3 : 1;
        }
        return new String(bytes, 0, length, UTF_8);
    }

    private static int escapedAt(byte[] bytes, int at) {
        boolean isEscape = bytes[at] == '%'
                && at + 2 < bytes.length
                && HexFormat.isHexDigit(bytes[at + 1])
                && HexFormat.isHexDigit(bytes[at + 2]);
        return isEscape ? HexFormat.fromHexDigit(bytes[at + 1]) * 16 + HexFormat.fromHexDigit(bytes[at + 2]) : -1;
    }
}
