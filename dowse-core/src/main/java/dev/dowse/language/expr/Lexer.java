package dev.dowse.language.expr;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.Token.Kind;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits an expression into tokens. */
public final class Lexer {
    private static final List<String> OF_SCRIPTS = List.of(
            "<<=", ">>=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++", "--", "==", "=", "{", "}", ";", "..");
    private static final Pattern SCRIPT_NUMBER =
            Pattern.compile("(?:0[xX](\\p{XDigit}+)|0[bB]([01]+)|(\\d[\\d_]*(?:[eE]\\d{1,2})?))(\\w*)");
    private static final Pattern SCRIPT_NAME = Pattern.compile("@\\w*|\\$(\\w+|#)");
    private static final Pattern OCTAL = Pattern.compile("[0-3][0-7]{2}|[0-7]{1,2}");
    private static final List<String> OPERATORS = List.of(
            "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<",
            ">", "?", ":", "(", ")", "[", "]", ".", ",", "$");
    private static final Pattern NUMBER =
            Pattern.compile("(?:0[xX](\\p{XDigit}+)|0[bB]([01]+)|(\\d+(?:\\.\\d+)?))(\\w*)");
    private static final Map<String, Long> UNITS = Map.ofEntries(
            Map.entry("k", 1L << 10),
            Map.entry("K", 1L << 10),
            Map.entry("M", 1L << 20),
            Map.entry("G", 1L << 30),
            Map.entry("T", 1L << 40),
            Map.entry("ns", 1L),
            Map.entry("us", 1_000L),
            Map.entry("ms", 1_000_000L),
            Map.entry("s", 1_000_000_000L));

    /** What only a script has: minutes, hours and days. */
    private static final Map<String, Long> LONG_TIMES =
            Map.of("m", 60_000_000_000L, "h", 3_600_000_000_000L, "d", 86_400_000_000_000L);

    private final String text;
    private final boolean isScript;
    private int at;

    Lexer(String text, boolean isScript) {
        this.text = text;
        this.isScript = isScript;
    }

    boolean comesNext(String characters) {
        return text.startsWith(characters, afterBlanks(text, at));
    }

    void moveTo(int place) {
        at = place;
    }

    /** Where a script goes on, after any white space and comments. */
    public static int afterBlanks(String text, int from) {
        int at = from;
        while (at < text.length()) {
            if (text.startsWith("//", at)) {
                at = text.indexOf('\n', at) < 0 ? text.length() : text.indexOf('\n', at);
            } else if (text.startsWith("/*", at)) {
                int end = text.indexOf("*/", at + 2);
                if (end < 0) {
                    throw new ExpressionException(at, "this comment is never closed; end it with */");
                }
                at = end + 2;
            } else if (Character.isWhitespace(text.charAt(at))) {
                at++;
            } else {
                break;
            }
        }
        return at;
    }

    private Token token(Kind kind, int start, String spelling, long number) {
        return new Token(kind, start, at, spelling, number, ByteString.EMPTY);
    }

