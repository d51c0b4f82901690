package dev.dowse.language.script.model;

import java.util.List;

/**
 * The values in an action's record. First come those of a fixed size; then, with {@code hasFailures}, a word for each
 * value that says whether it has failed; and then the long strings, each no longer than it is.
 */
public record Payload(List<ValueKind> kinds, boolean hasFailures) {
    private static final int MOST_FIXED_TEXT = 32;

    /** What follows the characters of a long string: a NUL, and a byte that says whether the string is cut. */
    public static final int AFTER_TEXT = 2;

    public static boolean isAppended(ValueKind kind) {
        return kind instanceof ValueKind.Text && kind.size() > MOST_FIXED_TEXT;
    }

    /** Where the words for failures are. */
    public int failures() {
        return kinds.stream()
                .filter(kind -> !isAppended(kind))
                .mapToInt(ValueKind::size)
                .sum();
    }

    /** Where the first long string is. */
    public int texts() {
        return failures() + (hasFailures ? kinds.size() * Long.BYTES : 0);
    }

    public int mostBytes() {
        return texts()
                + kinds.stream()
                        .filter(Payload::isAppended)
                        .mapToInt(kind -> kind.size() + AFTER_TEXT)
                        .sum();
    }
}
