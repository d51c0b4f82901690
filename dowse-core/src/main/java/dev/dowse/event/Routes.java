package dev.dowse.event;

import java.util.regex.Pattern;

/** Folds the names of requests that differ only in an id, or in the length of a list. */
final class Routes {
    private static final int SHORTEST_HASH = 8;
    private static final int SHORTEST_TOKEN = 20;
    private static final String VALUE = "(?:\\?|\\$\\d++)";

    /** Two values or more in brackets, or just one after IN. */
    private static final Pattern LIST =
            Pattern.compile("(?i)(?:(?<=\\bin ?)|(?=\\(" + VALUE + " ?,))\\(" + VALUE + "(?: ?, ?" + VALUE + ")*+\\)");

    private static final Pattern ROWS = Pattern.compile("(\\([^()]{1,200}+\\))(?: ?, ?\\1)++");

    private Routes() {}

    static String ofStatement(String name) {
        return name.indexOf('(') < 0
                ? name
                : ROWS.matcher(LIST.matcher(name).replaceAll("(?, ...)")).replaceAll("$1, ...");
    }

    static String ofPath(String name) {
        StringBuilder route = new StringBuilder(name.length());
        for (int start = 0, end; start < name.length(); start = end) {
            int slash = name.indexOf('/', start + 1);
            end = slash < 0 ? name.length() : slash;
            // A file's ending stays, as in /images/{id}.png.
            int dot = name.lastIndexOf('.', end - 1);
            int stem = dot > start && dot + 1 < end && Character.isLetter(name.charAt(dot + 1)) ? dot : end;
            boolean isId = start > 0 && isId(name.substring(start + 1, stem));
            route.append(isId ? "/{id}" : "").append(name, isId ? stem : start, end);
        }
        return route.toString();
    }

    private static boolean isId(String segment) {
        int digits = 0;
        int hexLetters = 0;
        int dashes = 0;
        for (int i = 0; i < segment.length(); i++) {
            char c = segment.charAt(i);
            digits += c >= '0' && c <= '9' ? 1 : 0;
            hexLetters += (c | ' ') >= 'a' && (c | ' ') <= 'f' ? 1 : 0;
            dashes += c == '-' ? 1 : 0;
        }
        int length = segment.length();
        return digits > 0
                && (digits + dashes == length
                        || (digits + hexLetters + dashes == length && length >= SHORTEST_HASH)
                        || (digits >= 3 && length >= SHORTEST_TOKEN && segment.indexOf('.') < 0));
    }
}
