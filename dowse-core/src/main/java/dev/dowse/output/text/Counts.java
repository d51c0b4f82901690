package dev.dowse.output.text;

/** Numbers of things for people. */
final class Counts {
    private Counts() {}

    /** A number with its noun: {@code 1 thread}, {@code 2 threads}. */
    static String of(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** A share as {@code " 42%"}. */
    static String percent(long part, long whole) {
        return padded(Math.round(100.0 * part / Math.max(1, whole)) + "%", 4);
    }

    static String padded(String text, int width) {
        return " ".repeat(Math.max(0, width - text.length())) + text;
    }
}
