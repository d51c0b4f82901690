package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Token;
import dev.dowse.language.expr.Tokens;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The lines between clauses that start with "#", as far as C's preprocessor is of use in a script. */
final class Directives {
    private static final Pattern DIRECTIVE =
            Pattern.compile("#[ \t]*(\\w*)[ \t]*([^\\\\\n]*+(?:\\\\\n?[^\\\\\n]*+)*+)");
    private static final Pattern CONDITIONAL = Pattern.compile("(?m)^[ \t]*#[ \t]*(if\\w*|else|elif|endif)\\b.*");
    private static final Pattern DEFINITION = Pattern.compile("([A-Za-z_]\\w*)(.*)", Pattern.DOTALL);
    private static final Pattern TEST =
            Pattern.compile("(?:(\\d+)|(!?)\\s*defined\\s*\\(?\\s*(\\w+)\\s*\\)?)\\s*(/[/*].*)?");
    private static final Pattern HEADER = Pattern.compile("(?:<[^>]+>|\"([^\"]+)\").*");
    private static final int MOST_EXPANDED = 10_000;

    /** The text that each macro stands for. A function's starts with its bracket. */
    private final Map<String, String> macros = new HashMap<>(Map.of("BPFTRACE_HAVE_BTF", " 1"));

    /** The tokens that a token stands for. */
    List<Token> expand(Token token) {
        List<Token> tokens = new ArrayList<>();
        expand(token, new HashSet<>(), tokens);
        return tokens;
    }

    private void expand(Token token, Set<String> open, List<Token> tokens) {
        String body = token.kind() == Token.Kind.NAME ? macros.get(token.text()) : null;
        if (body == null || !open.add(token.text())) {
            tokens.add(token);
            return;
        }
        if (body.startsWith("(")) {
            throw new ExpressionException(
                    token.at(), "a #define cannot have parameters; write macro " + token.text() + "(...) { ... }");
        }
        if (tokens.size() > MOST_EXPANDED || open.size() > Long.SIZE) {
            throw new ExpressionException(token.at(), "this stands for too much; define it more directly");
        }
        for (Token part : tokensOf(token, body)) {
            expand(part.inPlaceOf(token), open, tokens);
        }
        open.remove(token.text());
    }

    private static List<Token> tokensOf(Token macro, String body) {
        try {
            return Stream.generate(new Tokens(body, List::of)::next)
                    .takeWhile(token -> token.kind() != Token.Kind.END)
                    .toList();
        } catch (ExpressionException e) {
            throw new ExpressionException(macro.at(), "in the #define of " + macro.text() + ", " + e.getMessage());
        }
    }

    /** Reads the directives of one text. {@code includer} is given the place and the name of a header in quotes. */
    final class Reader {
        private final String text;
        private final BiConsumer<Integer, String> includer;

        /** The places of the conditionals whose chosen part is being read. */
        private final Deque<Integer> open = new ArrayDeque<>();

        Reader(String text, BiConsumer<Integer, String> includer) {
            this.text = text;
            this.includer = includer;
        }

        /** Reads the directive at a place. Returns the place after it, and after any part that it leaves out. */
        int take(int at) {
            Matcher line = DIRECTIVE.matcher(text).region(at, text.length());
            if (!line.lookingAt() || line.group().startsWith("#!")) {
                return line.end();
            }
            String rest = line.group(2).replace("\\\n", " ");
            switch (line.group(1)) {
                case "if", "ifdef", "ifndef" -> {
                    open.push(at);
                    return holds(at, line.group(1), rest) ? line.end() : skip(line.end(), true);
                }
                case "else", "elif", "endif" -> {
                    if (open.isEmpty()) {
                        throw new ExpressionException(at, "this has no #if, #ifdef or #ifndef before it; remove it");
                    }
                    if (!line.group(1).equals("endif")) {
                        return skip(line.end(), false);
                    }
                    open.pop();
                }
                case "define" ->
                    macros.put(named(at, rest).group(1), named(at, rest).group(2));
                case "undef" -> macros.remove(named(at, rest).group(1));
                case "include" -> include(at, rest);
                case "pragma" -> {
                    if (!rest.startsWith("once")) {
                        throw new ExpressionException(at, "this #pragma is not supported; use __attribute__((packed))");
                    }
                }
                default ->
                    throw new ExpressionException(at, "this directive is not supported; a comment starts with //");
            }
            return line.end();
        }

        private static Matcher named(int at, String rest) {
            Matcher definition = DEFINITION.matcher(rest);
            if (!definition.matches()) {
                throw new ExpressionException(at, "this directive needs a name; give one");
            }
            return definition;
        }

        /** The types of a system's header are in BTF, and its constants in dowse's tables, so none is read. */
        private void include(int at, String rest) {
            Matcher header = HEADER.matcher(rest);
            if (!header.matches()) {
                throw new ExpressionException(at, "this names no header; write #include <linux/sched.h>");
            }
            Optional.ofNullable(header.group(1)).ifPresent(name -> includer.accept(at, name));
        }

        private boolean holds(int at, String directive, String rest) {
            if (directive.endsWith("def")) {
                return isDefined(at, named(at, rest).group(1)) == directive.equals("ifdef");
            }
            Matcher test = TEST.matcher(rest);
            if (!test.matches()) {
                throw new ExpressionException(
                        at, "only a number or defined(NAME) can be tested; keep the part that applies");
            }
            return test.group(1) != null
                    ? !test.group(1).matches("0+")
                    : isDefined(at, test.group(3)) == test.group(2).isEmpty();
        }

        private boolean isDefined(int at, String name) {
            if (!macros.containsKey(name) && name.matches("CONFIG_\\w+|__[a-z]\\w*__")) {
                throw new ExpressionException(
                        at, "whether the kernel was built with " + name + " is not known; keep the part that applies");
            }
            return macros.containsKey(name);
        }

        /** Passes over a part that is left out. With {@code seeks}, the part after an #else or an #elif may be taken. */
        private int skip(int from, boolean seeks) {
            Matcher line = CONDITIONAL.matcher(text);
            int depth = 0;
            for (int at = from; line.find(at); at = line.end()) {
                String word = line.group(1);
                depth += word.startsWith("if") ? 1 : word.equals("endif") ? -1 : 0;
                if (depth < 0) {
                    open.pop();
                    return line.end();
                }
                String rest = text.substring(line.end(1), line.end()).strip();
                if (seeks
                        && depth == 0
                        && (word.equals("else") || (word.equals("elif") && holds(line.start(), word, rest)))) {
                    return line.end();
                }
            }
            return text.length();
        }

        void requireClosed() {
            if (!open.isEmpty()) {
                throw new ExpressionException(open.peek(), "this is never closed; add #endif");
            }
        }
    }
}
