package dev.dowse.binary.demangle;

import java.util.List;

/** Steps through a demangled name. A token is an operator's name, a bracketed group or else one character. */
final class NameTokens {
    private static final String OPERATOR = "operator";

    /** The symbols of operators, longest first. */
    private static final List<String> SYMBOLS = List.of(
            "\"\" ", "<=>", "<<=", ">>=", "->*", "()", "[]", "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++",
            "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<", ">", "+", "-", "*", "/", "%", "&", "|", "^", "~",
            "!", "=", ",");

    /**
     * A bracket with more levels inside it counts as never closed, or each of a row of them would be followed to the
     * end.
     */
    private static final int MAX_DEPTH = 200;

    private NameTokens() {}

    /** A bracket that is never closed, such as the less-than of a template expression, is a token by itself. */
    static int end(String text, int at) {
        return text.charAt(at) == '<' ? angleEnd(text, at) : endIgnoringAngles(text, at);
    }

    /** The end of an {@code operator<<} or the like that starts at {@code at}, or else {@code at}. */
    static int operatorEnd(String text, int at) {
        if (!isOperatorKeyword(text, at)) {
            return at;
        }
        int start = at + OPERATOR.length();
        for (String symbol : SYMBOLS) {
            if (text.startsWith(symbol, start)) {
                int end = start + symbol.length();
                // In Rust, "operator" is a name like any other, and may have generic arguments.
                boolean generic = symbol.equals("<") && end < text.length() && isWordPart(text.charAt(end));
                return generic ? at : end;
            }
        }
        return at;
    }

    /** Whether a conversion, an {@code operator new} or the like starts here. */
    static boolean isWordOperator(String text, int at) {
        return isOperatorKeyword(text, at) && text.startsWith(" ", at + OPERATOR.length());
    }

    static boolean isWordPart(char c) {
        return c >= 0x80 || c == '_' || c == '$' || Character.isLetterOrDigit(c);
    }

    private static boolean isOperatorKeyword(String text, int at) {
        return text.charAt(at) == 'o' && text.startsWith(OPERATOR, at) && (at == 0 || !isWordPart(text.charAt(at - 1)));
    }

    private static int endIgnoringAngles(String text, int at) {
        return switch (text.charAt(at)) {
            case '(' -> groupEnd(text, at, '(', ')');
            case '[' -> groupEnd(text, at, '[', ']');
            case '{' -> groupEnd(text, at, '{', '}');
            case '-' -> text.startsWith("->", at) ? at + 2 : at + 1;
            case 'o' -> Math.max(operatorEnd(text, at), at + 1);
            default -> at + 1;
        };
    }

    private static int groupEnd(String text, int start, char open, char close) {
        int depth = 0;
        for (int at = start; at < text.length() && depth <= MAX_DEPTH; at++) {
            char c = text.charAt(at);
            if (c == open) {
                depth++;
            } else if (c == close && --depth == 0) {
                return at + 1;
            }
        }
        return start + 1;
    }

    private static int angleEnd(String text, int start) {
        int depth = 0;
        for (int at = start; at < text.length() && depth <= MAX_DEPTH; at = endIgnoringAngles(text, at)) {
            char c = text.charAt(at);
            if (c == '<') {
                depth++;
            } else if (c == '>' && --depth == 0) {
                return at + 1;
            }
        }
        return start + 1;
    }
}