    Token next() {
        at = isScript ? afterBlanks(text, at) : at;
        while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
            at++;
        }
        int start = at;
        if (at == text.length()) {
            return token(Kind.END, start, "", 0);
        }
        char first = text.charAt(at);
        if (first >= '0' && first <= '9') {
            return number();
        }
        if (first == '"' || first == '\'') {
            ByteString bytes = quoted(first);
            return first == '\'' && bytes.size() == 1
                    ? token(Kind.NUMBER, start, text.substring(start, at), bytes.byteAt(0))
                    : new Token(Kind.TEXT, start, at, "", 0, bytes);
        }
        if (isNamePart()) {
            while (at < text.length() && isNamePart()) {
                at += text.charAt(at) == ':' ? 2 : 1;
            }
            return token(Kind.NAME, start, text.substring(start, at), 0);
        }
        Matcher variable = SCRIPT_NAME.matcher(text).region(at, text.length());
        if (isScript && variable.lookingAt()) {
            at = variable.end();
            return token(Kind.VARIABLE, start, variable.group(), 0);
        }
        for (String operator : isScript
                ? Stream.concat(OF_SCRIPTS.stream(), OPERATORS.stream()).toList()
                : OPERATORS) {
            if (text.startsWith(operator, at)) {
                at += operator.length();
                return token(Kind.OPERATOR, start, operator, 0);
            }
        }
        throw new ExpressionException(
                at,
                first == '='
                        ? "'=' does not compare; write '=='"
                        : "'" + Character.toString(text.codePointAt(at)) + "' has no meaning here; remove it");
    }

    private boolean isNamePart() {
        return Character.isLetterOrDigit(text.charAt(at)) || text.charAt(at) == '_' || text.startsWith("::", at);
    }

    private Token number() {
        int start = at;
        Matcher match = (isScript ? SCRIPT_NUMBER : NUMBER).matcher(text).region(at, text.length());
        if (!match.lookingAt()) {
            throw new IllegalStateException("a digit starts a number");
        }
        at = match.end();
        String suffix = match.group(4);
        Long unit = suffix.matches("[uUlL]{0,3}") ? Long.valueOf(1) : UNITS.get(suffix.replaceFirst("i?B$", ""));
        unit = unit == null && isScript ? LONG_TIMES.get(suffix) : unit;
        if (unit == null) {
            throw new ExpressionException(
                    match.start(4), "there is no unit '" + suffix + "'; use K, M, G or T, or ns, us, ms or s");
        }
        String digits = Objects.requireNonNullElse(match.group(3), "").replace("_", "");
        BigDecimal value = match.group(1) != null
                ? new BigDecimal(new BigInteger(match.group(1), 16))
                : match.group(2) != null
                        ? new BigDecimal(new BigInteger(match.group(2), 2))
                        : digits.matches("0[0-7]+")
                                ? new BigDecimal(new BigInteger(digits, 8))
                                : new BigDecimal(digits);
        value = value.multiply(BigDecimal.valueOf(unit));
        if (value.stripTrailingZeros().scale() > 0) {
            throw new ExpressionException(start, "expressions work on whole numbers; round it, or give a unit");
        }
        if (value.toBigInteger().bitLength() > Long.SIZE) {
            throw new ExpressionException(start, "this number does not fit in 64 bits; give a smaller one");
        }
        return token(Kind.NUMBER, start, match.group(), value.toBigInteger().longValue());
    }

    private ByteString quoted(char quote) {
        int start = at++;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        while (at < text.length() && text.charAt(at) != quote && !(isScript && text.charAt(at) == '\n')) {
            int c = text.codePointAt(at);
            at += Character.charCount(c);
            if (c == '\\' && at < text.length()) {
                bytes.write(escaped());
            } else {
                bytes.writeBytes(Character.toString(c).getBytes(UTF_8));
            }
        }
        if (at >= text.length() || text.charAt(at++) != quote) {
            throw new ExpressionException(start, "this quote is never closed; close it");
        }
        return ByteString.copyFrom(bytes.toByteArray());
    }

    private int escaped() {
        Matcher octal = OCTAL.matcher(text).region(at, text.length());
        if (isScript && octal.lookingAt()) {
            at = octal.end();
            return Integer.parseInt(octal.group(), 8);
        }
        char letter = text.charAt(at++);
        int known = "nrt0\\\"'".indexOf(letter);
        if (known >= 0) {
            return "\n\r\t\0\\\"'".charAt(known);
        }
        if (letter == 'x'
                && at + 2 <= text.length()
                && text.substring(at, at + 2).matches("\\p{XDigit}+")) {
            at += 2;
            return HexFormat.fromHexDigits(text, at - 2, at);
        }
        throw new ExpressionException(at - 2, "this is not an escape; use \\n, \\r, \\t, \\0, \\\\, \\\" or \\xNN");
    }
}
