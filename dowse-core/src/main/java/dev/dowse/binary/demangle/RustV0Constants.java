package dev.dowse.binary.demangle;

import static dev.dowse.binary.demangle.RustV0Reader.require;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.binary.demangle.RustV0Reader.Malformed;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.function.Supplier;

/** The values in a v0 symbol: const generic arguments, array lengths and the patterns of pattern types. */
final class RustV0Constants {
    private static final int MAX_INTEGER_DIGITS = 32;

    private final RustV0Reader in;
    private final Supplier<String> path;

    RustV0Constants(RustV0Reader in, Supplier<String> path) {
        this.in = in;
        this.path = path;
    }

    /** As a generic argument, anything but a literal needs braces. */
    String argument() {
        if (in.take('B')) {
            in.enter();
            return in.leave(in.follow(this::argument));
        }
        boolean compound = "eRQATV".indexOf(in.peek()) >= 0;
        String value = value();
        return compound && !value.startsWith("\"") ? "{" + value + "}" : value;
    }

    String value() {
        in.enter();
        return in.leave(
                switch (in.next()) {
                    case 'p' -> "_";
                    case 'h', 't', 'm', 'y', 'o', 'j' -> integer().toString();
                    case 'a', 's', 'l', 'x', 'n', 'i' -> (in.take('n') ? "-" : "") + integer();
                    case 'b' -> String.valueOf(integerUpTo(1) == 1);
                    case 'c' -> quoted(Character.toString(integerUpTo(Character.MAX_CODE_POINT)), '\'');
                    case 'e' -> "*" + string();
                    case 'R' -> in.take('e') ? string() : "&" + value();
                    case 'Q' -> "&mut " + value();
                    case 'A' -> "[" + in.list(", ", this::value) + "]";
                    case 'T' -> in.tuple(this::value);
                    case 'V' -> path.get() + fields();
                    case 'B' -> in.follow(this::value);
                    default -> throw new Malformed();
                });
    }

    String pattern() {
        in.enter();
        return in.leave(
                switch (in.next()) {
                    case 'R' -> value() + "..=" + value();
                    case 'O' -> in.list(" | ", this::pattern);
                    case 'N', 'u' -> "!null";
                    default -> throw new Malformed();
                });
    }

    private String fields() {
        return switch (in.next()) {
            case 'U' -> "";
            case 'T' -> "(" + in.list(", ", this::value) + ")";
            case 'S' -> " { " + in.list(", ", this::namedField) + " }";
            default -> throw new Malformed();
        };
    }

    private String namedField() {
        in.tagged('s');
        return in.identifier() + ": " + value();
    }

    private BigInteger integer() {
        String digits = in.hexDigits();
        require(digits.length() <= MAX_INTEGER_DIGITS);
        return new BigInteger("0" + digits, 16);
    }

    private int integerUpTo(int limit) {
        BigInteger value = integer();
        require(value.compareTo(BigInteger.valueOf(limit)) <= 0);
        return value.intValue();
    }

    private String string() {
        String digits = in.hexDigits();
        require(digits.length() % 2 == 0);
        return quoted(new String(HexFormat.of().parseHex(digits), UTF_8), '"');
    }

    private static String quoted(String text, char quote) {
        StringBuilder literal = new StringBuilder().append(quote);
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\0' -> literal.append("\\0");
                case '\t' -> literal.append("\\t");
                case '\n' -> literal.append("\\n");
                case '\r' -> literal.append("\\r");
                default -> {
                    if (Character.isISOControl(c)) {
                        literal.append("\\u{").append(Integer.toHexString(c)).append('}');
                    } else {
                        literal.append(c == quote || c == '\\' ? "\\" : "").append(c);
                    }
                }
            }
        }
        return literal.append(quote).toString();
    }
}
