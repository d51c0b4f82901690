package dev.dowse.language.expr;

import dev.dowse.language.expr.Lexer.Kind;
import dev.dowse.language.expr.Lexer.Token;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** C's grammar for expressions, without assignments. In a script, it also has variables, maps and tuples. */
public final class Parser {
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

    private final List<Token> tokens;
    private final boolean isScript;
    private int next;

    /** The first token of the expression that is being read. */
    private int start;

    Parser(List<Token> tokens) {
        this(tokens, false);
    }

    private Parser(List<Token> tokens, boolean isScript) {
        this.tokens = tokens;
        this.isScript = isScript;
    }

    /** A parser for the predicate and the actions that start at a place in a script. */
    public static Parser ofClause(String text, int from) {
        return new Parser(Lexer.tokensOfClause(text, from), true);
    }

    /** The place of the next token in the text. */
    public int at() {
        return peek().at();
    }

    public boolean takeWord(String word) {
        boolean found = peek().kind() == Kind.NAME && peek().text().equals(word);
        next += found ? 1 : 0;
        return found;
    }

    public Syntax expression() {
        start = next;
        return conditional();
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

    public boolean take(String operator) {
        boolean found = peek().is(operator);
        next += found ? 1 : 0;
        return found;
    }

    public void expect(String operator) {
        if (!take(operator)) {
            throw expected("'" + operator + "'");
        }
    }

    public ExpressionException expected(String what) {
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
        for (int level; (level = levelOf(peek())) >= loosest && !endsPredicate(); ) {
            Token operator = tokens.get(next++);
            left = new Syntax.Binary(operator.at(), operator.text(), left, binary(level + 1));
        }
        return left;
    }

    private boolean endsPredicate() {
        return peek().is("/") && tokens.get(next + 1).is("{");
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
        if (next - start > MAX_TOKENS) {
            throw new ExpressionException(first.at(), "the expression is too long; shorten it");
        }
        if (take("++") || take("--")) {
            return new Syntax.Increment(first.at(), unary(), first.is("++") ? 1 : -1, true);
        }
        if (Stream.of("-", "+", "!", "~", "*", "&").anyMatch(this::take)) {
            return new Syntax.Unary(first.at(), first.text(), unary());
        }
        return cast().orElseGet(() -> postfix(primary()));
    }

    /**
     * Parses a cast, if one is next. The program's own type names are not known here, so {@code (name)} is a cast only
     * before a value.
     */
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
        int place = tokens.get(next + 1).at();
        next = at + 1;
        return Optional.of(new Syntax.Cast(place, type, stars, unary()));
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
            } else if (take("++") || take("--")) {
                result = new Syntax.Increment(at, result, tokens.get(next - 1).is("++") ? 1 : -1, false);
            } else {
                return result;
            }
        }
    }

    private Syntax primary() {
        Token token = peek();
        if (take("(")) {
            List<Syntax> items = isScript ? list() : List.of(conditional());
            expect(")");
            return items.size() == 1 ? items.getFirst() : new Syntax.Tuple(token.at(), items);
        }
        if (token.kind() == Kind.VARIABLE) {
            next++;
            return variable(token);
        }
        if (take("$") || take("%")) {
            return new Syntax.Builtin(token.at(), name("a register's name").text());
        }
        if (token.kind() == Kind.NUMBER || token.kind() == Kind.TEXT) {
            next++;
            return token.kind() == Kind.NUMBER
                    ? new Syntax.Numeral(token.at(), token.number())
                    : new Syntax.Text(token.at(), token.bytes());
        }
        name("a value");
        if (!take("(")) {
            return new Syntax.Name(token.at(), token.text());
        }
        if (isScript && token.text().matches("sizeof|offsetof")) {
            throw new ExpressionException(token.at(), token.text() + "() is not supported; write the number");
        }
        List<Syntax> arguments = isScript && peek().is(")") ? List.of() : list();
        expect(")");
        return new Syntax.Call(token.at(), token.text(), arguments);
    }

    private List<Syntax> list() {
        List<Syntax> items = new ArrayList<>();
        do {
            items.add(conditional());
        } while (take(","));
        return List.copyOf(items);
    }

    private Syntax variable(Token token) {
        String name = token.text();
        if (name.equals("$#") || name.matches("\\$[1-9]\\d{0,5}")) {
            return new Syntax.Parameter(token.at(), name.equals("$#") ? 0 : Integer.parseInt(name.substring(1)));
        }
        if (name.startsWith("$")) {
            return new Syntax.Variable(token.at(), name);
        }
        List<Syntax> keys = List.of();
        if (take("[")) {
            keys = list();
            expect("]");
        }
        return new Syntax.MapItem(token.at(), name, keys);
    }
}
