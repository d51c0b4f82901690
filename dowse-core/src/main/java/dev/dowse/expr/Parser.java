package dev.dowse.expr;

import dev.dowse.expr.Lexer.Kind;
import dev.dowse.expr.Lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** C's grammar for expressions, without assignments. */
final class Parser {
    private static final int MAX_TOKENS = 400;

    /** The loosest first. */
    private static final List<Set<String>> PRECEDENCE = List.of(
            Set.of("||"),
            Set.of("&&"),
            Set.of("|"),
            Set.of("^"),
            Set.of("&"),
            Set.of("==", "!="),
            Set.of("<", "<=", ">", ">="),
            Set.of("<<", ">>"),
            Set.of("+", "-"),
            Set.of("*", "/", "%"));

    private final List<Token> tokens;
    private int next;

    Parser(List<Token> tokens) {
        this.tokens = tokens;
    }

    Syntax whole() {
        if (tokens.size() > MAX_TOKENS) {
            throw new ExpressionException(tokens.get(MAX_TOKENS).at(), "the expression is too long; shorten it");
        }
        Syntax expression = conditional();
        Token after = peek();
        if (after.kind() != Kind.END) {
            String advice =
                    switch (after.text()) {
                        case "and" -> "write '&&'";
                        case "or" -> "write '||'";
                        default -> after.is(")") ? "it closes nothing" : "an operator is missing before it";
                    };
            throw new ExpressionException(after.at(), describe(after) + " was not expected; " + advice);
        }
        return expression;
    }

    private Token peek() {
        return tokens.get(next);
    }

    private boolean take(String operator) {
        boolean found = peek().is(operator);
        next += found ? 1 : 0;
        return found;
    }

    private void expect(String operator) {
        if (!take(operator)) {
            throw expected("'" + operator + "'");
        }
    }

    private ExpressionException expected(String what) {
        return new ExpressionException(peek().at(), "expected " + what + ", but found " + describe(peek()));
    }

    private static String describe(Token token) {
        return token.kind() == Kind.END ? "the end" : token.kind() == Kind.TEXT ? "a string" : "'" + token.text() + "'";
    }

    private Token name(String what) {
        if (peek().kind() != Kind.NAME) {
            throw expected(what);
        }
        return tokens.get(next++);
    }

    private Syntax conditional() {
        Syntax condition = binary(0);
        int at = peek().at();
        if (!take("?")) {
            return condition;
        }
        Syntax then = conditional();
        expect(":");
        return new Syntax.Conditional(at, condition, then, conditional());
    }

    private Syntax binary(int loosest) {
        Syntax left = unary();
        for (int level; (level = levelOf(peek())) >= loosest; ) {
            Token operator = tokens.get(next++);
            left = new Syntax.Binary(operator.at(), operator.text(), left, binary(level + 1));
        }
        return left;
    }

    private static int levelOf(Token token) {
        for (int level = 0; level < PRECEDENCE.size() && token.kind() == Kind.OPERATOR; level++) {
            if (PRECEDENCE.get(level).contains(token.text())) {
                return level;
            }
        }
        return -1;
    }

    private Syntax unary() {
        Token first = peek();
        if (Stream.of("-", "+", "!", "~", "*", "&").anyMatch(this::take)) {
            return new Syntax.Unary(first.at(), first.text(), unary());
        }
        return cast().orElseGet(() -> postfix(primary()));
    }

    /** The program's own type names are not known here, so {@code (name)} is a cast only before a value. */
    private Optional<Syntax> cast() {
        if (!peek().is("(")) {
            return Optional.empty();
        }
        List<String> words = new ArrayList<>();
        int at = next + 1;
        int stars = 0;
        for (; tokens.get(at).kind() == Kind.NAME; at++) {
            words.add(tokens.get(at).text());
        }
        for (; tokens.get(at).is("*"); at++) {
            stars++;
        }
        if (words.isEmpty() || !tokens.get(at).is(")")) {
            return Optional.empty();
        }
        Token after = tokens.get(at + 1);
        String type = String.join(" ", words);
        boolean beforeValue =
                after.is("(") || after.is("$") || (after.kind() != Kind.OPERATOR && after.kind() != Kind.END);
        if (stars == 0
                && words.size() == 1
                && !beforeValue
                && CTypes.named(type).isEmpty()) {
            return Optional.empty();
        }
        int start = tokens.get(next + 1).at();
        next = at + 1;
        return Optional.of(new Syntax.Cast(start, type, stars, unary()));
    }

    private Syntax postfix(Syntax operand) {
        Syntax result = operand;
        while (true) {
            int at = peek().at();
            if (take(".") || take("->")) {
                // Rust's tuples have numbered fields.
                Token field = peek().kind() == Kind.NUMBER ? tokens.get(next++) : name("a field's name");
                result = new Syntax.Member(field.at(), result, field.text());
            } else if (take("[")) {
                result = new Syntax.Index(at, result, conditional());
                expect("]");
            } else {
                return result;
            }
        }
    }

    private Syntax primary() {
        Token token = peek();
        if (take("(")) {
            Syntax inner = conditional();
            expect(")");
            return inner;
        }
        if (take("$") || take("%")) {
            return new Syntax.Builtin(token.at(), name("a register's name").text());
        }
        if (token.kind() == Kind.NUMBER || token.kind() == Kind.TEXT) {
            next++;
            return token.kind() == Kind.NUMBER
                    ? new Syntax.Numeral(token.at(), token.number())
                    : new Syntax.Text(token.at(), token.text());
        }
        name("a value");
        if (!take("(")) {
            return new Syntax.Name(token.at(), token.text());
        }
        List<Syntax> arguments = new ArrayList<>();
        do {
            arguments.add(conditional());
        } while (take(","));
        expect(")");
        return new Syntax.Call(token.at(), token.text(), List.copyOf(arguments));
    }
}
