package dev.dowse.language.expr;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.IntUnaryOperator;

/** A text's tokens. Each is read when it is first looked at, since a script has parts that are not made of tokens. */
public final class Tokens {
    private final Lexer lexer;
    private final Function<Token, List<Token>> expansion;
    private final List<Token> ahead = new ArrayList<>();
    private int end;
    private int taken;
    private IntUnaryOperator placing = IntUnaryOperator.identity();

    /** The tokens of a filter or a value. */
    Tokens(String text) {
        this.lexer = new Lexer(text, false);
        this.expansion = List::of;
    }

    /** The tokens of a script. {@code expansion} gives the tokens that one stands for. */
    public Tokens(String text, Function<Token, List<Token>> expansion) {
        this.lexer = new Lexer(text, true);
        this.expansion = expansion;
    }

    public Token peek(int distance) {
        while (ahead.size() <= distance) {
            Token token = lexer.next();
            ahead.addAll(expansion.apply(token.movedTo(placing.applyAsInt(token.at()))));
        }
        return ahead.get(distance);
    }

    public Token peek() {
        return peek(0);
    }

    /** The place of the next token in the text. */
    public int at() {
        return peek().at();
    }

    public Token next() {
        end = peek().end();
        taken++;
        return ahead.removeFirst();
    }

    /** The place after the last token that was taken. */
    public int end() {
        return end;
    }

    /** How many tokens have been taken. */
    public int taken() {
        return taken;
    }

    /** Goes on at another place in the text. */
    public void moveTo(int at) {
        ahead.clear();
        end = at;
        lexer.moveTo(at);
    }

    /** Changes the places that tokens are said to have, for a text that is not the one that messages point into. */
    public void placeBy(IntUnaryOperator places) {
        placing = places;
    }

    /** Whether the text goes on with these characters. It need not be made of tokens. */
    public boolean comesNext(String characters) {
        return ahead.isEmpty() ? lexer.comesNext(characters) : peek().text().startsWith(characters);
    }

    public boolean take(String operator) {
        return takeIf(peek().is(operator));
    }

    public boolean takeWord(String word) {
        return takeIf(peek().isWord(word));
    }

    private boolean takeIf(boolean isWanted) {
        if (isWanted) {
            next();
        }
        return isWanted;
    }

    public void expect(String operator) {
        if (!take(operator)) {
            throw expected("'" + operator + "'");
        }
    }

    /** Takes a token of a kind. {@code what} says in an error what was expected. */
    public Token expect(Token.Kind kind, String what) {
        if (peek().kind() != kind) {
            throw expected(what);
        }
        return next();
    }

    public ExpressionException expected(String what) {
        return new ExpressionException(at(), "expected " + what + ", but found " + peek().description());
    }
}
