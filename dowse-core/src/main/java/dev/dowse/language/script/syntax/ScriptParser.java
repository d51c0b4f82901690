package dev.dowse.language.script.syntax;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Lexer;
import dev.dowse.language.expr.Token;
import dev.dowse.language.expr.Token.Kind;
import dev.dowse.language.expr.Tokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Splits a script into its clauses, macros and definitions. */
public final class ScriptParser {
    private static final Pattern KEYWORD =
            Pattern.compile("(struct|union|enum|typedef|config|fn|macro|let|import)(?=[\\s={])");
    private static final Pattern PROBE_NAME = Pattern.compile("\\w+\\s*=\\s*");
    private static final int MOST_HEADERS = 64;
    private static final int MOST_MISTAKES = 100;

    private final ScriptText script;
    private final int origin;
    private final Directives directives = new Directives();
    private final DeclarationParser.Definitions defined =
            new DeclarationParser.Definitions(new HashMap<>(), new HashMap<>());
    private final List<Clause> clauses = new ArrayList<>();
    private final List<Macro> macros = new ArrayList<>();
    private final Map<String, Program.MapDeclaration> maps = new HashMap<>();
    private final List<ExpressionException> mistakes = new ArrayList<>();
    private final Set<Path> headers = new HashSet<>();
    private Config config = Config.NONE;

    private ScriptParser(ScriptText script, int origin) {
        this.origin = origin;
        this.script = script;
    }

    /** Parses a script as far as it can. What is not in the language is among the program's mistakes. */
    public static Program parse(ScriptText script) {
        Program program = parse(script, 0);
        return program.clauses().isEmpty() && program.mistakes().isEmpty()
                ? program.withMistake(new ExpressionException(
                        script.text().length(),
                        "the script has no probes; write one, as in begin { print(\"hello\"); }"))
                : program;
    }

    /** Parses macros whose places are counted from {@code origin}, so that they can be told from a script's own. */
    public static Program parse(ScriptText script, int origin) {
        ScriptParser parser = new ScriptParser(script, origin);
        try {
            parser.read(script.text(), script.folder(), Optional.empty());
        } catch (ExpressionException e) {
            parser.mistakes.add(e);
        }
        return new Program(
                List.copyOf(parser.clauses),
                List.copyOf(parser.macros),
                Map.copyOf(parser.defined.types()),
                Map.copyOf(parser.defined.enumerations()),
                Map.copyOf(parser.maps),
                parser.config,
                List.copyOf(parser.mistakes));
    }

    private void note(ExpressionException mistake) {
        if (mistakes.size() >= MOST_MISTAKES) {
            throw mistake;
        }
        mistakes.add(mistake);
    }

    /** Reads the script, or a header. All of a header's tokens are put at the place where the script includes it. */
    private void read(String text, Path folder, Optional<Integer> includedAt) {
        Tokens tokens = new Tokens(text, directives::expand);
        tokens.placeBy(at -> includedAt.orElse(origin + at));
        ActionParser parser = new ActionParser(tokens, defined, this::note);
        Directives.Reader lines =
                directives.new Reader(text, (at, name) -> include(includedAt.orElse(at), folder, name));
        for (int at; (at = Lexer.afterBlanks(text, tokens.end())) < text.length(); ) {
            tokens.moveTo(at);
            Matcher keyword = KEYWORD.matcher(text).region(at, text.length());
            String word = keyword.lookingAt() ? keyword.group(1) : "";
            if (text.charAt(at) == '#') {
                tokens.moveTo(lines.take(at));
            } else if (text.charAt(at) == ';') {
                tokens.next();
            } else if (word.matches("struct|union|enum|typedef")) {
                parser.types.definition();
            } else if (includedAt.isPresent()) {
                throw new ExpressionException(at, "a header can only define types and constants; leave the rest out");
            } else if (word.isEmpty()) {
                clause(tokens, parser);
            } else {
                declaration(tokens.next(), tokens, parser);
            }
        }
        lines.requireClosed();
    }

