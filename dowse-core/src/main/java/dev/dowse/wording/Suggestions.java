package dev.dowse.wording;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** Near matches for a name that was not found. */
public final class Suggestions {
    private static final int MOST = 3;
    private static final int LISTED = 4;

    private Suggestions() {}

    /** "did you mean ...?", or the advice if nothing is near. */
    public static String orElse(String wrong, Collection<String> names, String advice) {
        String typed = wrong.toLowerCase(Locale.ROOT);
        int allowed = typed.length() < 5 ? 1 : 2;
        SortedMap<Integer, TreeSet<String>> near = new TreeMap<>();
        for (String name : names) {
            String lower = name.toLowerCase(Locale.ROOT);
            int distance = Math.abs(lower.length() - typed.length()) > allowed ? allowed + 1 : distance(typed, lower);
            if (distance <= allowed || (typed.length() >= 4 && lower.contains(typed))) {
                near.computeIfAbsent(Math.min(distance, allowed + 1), key -> new TreeSet<>())
                        .add(name);
            }
        }
        return near.isEmpty()
                ? advice
                : near.firstEntry().getValue().stream()
                        .sorted(Comparator.comparingInt(String::length))
                        .limit(MOST)
                        .collect(Collectors.joining("' or '", "did you mean '", "'?"));
    }

    /** The edit distance, in which swapping two neighbouring characters is one edit. */
    private static int distance(String a, String b) {
        int[][] d = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    d[i][j] = i + j;
                    continue;
                }
                int change = a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1;
                d[i][j] = Math.min(d[i - 1][j - 1] + change, Math.min(d[i - 1][j], d[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    d[i][j] = Math.min(d[i][j], d[i - 2][j - 2] + 1);
                }
            }
        }
        return d[a.length()][b.length()];
    }

    /** Lists the first few names, and how many more there are. */
    public static String few(Collection<String> names) {
        String some = names.stream().limit(LISTED).collect(Collectors.joining(", "));
        return names.size() > LISTED ? some + " and " + (names.size() - LISTED) + " more" : some;
    }
}
