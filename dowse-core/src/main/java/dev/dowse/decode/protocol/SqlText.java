package dev.dowse.decode.protocol;

/** Takes the literals and the comments out of a statement. Its text has a character for each byte. */
final class SqlText {
    /** No more of a statement is read than this. */
    static final int LONGEST = 16384;

    /** How a server reads quotes and comments. */
    enum Dialect {
        POSTGRES,
        MYSQL,
        /** MySQL with NO_BACKSLASH_ESCAPES. */
        MYSQL_PLAIN
    }

    private final String sql;
    private final Dialect dialect;
    private final StringBuilder out;
    private int at;

    private SqlText(String sql, Dialect dialect) {
        this.sql = sql;
        this.dialect = dialect;
        this.out = new StringBuilder(sql.length());
    }

    /** The statement on one line, with {@code ?} for each literal. What is never closed hides all the rest. */
    static String withoutLiterals(String sql, Dialect dialect) {
        SqlText text = new SqlText(sql, dialect);
        while (text.at < sql.length()) {
            text.token();
        }
        int end = text.out.length();
        while (end > 0 && (text.out.charAt(end - 1) == ' ' || text.out.charAt(end - 1) == ';')) {
            end--;
        }
        return end == 0 ? "(empty)" : text.out.substring(0, end);
    }

    private char peek(int distance) {
        return at + distance < sql.length() ? sql.charAt(at + distance) : 0;
    }

    private void token() {
        char c = peek(0);
        boolean isPostgres = dialect == Dialect.POSTGRES;
        if (c <= ' ') {
            space(at + 1);
        } else if ((c == '-' && peek(1) == '-' && (isPostgres || peek(2) <= ' ')) || (c == '#' && !isPostgres)) {
            space(Lines.indexOfAny(sql, isPostgres ? "\n\r" : "\n", at));
        } else if (c == '/' && peek(1) == '*') {
            space(endOfComment());
        } else if (c == '\'' || (c == '"' && !isPostgres)) {
            literal(endOfQuotes(at, dialect == Dialect.MYSQL));
        } else if (c == '"' || (c == '`' && !isPostgres)) {
            copy(endOfQuotes(at, false));
        } else if (c == '$' && isPostgres) {
            dollar();
        } else if (isDigit(c) || (c == '.' && isDigit(peek(1)))) {
            literal(endOfNumber());
        } else if (isInWord(c)) {
            word();
        } else {
            copy(at + 1);
        }
    }

    private void word() {
        int end = endOfWord(at, true);
        boolean isPrefix = end == at + 1 && peek(1) == '\'' && "eExXbBnN".indexOf(peek(0)) >= 0;
        if (isPrefix) {
            boolean escapes = dialect == Dialect.MYSQL || (dialect == Dialect.POSTGRES && (peek(0) | ' ') == 'e');
            literal(endOfQuotes(end, escapes));
        } else {
            copy(end);
        }
    }

    /** A parameter, or a string between two tags. */
    private void dollar() {
        int end = endOfWord(at + 1, false);
        if (isDigit(peek(1)) || !sql.startsWith("$", end)) {
            copy(end);
            return;
        }
        String tag = sql.substring(at, end + 1);
        int close = sql.indexOf(tag, end + 1);
        literal(close < 0 ? sql.length() : close + tag.length());
    }

    private int endOfWord(int from, boolean takesDollars) {
        int end = from;
        while (end < sql.length() && (isInWord(sql.charAt(end)) || (takesDollars && sql.charAt(end) == '$'))) {
            end++;
        }
        return end;
    }

    private int endOfNumber() {
        int end = at + 1;
        for (; end < sql.length(); end++) {
            char c = sql.charAt(end);
            boolean isExponent = (c == '-' || c == '+') && (sql.charAt(end - 1) | ' ') == 'e';
            if (!isInWord(c) && c != '.' && !isExponent) {
                break;
            }
        }
        return end;
    }

    /** A server can be set to read backslashes otherwise, so a quote after one never ends a string in mid-word. */
    private int endOfQuotes(int open, boolean escapes) {
        char quote = sql.charAt(open);
        for (int i = open + 1; i < sql.length(); i++) {
            char c = sql.charAt(i);
            char next = i + 1 < sql.length() ? sql.charAt(i + 1) : 0;
            if ((c == '\\' && escapes) || (c == quote && next == quote)) {
                i++;
            } else if (c == quote && !(sql.charAt(i - 1) == '\\' && isInWord(next))) {
                return i + 1;
            }
        }
        return sql.length();
    }

    private int endOfComment() {
        int depth = 1;
        int end = at + 2;
        while (depth > 0 && end < sql.length()) {
            int change =
                    sql.startsWith("*/", end) ? -1 : dialect == Dialect.POSTGRES && sql.startsWith("/*", end) ? 1 : 0;
            depth += change;
            end += change == 0 ? 1 : 2;
        }
        return end;
    }

    private static boolean isDigit(char c) {
        return c >= '0' && c <= '9';
    }

    private static boolean isInWord(char c) {
        return isDigit(c) || c == '_' || c >= 0x80 || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
    }

    private void copy(int end) {
        out.append(sql, at, end);
        at = end;
    }

    private void literal(int end) {
        out.append('?');
        at = end;
    }

    private void space(int end) {
        if (!out.isEmpty() && out.charAt(out.length() - 1) != ' ') {
            out.append(' ');
        }
        at = end;
    }
}
