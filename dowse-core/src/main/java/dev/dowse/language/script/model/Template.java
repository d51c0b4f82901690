package dev.dowse.language.script.model;

import dev.dowse.language.expr.ExpressionException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format of printf: the text around its conversions, and those. Each character is one byte. */
public record Template(List<String> texts, List<Conversion> conversions) {
    private static final Pattern CONVERSION =
            Pattern.compile("%([-+ #0]*)(\\d{0,4})(?:\\.(\\d{0,4}))?(hh|h|ll|l|z|j|t)?(r[xh]?|[diuxXocps%])?");

    /**
     * What follows a percent sign.
     *
     * @param precision negative if there is none
     * @param bits how much of a number it takes
     */
    public record Conversion(String flags, int width, int precision, int bits, String letter) {
        public boolean takesNumber() {
            return "diuxXocp".contains(letter);
        }

        public boolean takesBuffer() {
            return letter.startsWith("r");
        }

        private boolean has(char flag) {
            return flags.indexOf(flag) >= 0;
        }

        public String show(String text) {
            return padded(precision >= 0 && precision < text.length() ? text.substring(0, precision) : text);
        }

        public String padded(String text) {
            return text.length() >= width
                    ? text
                    : has('-') ? text + " ".repeat(width - text.length()) : " ".repeat(width - text.length()) + text;
        }

        public String show(long whole) {
            int spare = Long.SIZE - bits;
            long number = whole << spare >>> spare;
            long signed = whole << spare >> spare;
            return switch (letter) {
                case "c" -> padded(String.valueOf((char) (whole & 0xff)));
                case "p" -> whole == 0 ? padded("(nil)") : digits("0x", Long.toHexString(whole));
                case "u" -> digits("", Long.toUnsignedString(number));
                case "o" -> digits("", (has('#') && number != 0 ? "0" : "") + Long.toOctalString(number));
                case "x" -> digits(has('#') && number != 0 ? "0x" : "", Long.toHexString(number));
                case "X" ->
                    digits(
                            has('#') && number != 0 ? "0X" : "",
                            Long.toHexString(number).toUpperCase(Locale.ROOT));
                default ->
                    digits(
                            signed < 0 ? "-" : has('+') ? "+" : has(' ') ? " " : "",
                            Long.toUnsignedString(signed < 0 ? -signed : signed));
            };
        }

        private String digits(String prefix, String digits) {
            int least = precision >= 0 ? precision : has('0') && !has('-') ? width - prefix.length() : 0;
            String shown = precision == 0 && digits.equals("0") ? "" : digits;
            return padded(prefix + "0".repeat(Math.max(0, least - shown.length())) + shown);
        }
    }

    public static Template parse(int at, String format) {
        List<String> texts = new ArrayList<>();
        List<Conversion> conversions = new ArrayList<>();
        StringBuilder text = new StringBuilder();
        int done = 0;
        for (Matcher match = CONVERSION.matcher(format); match.find(); done = match.end()) {
            text.append(format, done, match.start());
            if (match.group(5) == null) {
                throw new ExpressionException(
                        at,
                        "'" + format.substring(match.start(), Math.min(match.end() + 1, format.length()))
                                + "' is not a conversion; use %d, %u, %x, %o, %c, %p, %s, %r or %%");
            }
            if (match.group(5).equals("%")) {
                text.append('%');
            } else {
                texts.add(text.toString());
                text.setLength(0);
                conversions.add(conversion(match));
            }
        }
        texts.add(text.append(format, done, format.length()).toString());
        return new Template(List.copyOf(texts), List.copyOf(conversions));
    }

    private static Conversion conversion(MatchResult match) {
        int bits =
                switch (Objects.requireNonNullElse(match.group(4), "")) {
                    case "hh" -> Byte.SIZE;
                    case "h" -> Short.SIZE;
                    case "" -> Integer.SIZE;
                    default -> Long.SIZE;
                };
        return new Conversion(
                match.group(1),
                Integer.parseInt("0" + match.group(2)),
                match.group(3) == null ? -1 : Integer.parseInt("0" + match.group(3)),
                bits,
                match.group(5));
    }
}
