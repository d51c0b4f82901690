package dev.dowse.language.script.model;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.linux.sys.ByteStrings;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A format of printf: the text around its conversions, and the conversions. */
public record Template(List<ByteString> texts, List<Conversion> conversions) {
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

        public ByteString show(ByteString text) {
            return padded(precision >= 0 && precision < text.size() ? text.substring(0, precision) : text);
        }

        /** Pads a text to the width, which counts bytes, as in C. */
        public ByteString padded(ByteString text) {
            if (text.size() >= width) {
                return text;
            }
            String blanks = " ".repeat(width - text.size());
            return has('-') ? ByteStrings.concat(text, blanks) : ByteStrings.concat(blanks, text);
        }

        public ByteString show(long whole) {
            int spare = Long.SIZE - bits;
            long number = whole << spare >>> spare;
            long signed = whole << spare >> spare;
            return switch (letter) {
                case "c" -> padded(ByteStrings.of((byte) whole));
                case "p" ->
                    whole == 0 ? padded(ByteString.copyFromUtf8("(nil)")) : digits("0x", Long.toHexString(whole));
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

        private ByteString digits(String prefix, String digits) {
            int least = precision >= 0 ? precision : has('0') && !has('-') ? width - prefix.length() : 0;
            String shown = precision == 0 && digits.equals("0") ? "" : digits;
            return padded(ByteString.copyFromUtf8(prefix + "0".repeat(Math.max(0, least - shown.length())) + shown));
        }
    }

    public static Template parse(int at, ByteString format) {
        List<ByteString> texts = new ArrayList<>();
        List<Conversion> conversions = new ArrayList<>();
        ByteString text = ByteString.EMPTY;
        int done = 0;
        // ASCII decodes each byte as one character, so the matches are at the offsets of the bytes.
        for (Matcher match = CONVERSION.matcher(format.toString(US_ASCII)); match.find(); done = match.end()) {
            text = text.concat(format.substring(done, match.start()));
            if (match.group(5) == null) {
                throw new ExpressionException(
                        at,
                        "'"
                                + format.substring(match.start(), Math.min(match.end() + 1, format.size()))
                                        .toStringUtf8()
                                + "' is not a conversion; use %d, %u, %x, %o, %c, %p, %s, %r or %%");
            }
            if (match.group(5).equals("%")) {
                text = text.concat(format.substring(match.end() - 1, match.end()));
            } else {
                texts.add(text);
                text = ByteString.EMPTY;
                conversions.add(conversion(match));
            }
        }
        texts.add(text.concat(format.substring(done)));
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
