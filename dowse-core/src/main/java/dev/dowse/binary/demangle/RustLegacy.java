package dev.dowse.binary.demangle;

import java.util.HexFormat;
import java.util.Optional;

/** Rust's first mangling: a C++ nested name whose parts hold escapes, and whose last part is a hash. */
final class RustLegacy {
    private static final String PREFIX = "_ZN";
    private static final String HASH_PREFIX = "17h";
    private static final int HASH_DIGITS = 16;
    private static final String IMPL = "<impl ";
    private static final String FOR = " for ";

    private RustLegacy() {}

    static Optional<String> decode(String symbol) {
        int hash = symbol.length() - HASH_PREFIX.length() - HASH_DIGITS - 1;
        if (!symbol.startsWith(PREFIX)
                || hash <= PREFIX.length()
                || !symbol.startsWith(HASH_PREFIX, hash)
                || !isHex(symbol, hash + HASH_PREFIX.length(), symbol.length() - 1)
                || !symbol.endsWith("E")) {
            return Optional.empty();
        }
        StringBuilder name = new StringBuilder();
        int at = PREFIX.length();
        while (at < hash) {
            long length = 0;
            while (at < hash && length < hash && symbol.charAt(at) >= '0' && symbol.charAt(at) <= '9') {
                length = length * 10 + symbol.charAt(at++) - '0';
            }
            if (length == 0 || length > hash - at) {
                return Optional.empty();
            }
            int end = at + (int) length;
            append(name, unescape(symbol.substring(at, end)));
            at = end;
        }
        return Optional.of(name.toString());
    }

    private static void append(StringBuilder name, String part) {
        if (part.startsWith(IMPL) && part.endsWith(">")) {
            // An impl outside its type's module is mangled under the module that holds it, which no caller writes.
            name.setLength(0);
            name.append(scopeOf(part.substring(IMPL.length(), part.length() - 1)));
        } else {
            name.append(name.isEmpty() ? "" : "::").append(part);
        }
    }

    private static String scopeOf(String impl) {
        for (int at = 0; at < impl.length(); at = NameTokens.end(impl, at)) {
            if (impl.startsWith(FOR, at)) {
                return RustImpl.ofTrait(impl.substring(at + FOR.length()), impl.substring(0, at));
            }
        }
        return RustImpl.inherent(impl);
    }

    private static String unescape(String part) {
        if (part.indexOf('$') < 0 && part.indexOf('.') < 0) {
            return part;
        }
        StringBuilder text = new StringBuilder();
        int at = part.startsWith("_$") ? 1 : 0;
        while (at < part.length()) {
            int close = part.charAt(at) == '$' ? part.indexOf('$', at + 1) : -1;
            int escaped = close < 0 ? -1 : codePointOf(part.substring(at + 1, close));
            if (escaped >= 0) {
                text.appendCodePoint(escaped);
                at = close + 1;
            } else if (part.startsWith("..", at)) {
                text.append("::");
                at += 2;
            } else {
                // A hyphen is mangled as a dot too, and occurs only in the arrow of a function type.
                text.append(part.startsWith(".$GT$", at) ? '-' : part.charAt(at));
                at++;
            }
        }
        return text.toString();
    }

    /** The character that an escape stands for; negative for an unknown escape. */
    private static int codePointOf(String escape) {
        return switch (escape) {
            case "SP" -> '@';
            case "BP" -> '*';
            case "RF" -> '&';
            case "LT" -> '<';
            case "GT" -> '>';
            case "LP" -> '(';
            case "RP" -> ')';
            case "C" -> ',';
            default -> {
                int length = escape.length();
                boolean numeric = escape.startsWith("u") && length <= 7 && isHex(escape, 1, length);
                int value = numeric ? HexFormat.fromHexDigits(escape, 1, length) : -1;
                yield Character.isValidCodePoint(value) && !Character.isISOControl(value) ? value : -1;
            }
        };
    }

    private static boolean isHex(String text, int start, int end) {
        for (int at = start; at < end; at++) {
            if (!HexFormat.isHexDigit(text.charAt(at))) {
                return false;
            }
        }
        return true;
    }
}
