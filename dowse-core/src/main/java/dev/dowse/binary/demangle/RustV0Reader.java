package dev.dowse.binary.demangle;

import java.util.HexFormat;
import java.util.function.Supplier;

/** The numbers, identifiers and back-references of a v0 symbol, and the limits on decoding one. */
final class RustV0Reader {
    private static final int MAX_DEPTH = 200;

    /** Back-references let a short symbol stand for an exponentially long name. */
    private static final int MAX_LENGTH = 1 << 16;

    /** This limit bounds the time of decoding, since some of what is decoded is not shown. */
    private static final int MAX_WORK = 1 << 22;

    private final String text;
    private int at;
    private int depth;
    private int work;

    /** The symbol breaks the grammar or a limit. */
    static final class Malformed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Malformed() {
            super(null, null, false, false);
        }
    }

    /** Takes what follows {@code _R}, which is where back-references count from. */
    RustV0Reader(String text) {
        this.text = text;
    }

    static void require(boolean condition) {
        if (!condition) {
            throw new Malformed();
        }
    }

    /** Counts one level of nesting. Every production that can recur is enclosed by this and {@link #leave}. */
    void enter() {
        require(++depth <= MAX_DEPTH);
    }

    String leave(String decoded) {
        depth--;
        work += decoded.length() + 1;
        require(decoded.length() <= MAX_LENGTH && work <= MAX_WORK);
        return decoded;
    }

    /** Whether the reader is at the end, or at a suffix that a tool has added. */
    boolean isDone() {
        return at == text.length() || peek() == '.' || peek() == '$';
    }

    char peek() {
        return at < text.length() ? text.charAt(at) : '\0';
    }

    char next() {
        require(at < text.length());
        return text.charAt(at++);
    }

    boolean take(char tag) {
        boolean found = peek() == tag;
        if (found) {
            at++;
        }
        return found;
    }

    /** Reads items up to an {@code E}. */
    String list(String separator, Supplier<String> item) {
        StringBuilder joined = new StringBuilder();
        while (!take('E')) {
            joined.append(joined.isEmpty() ? "" : separator).append(item.get());
            require(joined.length() <= MAX_LENGTH);
        }
        return joined.toString();
    }

    String tuple(Supplier<String> item) {
        if (take('E')) {
            return "()";
        }
        String first = item.get();
        return take('E') ? "(" + first + ",)" : "(" + first + ", " + list(", ", item) + ")";
    }

    /** Reads the production that a back-reference points to. Its {@code B} has been taken. */
    String follow(Supplier<String> production) {
        int tag = at - 1;
        long target = base62();
        require(target >= 0 && target < tag);
        int resume = at;
        at = (int) target;
        String decoded = production.get();
        at = resume;
        return decoded;
    }

    /** Reads a base-62 number. It is unsigned, since a crate's disambiguator fills all 64 bits. */
    long base62() {
        if (take('_')) {
            return 0;
        }
        long value = 0;
        for (char c = next(); c != '_'; c = next()) {
            int digit = Character.digit(c, 36);
            require(c < 0x80 && digit >= 0);
            value = value * 62 + (c >= 'A' && c <= 'Z' ? digit + 26 : digit);
            work++;
        }
        return value + 1;
    }

    /** A number that is left out when it is zero. */
    long tagged(char tag) {
        return take(tag) ? base62() + 1 : 0;
    }

    String hexDigits() {
        int start = at;
        for (char c = next(); c != '_'; c = next()) {
            require(HexFormat.isHexDigit(c));
        }
        work += at - start;
        return text.substring(start, at - 1);
    }

    String identifier() {
        boolean encoded = take('u');
        int length = decimal();
        take('_');
        require(length <= text.length() - at);
        String name = text.substring(at, at + length);
        at += length;
        return encoded ? Punycode.decode(name).orElseThrow(Malformed::new) : name;
    }

    private int decimal() {
        int value = next() - '0';
        require(value >= 0 && value <= 9);
        while (value != 0 && peek() >= '0' && peek() <= '9') {
            value = value * 10 + next() - '0';
            require(value <= MAX_LENGTH);
        }
        return value;
    }
}
