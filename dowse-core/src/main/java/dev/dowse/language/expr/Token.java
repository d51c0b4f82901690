package dev.dowse.language.expr;

import com.google.protobuf.ByteString;

/** One token. Only a string has {@code bytes}, and it has no {@code text}. */
public record Token(Kind kind, int at, int end, String text, long number, ByteString bytes) {
    public enum Kind {
        NUMBER,
        TEXT,
        NAME,
        /** In a script, a name that starts with "$" or "@". */
        VARIABLE,
        OPERATOR,
        END
    }

    public boolean is(String operator) {
        return kind == Kind.OPERATOR && text.equals(operator);
    }

    public boolean isWord(String word) {
        return kind == Kind.NAME && text.equals(word);
    }

    /** This token in the place of another, as part of what that stands for. */
    public Token inPlaceOf(Token other) {
        return new Token(kind, other.at, other.end, text, number, bytes);
    }

    Token movedTo(int place) {
        return new Token(kind, place, end, text, number, bytes);
    }

    String description() {
        return kind == Kind.END ? "the end" : kind == Kind.TEXT ? "a string" : "'" + text + "'";
    }
}
