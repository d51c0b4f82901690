package dev.dowse.decode.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Puts lines together from any pieces. A line has a character for each byte, and only its start if it is long. */
final class Lines {
    static final int MOST_KEPT = 8192;
    private static final int LONGEST = 1 << 20;
    private static final byte[] EMPTY = {};

    private byte[] kept = EMPTY;
    private int length;

    /** Null for a line in one piece. What an idle connection kept of its last request would fill the old generation. */
    private @Nullable Moment first;

    /** The next line without its ending; null if the input runs out before that. */
    @Nullable
    String next(Input input) {
        int size = input.lineLength();
        boolean ends = input.peek(size - 1) == '\n';
        first = length > 0 ? first : ends ? null : input.moment;
        length += size;
        ParseStop.require(length <= LONGEST);
        int before = kept.length;
        if (before < MOST_KEPT) {
            kept = Arrays.copyOf(kept, Math.min(length, MOST_KEPT));
            size -= input.read(kept, before, kept.length - before);
        }
        input.skip(size);
        if (!ends) {
            return null;
        }
        int end = kept.length;
        end -= kept[end - 1] == '\n' ? 1 : 0;
        end -= end > 0 && kept[end - 1] == '\r' ? 1 : 0;
        String line = new String(kept, 0, end, ISO_8859_1);
        kept = EMPTY;
        length = 0;
        return line;
    }

    /** When the line began that this input has just ended. */
    Moment began(Input input) {
        return first == null ? input.moment : first;
    }

    int footprint() {
        return kept.length;
    }

    /** Where the first of some characters is; the length of the text if it has none. */
    static int indexOfAny(String text, String characters, int from) {
        int at = from;
        while (at < text.length() && characters.indexOf(text.charAt(at)) < 0) {
            at++;
        }
        return at;
    }

    /** The number in a part of a line, which must have only digits. */
    static long number(String line, int from, int to, int radix) {
        ParseStop.require(to > from && to - from <= 15);
        long number = 0;
        for (int i = from; i < to; i++) {
            int digit = Character.digit(line.charAt(i), radix);
            ParseStop.require(digit >= 0);
            number = number * radix + digit;
        }
        return number;
    }
}
