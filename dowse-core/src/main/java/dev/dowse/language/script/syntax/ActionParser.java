package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Parser;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Token;
import dev.dowse.language.expr.Token.Kind;
import dev.dowse.language.expr.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The grammar of a script's statements and expressions. */
final class ActionParser extends Parser {
    private static final int MAX_DEPTH = 100;
    private static final int MAX_TOKENS = 400;
    private static final List<String> ASSIGNMENTS = List.of("", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>");

    final DeclarationParser types;
    private final Consumer<ExpressionException> mistakes;
    private int depth;

    /** How many tokens had been taken when the present expression began, with those of the blocks in it since. */
    private int start;

    private boolean isInPredicate;

    /** A statement with a mistake is given to {@code mistakes}, and passed over. */
    ActionParser(Tokens tokens, DeclarationParser.Definitions defined, Consumer<ExpressionException> mistakes) {
        super(tokens);
        this.types = new DeclarationParser(tokens, defined, this::expression);
        this.mistakes = mistakes;
    }

    Syntax expression() {
        return anew(this::conditional);
    }

    private <T> T anew(Supplier<T> part) {
        int length = tokens.taken() - start;
        start = tokens.taken();
        try {
            return nested(part);
        } finally {
            start = tokens.taken() - length;
        }
    }

    private <T> T nested(Supplier<T> part) {
        if (depth == 3 * MAX_DEPTH) {
            throw new ExpressionException(tokens.at(), "this is nested too deeply; use variables or a map");
        }
        depth++;
        try {
            return part.get();
        } finally {
            depth--;
        }
    }

    Optional<Syntax> predicate() {
        if (!tokens.take("/")) {
            return Optional.empty();
        }
        isInPredicate = true;
        Syntax predicate = expression();
        isInPredicate = false;
        tokens.expect("/");
        return Optional.of(predicate);
    }

    @Override
    protected int nextLevel() {
        return isInPredicate && tokens.peek().is("/") && tokens.peek(1).is("{") ? -1 : super.nextLevel();
    }

    Construct.Block block() {
        return anew(() -> {
            int at = tokens.at();
            tokens.expect("{");
            List<Statement> statements = new ArrayList<>();
            boolean hasValue = false;
            while (!tokens.take("}")) {
                hasValue = false;
                if (!tokens.take(";")) {
                    statementOrNone().ifPresent(statements::add);
                    hasValue = !statements.isEmpty() && statements.getLast() instanceof Statement.Evaluation;
                }
            }
            return new Construct.Block(at, List.copyOf(statements), hasValue);
        });
    }

    private Optional<Statement> statementOrNone() {
        int first = tokens.taken();
        int at = tokens.at();
        try {
            return Optional.of(anew(this::statement));
        } catch (ExpressionException e) {
            if (tokens.taken() == first && tokens.peek().kind() == Kind.END) {
                throw e;
            }
            mistakes.accept(e);
            skipStatement(at);
            return Optional.empty();
        }
    }

    /** Goes to the semicolon after the statement at a place, or to the brace that closes its block. */
    private void skipStatement(int at) {
        tokens.moveTo(at);
        for (int open = 0; open > 0 || !(tokens.peek().is(";") || tokens.peek().is("}")); ) {
            if (tokens.peek().kind() == Kind.END) {
                throw tokens.expected("'}'");
            }
            Token token = tokens.next();
            open += token.is("{") ? 1 : token.is("}") ? -1 : 0;
        }
    }

    private Statement statement() {
        int at = tokens.at();
        if (tokens.peek().isWord("if") || tokens.peek().is("{")) {
            return new Statement.Evaluation(at, primary());
        }
        if (tokens.takeWord("while")) {
            return new Statement.While(at, expression(), block());
        }
        if (tokens.takeWord("unroll")) {
            return new Statement.Unroll(at, expression(), block());
        }
        if (tokens.takeWord("for")) {
            return forLoop(at);
        }
        Statement statement = simple(at);
        if (!tokens.peek().is("}") && !tokens.peek().is(";")) {
            throw tokens.expected("';' or '}'");
        }
        return statement;
    }

    private Statement forLoop(int at) {
        boolean hasBrackets = tokens.take("(");
        Construct.Variable variable = variable();
        tokens.expect(":");
        Syntax first = expression();
        Optional<Syntax> end = tokens.take("..") ? Optional.of(expression()) : Optional.empty();
        if (hasBrackets) {
            tokens.expect(")");
        }
        return end.isPresent()
                ? new Statement.OverRange(at, variable, first, end.get(), block())
                : new Statement.OverMap(at, variable, first, block());
    }

    private Construct.Variable variable() {
        if (!tokens.peek().text().matches("\\$[A-Za-z_]\\w*")) {
            throw tokens.expected("a $variable");
        }
        Token name = tokens.next();
        return new Construct.Variable(name.at(), name.text());
    }

    private Statement simple(int at) {
        if (tokens.takeWord("let")) {
            return new Statement.Declaration(
                    at,
                    variable(),
                    tokens.take(":") ? Optional.of(types.type()) : Optional.empty(),
                    tokens.take("=") ? Optional.of(expression()) : Optional.empty());
        }
        if (tokens.takeWord("return")) {
            // A probe's result means nothing, but bpftrace lets it have one.
            if (tokens.peek().kind() == Kind.NUMBER) {
                tokens.next();
            }
            return new Statement.Return(at);
        }
        if (tokens.peek().isWord("break") || tokens.peek().isWord("continue")) {
            return new Statement.Skip(at, tokens.next().isWord("break"));
        }
        Syntax left = expression();
        int operatorAt = tokens.at();
        for (String operator : ASSIGNMENTS) {
            if (tokens.take(operator + "=")) {
                return left instanceof Syntax.Name(int _, String name) && name.equals("_")
                        ? new Statement.Evaluation(at, expression())
                        : new Statement.Assignment(operatorAt, left, operator, expression());
            }
        }
        return new Statement.Evaluation(at, left);
    }

    @Override
    protected Syntax alternatives(int at, Syntax condition) {
        return tokens.take(":")
                ? new Construct.Fallback(at, condition, conditional())
                : super.alternatives(at, condition);
    }

    @Override
    protected Syntax unary() {
        Token first = tokens.peek();
        if (tokens.taken() - start > MAX_TOKENS) {
            throw new ExpressionException(first.at(), "the expression is too long; shorten it");
        }
        if (tokens.take("++") || tokens.take("--")) {
            return new Construct.Increment(first.at(), nested(this::unary), first.is("++") ? 1 : -1, true);
        }
        return nested(super::unary);
    }

    @Override
    protected boolean isCast() {
        return types.startsType(tokens.peek(1)) || super.isCast();
    }

    @Override
    protected Syntax cast() {
        tokens.expect("(");
        int at = tokens.at();
        TypeName type = types.type();
        tokens.expect(")");
        return new Construct.Conversion(at, type, unary());
    }

    @Override
    protected Syntax postfix(Syntax operand) {
        Syntax result = super.postfix(operand);
        Token after = tokens.peek();
        return tokens.take("++") || tokens.take("--")
                ? super.postfix(new Construct.Increment(after.at(), result, after.is("++") ? 1 : -1, false))
                : result;
    }

    @Override
    protected Syntax primary() {
        Token token = tokens.peek();
        if (token.is("{")) {
            return block();
        }
        if (tokens.takeWord("if")) {
            boolean isComptime = tokens.takeWord("comptime");
            return new Construct.Branch(token.at(), expression(), block(), otherwise(), isComptime);
        }
        if (tokens.takeWord("comptime")) {
            return unary();
        }
        if (tokens.take("(")) {
            return inBrackets(token.at());
        }
        return token.kind() == Kind.VARIABLE ? named(tokens.next()) : super.primary();
    }

    private Optional<Syntax> otherwise() {
        return tokens.takeWord("else")
                ? Optional.of(tokens.peek().isWord("if") ? nested(this::primary) : block())
                : Optional.empty();
    }

    private Syntax inBrackets(int at) {
        boolean isRecord = tokens.peek().kind() == Kind.NAME && tokens.peek(1).is("=");
        List<Syntax> items = new ArrayList<>();
        List<String> names = new ArrayList<>();
        boolean hasComma;
        do {
            if (isRecord) {
                Token name = tokens.expect(Kind.NAME, "a field's name");
                if (names.contains(name.text())) {
                    throw new ExpressionException(name.at(), "the record has this field twice; rename one");
                }
                names.add(name.text());
                tokens.expect("=");
            }
            items.add(conditional());
            hasComma = tokens.take(",");
        } while (hasComma && !tokens.peek().is(")"));
        tokens.expect(")");
        return items.size() == 1 && !hasComma && !isRecord
                ? items.getFirst()
                : new Construct.Tuple(at, List.copyOf(items), List.copyOf(names));
    }

    @Override
    protected List<Syntax> arguments() {
        return tokens.peek().is(")") ? List.of() : list(this::argument);
    }

    /** A name with stars before the argument's end can only be a type, though it may not be known as one yet. */
    private Syntax argument() {
        boolean isPointer = tokens.peek().kind() == Kind.NAME
                && tokens.peek(1).is("*")
                && (tokens.peek(2).is(")") || tokens.peek(2).is(","));
        return isPointer || types.startsType(tokens.peek())
                ? new Construct.TypeArgument(tokens.at(), types.type())
                : conditional();
    }

    private Syntax named(Token token) {
        String name = token.text();
        if (name.equals("$#") || name.matches("\\$[1-9]\\d{0,5}")) {
            return new Construct.Parameter(token.at(), name.equals("$#") ? 0 : Integer.parseInt(name.substring(1)));
        }
        if (name.startsWith("$")) {
            return new Construct.Variable(token.at(), name);
        }
        List<Syntax> keys = List.of();
        if (tokens.take("[")) {
            keys = list(this::conditional);
            tokens.expect("]");
        }
        return new Construct.MapItem(token.at(), name, keys);
    }

    /** Parses what follows the word {@code macro}. */
    Macro macro() {
        Token name = tokens.expect(Kind.NAME, "the macro's name");
        tokens.expect("(");
        List<String> parameters = tokens.peek().is(")")
                ? List.of()
                : list(() -> (tokens.peek().kind() == Kind.VARIABLE
                                ? tokens.next()
                                : tokens.expect(Kind.NAME, "a parameter"))
                        .text());
        tokens.expect(")");
        if (Set.copyOf(parameters).size() < parameters.size()) {
            throw new ExpressionException(name.at(), "two parameters of this macro have one name; rename one");
        }
        return new Macro(name.at(), name.text(), parameters, block());
    }
}