    /** A header in quotes that is not beside the script is taken for one of the system's, as in C. */
    private void include(int at, Path folder, String name) {
        try {
            Path file = folder.resolve(name).toAbsolutePath().normalize();
            if (Files.isRegularFile(file) && headers.size() < MOST_HEADERS && headers.add(file)) {
                read(ScriptText.read(file), requireNonNull(file.getParent()), Optional.of(at));
            }
        } catch (IOException | InvalidPathException e) {
            throw new ExpressionException(at, "cannot read " + name + " (" + e.getMessage() + "); check the file");
        } catch (ExpressionException e) {
            throw new ExpressionException(at, "in " + name + ", " + e.getMessage());
        }
    }

    private void declaration(Token keyword, Tokens tokens, ActionParser parser) {
        switch (keyword.text()) {
            case "config" -> config(tokens);
            case "let" -> map(tokens);
            case "macro" -> macro(parser.macro());
            default ->
                throw new ExpressionException(
                        keyword.at(), "'" + keyword.text() + "' is not supported; write a macro in this script");
        }
    }

    private void macro(Macro macro) {
        Function<Macro, List<String>> signature = each -> Stream.concat(
                        Stream.of(each.name()), each.parameters().stream().map(name -> name.replaceAll("\\w", "")))
                .toList();
        if (macros.stream().map(signature).anyMatch(signature.apply(macro)::equals)) {
            note(new ExpressionException(macro.at(), "this macro is defined twice; remove one definition"));
        } else {
            macros.add(macro);
        }
    }

    private void config(Tokens tokens) {
        tokens.expect("=");
        tokens.expect("{");
        while (!tokens.take("}")) {
            if (tokens.take(";")) {
                continue;
            }
            Token name = tokens.expect(Kind.NAME, "a variable's name");
            tokens.expect("=");
            String value =
                    switch (tokens.peek().kind()) {
                        case NUMBER -> Long.toString(tokens.next().number());
                        case TEXT -> tokens.next().bytes().toStringUtf8();
                        default -> tokens.expect(Kind.NAME, "a value").text();
                    };
            try {
                config = config.with(name.at(), name.text(), value);
            } catch (ExpressionException e) {
                note(e);
            }
        }
    }

    private void map(Tokens tokens) {
        if (!tokens.peek().text().startsWith("@")) {
            throw tokens.expected("a @map, since a $variable belongs to a clause");
        }
        String name = tokens.next().text();
        tokens.expect("=");
        Token kind = tokens.expect(Kind.NAME, "a kind of map");
        tokens.expect("(");
        Token keys = tokens.expect(Kind.NUMBER, "the number of keys");
        tokens.expect(")");
        if (!kind.text().matches("(percpu)?(lru)?hash")) {
            note(new ExpressionException(
                    kind.at(), "there is no such kind of map; use hash, lruhash, percpuhash or percpulruhash"));
        } else if (keys.number() < 1 || keys.number() > Config.MOST_MAP_KEYS) {
            note(new ExpressionException(keys.at(), "give a number from 1 to " + Config.MOST_MAP_KEYS));
        } else {
            maps.put(
                    name,
                    new Program.MapDeclaration((int) keys.number(), kind.text().contains("lru")));
        }
    }

    private void clause(Tokens tokens, ActionParser parser) {
        String text = script.text();
        List<AttachPoint> points = new ArrayList<>();
        Matcher name = PROBE_NAME.matcher(text).region(tokens.end(), text.length());
        int at = point(name.lookingAt() ? name.end() : tokens.end(), points);
        while (text.startsWith(",", at)) {
            at = Lexer.afterBlanks(text, at + 1);
            at = text.startsWith("{", at) ? at : point(at, points);
        }
        if (!text.startsWith("/", at) && !text.startsWith("{", at)) {
            throw new ExpressionException(at, "expected a /predicate/ or { actions }; probes have commas between them");
        }
        tokens.moveTo(at);
        clauses.add(new Clause(List.copyOf(points), parser.predicate(), parser.block()));
    }

    /**
     * Parses one probe, and gives the place of what follows. A slash ends it only before its first colon, since paths
     * have slashes.
     */
    private int point(int start, List<AttachPoint> points) {
        String text = script.text();
        int at = start;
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
        try {
            points.add(AttachPoints.parse(script, start, at));
        } catch (ExpressionException e) {
            note(e);
        }
        return Lexer.afterBlanks(text, at);
    }
}
