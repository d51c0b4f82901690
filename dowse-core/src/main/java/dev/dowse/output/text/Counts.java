package dev.dowse.output.text;

import java.util.Locale;

/** Numbers of things for people. */
final class Counts {
    private Counts() {}

    /** A number with its noun: {@code 1 thread}, {@code 2 threads}. */
    static String of(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** A size in three figures or so, with a unit that is a power of 1,024. */
    static String bytes(long count) {
        int power = Math.min((Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, count))) / 10, "KMGT".length());
        double value = count / Math.pow(1024, power);
        return power == 0
                ? count + " B"
                : String.format(Locale.ROOT, value < 99.95 ? "%.1f %sB" : "%.0f %sB", value, "KMGT".charAt(power - 1));
    }

    /** A share as {@code " 42%"}. */
    static String percent(long part, long whole) {
        return padded(Math.round(100.0 * part / Math.max(1, whole)) + "%", 4);
    }

    static String padded(String text, int width) {
        return " ".repeat(Math.max(0, width - text.length())) + text;
    }
}
