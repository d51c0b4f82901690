package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Lexer;
import dev.dowse.language.expr.Parser;
import dev.dowse.language.expr.Syntax;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits a script into clauses, and those into statements. */
public final class ScriptParser {
    private static final int MAX_DEPTH = 100;
    private static final List<String> COMPOUND = List.of("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>");
    private static final Pattern DECLARATION =
            Pattern.compile("(struct|union|enum|typedef|config|fn|macro|let|import)[\\s={]");

    private final ScriptText script;
    private final String text;
    private int at;

    private ScriptParser(ScriptText script) {
        this.script = script;
        this.text = script.text();
    }

    /** Parses a script; throws {@link RequestException} for whatever is not in the language. */
    public static List<Clause> parse(ScriptText script) {
        try {
            return new ScriptParser(script).clauses();
        } catch (ExpressionException e) {
            throw script.refusal(e);
        }
    }

    private List<Clause> clauses() {
        List<Clause> clauses = new ArrayList<>();
        Directives directives = new Directives(text);
        while ((at = Lexer.afterBlanks(text, at)) < text.length()) {
            if (text.charAt(at) == '#') {
                at = directives.take(at);
            } else {
                clauses.add(clause());
            }
        }
        directives.requireClosed();
        if (clauses.isEmpty()) {
            throw new ExpressionException(
                    at, "the script has no probes; write one, as in BEGIN { printf(\"hello\\n\"); }");
        }
        return List.copyOf(clauses);
    }

    private Clause clause() {
        Matcher declaration = DECLARATION.matcher(text).region(at, text.length());
        if (declaration.lookingAt()) {
            throw new ExpressionException(
                    at,
                    "'" + declaration.group(1)
                            + "' is not supported; a script has only clauses, and its types come from BTF and DWARF");
        }
        List<AttachPoint> points = new ArrayList<>(List.of(point()));
        while (text.startsWith(",", at)) {
            at = Lexer.afterBlanks(text, at + 1);
            points.add(point());
        }
        if (!text.startsWith("/", at) && !text.startsWith("{", at)) {
            throw new ExpressionException(at, "expected a /predicate/ or { actions }; probes have commas between them");
        }
        Parser parser = Parser.ofClause(text, at);
        Optional<Syntax> predicate = Optional.empty();
        if (parser.take("/")) {
            predicate = Optional.of(parser.expression());
            parser.expect("/");
        }
        List<Statement> body = block(parser, 0);
        at = parser.at();
        return new Clause(List.copyOf(points), predicate, body);
    }

    /** Parses one probe. A slash ends it only before its first colon, since paths have slashes. */
    private AttachPoint point() {
        int start = at;
        boolean quoted = false;
        for (String ends = ",{/"; at < text.length(); at++) {
            char c = text.charAt(at);
            if (!quoted && (Character.isWhitespace(c) || ends.indexOf(c) >= 0)) {
                break;
            }
            quoted ^= c == '"';
            ends = c == ':' ? ",{" : ends;
        }
        if (quoted || at == start) {
            throw new ExpressionException(
                    start,
                    quoted
                            ? "a quote in this probe is never closed; close it"
                            : "expected a probe, such as uprobe:libc:malloc");
        }
        AttachPoint point = AttachPoints.parse(script, start, at);
        at = Lexer.afterBlanks(text, at);
        return point;
    }

    private static List<Statement> block(Parser parser, int depth) {
        parser.expect("{");
        List<Statement> statements = new ArrayList<>();
        while (!parser.take("}")) {
            int at = parser.at();
            if (parser.takeWord("if")) {
                statements.add(branch(parser, at, depth));
            } else if (!parser.take(";")) {
                statements.add(simple(parser));
                if (parser.take("}")) {
                    break;
                }
                if (!parser.take(";")) {
                    throw parser.expected("';' or '}'");
                }
            }
        }
        return List.copyOf(statements);
    }

    private static Statement branch(Parser parser, int at, int depth) {
        if (depth == MAX_DEPTH) {
            throw new ExpressionException(at, "this is over " + MAX_DEPTH + " ifs deep; use a map in their place");
        }
        parser.expect("(");
        Syntax condition = parser.expression();
        parser.expect(")");
        List<Statement> then = block(parser, depth + 1);
        List<Statement> otherwise = List.of();
        if (parser.takeWord("else")) {
            int next = parser.at();
            otherwise = parser.takeWord("if") ? List.of(branch(parser, next, depth + 1)) : block(parser, depth + 1);
        }
        return new Statement.Branch(at, condition, then, otherwise);
    }

    private static Statement simple(Parser parser) {
        int at = parser.at();
        if (Stream.of("while", "for", "unroll", "break", "continue").anyMatch(parser::takeWord)) {
            throw new ExpressionException(at, "loops are not supported; write the steps out");
        }
        if (parser.takeWord("let")) {
            throw new ExpressionException(at, "'let' is not supported; assign to the variable");
        }
        if (parser.takeWord("return")) {
            return new Statement.Return(at);
        }
        Syntax left = parser.expression();
        int operatorAt = parser.at();
        for (String operator : Stream.concat(Stream.of(""), COMPOUND.stream()).toList()) {
            if (parser.take(operator + "=")) {
                return new Statement.Assignment(operatorAt, left, operator, parser.expression());
            }
        }
        return new Statement.Evaluation(at, left);
    }
}
