package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lines between clauses that start with "#". Scripts use them to ask for headers only where there is no BTF. */
final class Directives {
    private static final Pattern DIRECTIVE = Pattern.compile("#[ \t]*(\\w*)[ \t]*(\\w*).*");
    private static final Pattern CONDITIONAL = Pattern.compile("(?m)^[ \t]*#[ \t]*(if\\w*|else|endif)\\b.*");
    private static final String DEFINED = "BPFTRACE_HAVE_BTF";

    private final String text;

    /** The places of the conditionals whose chosen part is being read. */
    private final Deque<Integer> open = new ArrayDeque<>();

    Directives(String text) {
        this.text = text;
    }

    /** Reads the directive at a place. Returns the place after it, and after any part that it leaves out. */
    int take(int at) {
        Matcher line = DIRECTIVE.matcher(text).region(at, text.length());
        if (!line.lookingAt() || line.group().startsWith("#!")) {
            return line.end();
        }
        return switch (line.group(1)) {
            case "ifdef", "ifndef" -> {
                if (!line.group(2).equals(DEFINED)) {
                    throw new ExpressionException(at, "only " + DEFINED + " can be tested; keep the part that applies");
                }
                open.push(at);
                yield line.group(1).equals("ifdef") ? line.end() : skip(line.end());
            }
            case "else", "endif" -> {
                if (open.isEmpty()) {
                    throw new ExpressionException(at, "this has no #ifdef or #ifndef before it; remove it");
                }
                if (line.group(1).equals("else")) {
                    yield skip(line.end());
                }
                open.pop();
                yield line.end();
            }
            case "include" ->
                throw new ExpressionException(
                        at,
                        "#include is not supported; remove it, since types come from BTF and DWARF, and write any macro's value");
            case "define" ->
                throw new ExpressionException(at, "#define is not supported; write the value where it is used");
            default -> throw new ExpressionException(at, "this directive is not supported; a comment starts with //");
        };
    }

    private int skip(int from) {
        Matcher line = CONDITIONAL.matcher(text);
        int depth = 0;
        for (int at = from; line.find(at); at = line.end()) {
            depth += line.group(1).startsWith("if") ? 1 : line.group(1).equals("endif") ? -1 : 0;
            if (depth < 0) {
                open.pop();
            }
            if (depth < 0 || (depth == 0 && line.group(1).equals("else"))) {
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
