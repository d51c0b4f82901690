package dev.dowse.plan.place;

import java.util.function.Predicate;

/** Shell patterns: {@code *}, {@code ?} and {@code [a-z]}. */
public final class Glob {
    private Glob() {}

    static boolean isPattern(String text) {
        return text.contains("*") || text.contains("?") || text.matches(".*\\[.+].*");
    }

    public static Predicate<String> matcher(String glob) {
        return isPattern(glob) ? name -> matches(glob, name) : glob::equals;
    }

    /** Only the latest star is ever retried, so no pattern takes more than the product of the two lengths. */
    private static boolean matches(String glob, String name) {
        int at = 0;
        int afterStar = -1;
        int resume = 0;
        for (int i = 0; i < name.length(); ) {
            int next;
            if (at < glob.length() && glob.charAt(at) == '*') {
                afterStar = ++at;
                resume = i;
            } else if (at < glob.length() && (next = step(glob, at, name.charAt(i))) >= 0) {
                at = next;
                i++;
            } else if (afterStar >= 0) {
                at = afterStar;
                i = ++resume;
            } else {
                return false;
            }
        }
        return glob.chars().skip(at).allMatch(c -> c == '*');
    }

    /** Where the glob's next element starts, if the one at {@code at} takes this character; otherwise -1. */
    private static int step(String glob, int at, char c) {
        int close = glob.charAt(at) == '[' ? glob.indexOf(']', at + 2) : -1;
        if (close < 0) {
            return glob.charAt(at) == '?' || glob.charAt(at) == c ? at + 1 : -1;
        }
        boolean negated = glob.charAt(at + 1) == '!' || glob.charAt(at + 1) == '^';
        boolean found = false;
        for (int i = at + (negated ? 2 : 1); i < close; i++) {
            boolean range = i + 2 < close && glob.charAt(i + 1) == '-';
            found |= range ? c >= glob.charAt(i) && c <= glob.charAt(i + 2) : c == glob.charAt(i);
            i += range ? 2 : 0;
        }
        return found != negated ? close + 1 : -1;
    }
}
