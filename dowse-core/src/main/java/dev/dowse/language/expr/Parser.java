package dev.dowse.language.expr;

import dev.dowse.language.expr.Token.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** C's grammar for expressions, without assignments. A script's grammar extends it. */
public class Parser {
    private static final int MAX_TOKENS = 400;

    /** The binary operators by precedence, the loosest first. */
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

    protected final Tokens tokens;

    protected Parser(Tokens tokens) {
        this.tokens = tokens;
    }

    Syntax whole() {
        int count = 0;
        while (tokens.peek(count).kind() != Kind.END) {
            if (count++ == MAX_TOKENS) {
                throw new ExpressionException(tokens.peek(MAX_TOKENS).at(), "the expression is too long; shorten it");
            }
        }
        Syntax expression = conditional();
        Token after = tokens.peek();
        if (after.kind() != Kind.END) {
            String advice =
                    switch (after.text()) {
                        case "and" -> "write '&&'";
                        case "or" -> "write '||'";
                        default -> after.is(")") ? "it closes nothing" : "an operator is missing before it";
                    };
            throw new ExpressionException(after.at(), after.description() + " was not expected; " + advice);
        }
        return expression;
    }

    protected Syntax conditional() {
        Syntax condition = binary(0);
        int at = tokens.at();
        return tokens.take("?") ? alternatives(at, condition) : condition;
    }

    /** Parses what follows the question mark of a conditional. */
    protected Syntax alternatives(int at, Syntax condition) {
        Syntax then = conditional();
        tokens.expect(":");
        return new Syntax.Conditional(at, condition, then, conditional());
    }

    private Syntax binary(int loosest) {
        Syntax left = unary();
        for (int level; (level = nextLevel()) >= loosest; ) {
            Token operator = tokens.next();
            left = new Syntax.Binary(operator.at(), operator.text(), left, binary(level + 1));
        }
        return left;
    }

    /** The precedence of the next token; negative unless it is a binary operator. */
    protected int nextLevel() {
        Token token = tokens.peek();
        for (int level = 0; level < PRECEDENCE.size() && token.kind() == Kind.OPERATOR; level++) {
            if (PRECEDENCE.get(level).contains(token.text())) {
                return level;
            }
        }
        return -1;
    }

    protected Syntax unary() {
        Token first = tokens.peek();
        if (Stream.of("-", "+", "!", "~", "*", "&").anyMatch(tokens::take)) {
            return new Syntax.Unary(first.at(), first.text(), unary());
        }
        return tokens.peek().is("(") && isCast() ? cast() : postfix(primary());
    }

    /**
     * Whether the bracket that is next opens a cast. The program's own type names are not known here, so {@code (name)}
     * is a cast only before a value.
     */
    protected boolean isCast() {
        int at = 1;
        while (tokens.peek(at).kind() == Kind.NAME) {
            at++;
        }
        int words = at - 1;
        while (tokens.peek(at).is("*")) {
            at++;
        }
        if (words == 0 || !tokens.peek(at).is(")")) {
            return false;
        }
        Token after = tokens.peek(at + 1);
        boolean beforeValue =
                after.is("(") || after.is("$") || (after.kind() != Kind.OPERATOR && after.kind() != Kind.END);
        return at > 2 || beforeValue || CTypes.named(tokens.peek(1).text()).isPresent();
    }

    protected Syntax cast() {
        tokens.expect("(");
        int at = tokens.at();
        List<String> words = new ArrayList<>();
        while (tokens.peek().kind() == Kind.NAME) {
            words.add(tokens.next().text());
        }
        int stars = 0;
        while (tokens.take("*")) {
            stars++;
        }
        tokens.expect(")");
        return new Syntax.Cast(at, String.join(" ", words), stars, unary());
    }

    protected Syntax postfix(Syntax operand) {
        Syntax result = operand;
        while (true) {
            int at = tokens.at();
            if (tokens.take(".") || tokens.take("->")) {
                // Rust's tuples have numbered fields.
                Token field = tokens.peek().kind() == Kind.NUMBER
                        ? tokens.next()
                        : tokens.expect(Kind.NAME, "a field's name");
                result = new Syntax.Member(field.at(), result, field.text());
            } else if (tokens.take("[")) {
                result = new Syntax.Index(at, result, conditional());
                tokens.expect("]");
            } else {
                return result;
            }
        }
    }

    protected Syntax primary() {
        Token token = tokens.peek();
        if (tokens.take("(")) {
            Syntax inner = conditional();
            tokens.expect(")");
            return inner;
        }
        if (tokens.take("$") || tokens.take("%")) {
            return new Syntax.Builtin(
                    token.at(), tokens.expect(Kind.NAME, "a register's name").text());
        }
        if (token.kind() == Kind.NUMBER || token.kind() == Kind.TEXT) {
            tokens.next();
            return token.kind() == Kind.NUMBER
                    ? new Syntax.Numeral(token.at(), token.number())
                    : new Syntax.Text(token.at(), token.bytes());
        }
        tokens.expect(Kind.NAME, "a value");
        if (!tokens.take("(")) {
            return new Syntax.Name(token.at(), token.text());
        }
        List<Syntax> arguments = arguments();
        tokens.expect(")");
        return new Syntax.Call(token.at(), token.text(), arguments);
    }

    protected List<Syntax> arguments() {
        return list(this::conditional);
    }

    /** One item or more, with commas between them. */
    protected final <T> List<T> list(Supplier<T> item) {
        List<T> items = new ArrayList<>();
        do {
            items.add(item.get());
        } while (tokens.take(","));
        return List.copyOf(items);
    }
}
