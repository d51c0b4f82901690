package dev.dowse.language.script.model;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.linux.sys.ByteStrings;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A pattern of strftime(3) in the C locale, with {@code %f} for microseconds. */
public record Timeform(ByteString pattern) {
    private static final Pattern CONVERSION = Pattern.compile("%(.?)", Pattern.DOTALL);

    /** Parses a pattern, and throws if it has a conversion that is not known. */
    public static Timeform of(int at, ByteString pattern) {
        Timeform form = new Timeform(pattern);
        try {
            form.show(ZonedDateTime.ofInstant(Instant.EPOCH, ZoneOffset.UTC));
        } catch (IllegalArgumentException e) {
            throw new ExpressionException(
                    at, e.getMessage() + " is not supported in a time; use %Y, %m, %d, %H, %M, %S, %f and the like");
        }
        return form;
    }

    public ByteString show(ZonedDateTime time) {
        List<Object> parts = new ArrayList<>();
        int done = 0;
        // ASCII decodes each byte as one character, so the matches are at the offsets of the bytes.
        for (Matcher match = CONVERSION.matcher(pattern.toString(US_ASCII)); match.find(); done = match.end()) {
            parts.add(pattern.substring(done, match.start()));
            parts.add(convert(match.group(1), time));
        }
        parts.add(pattern.substring(done));
        return ByteStrings.concat(parts.toArray());
    }

    private static String convert(String letter, ZonedDateTime time) {
        return switch (letter) {
            case "%" -> "%";
            case "n" -> "\n";
            case "t" -> "\t";
            case "f" -> format("%06d", time.getNano() / 1000);
            case "e" -> format("%2d", time.getDayOfMonth());
            case "k", "l" -> format("%2s", format("%t" + letter, time));
            case "p" -> format("%Tp", time);
            case "P" -> format("%tp", time);
            case "u" -> format("%d", time.getDayOfWeek().getValue());
            case "w" -> format("%d", time.getDayOfWeek().getValue() % 7);
            case "x" -> format("%tD", time);
            case "X" -> format("%tT", time);
            case "c" ->
                new Timeform(ByteString.copyFromUtf8("%a %b %e %T %Y"))
                        .show(time)
                        .toStringUtf8();
            case "a",
                    "A",
                    "b",
                    "B",
                    "h",
                    "C",
                    "d",
                    "H",
                    "I",
                    "j",
                    "m",
                    "M",
                    "s",
                    "S",
                    "y",
                    "Y",
                    "z",
                    "Z",
                    "D",
                    "F",
                    "r",
                    "R",
                    "T" -> format("%t" + letter, time);
            default -> throw new IllegalArgumentException("%" + letter);
        };
    }

    private static String format(String form, Object value) {
        return String.format(Locale.US, form, value);
    }
}
