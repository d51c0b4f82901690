package dev.dowse.plan.place;

import dev.dowse.binary.demangle.SourceName;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A function's name or a glob, as it was typed. It matches whole names better than their ends. */
final class NamePattern {
    /** The rank of a name that does not match, which is greater than that of any match. */
    static final int NO_MATCH = 4;

    static final int WHOLE_BY_GLOB = 1;

    private static final Pattern WORD = Pattern.compile("\\w+");
    private static final Pattern TRAIT = Pattern.compile("^<(.*?) as .*>(?=::)");
    private static final List<String> UNWRITTEN = List.of("(anonymous namespace)::", "__cxx11::", "__1::");

    private final String text;
    private final @Nullable Predicate<String> glob;

    /** A word that each matching symbol holds, mangled or not. It saves demangling the others. */
    private final String word;

    NamePattern(String typed) {
        this.text = typed.replace(" ", "");
        this.glob = Glob.isPattern(text) ? Glob.matcher(text) : null;
        String name = SourceName.lastComponent(SourceName.withoutTemplates(typed.replaceFirst("(?<=[^.])\\(.*", "")));
        this.word = name.startsWith("operator") || typed.contains("[")
                ? ""
                : WORD.matcher(name)
                        .results()
                        .map(MatchResult::group)
                        .max(Comparator.comparingInt(String::length))
                        .orElse("");
    }

    boolean isGlob() {
        return glob != null;
    }

    /** A word that the symbol of each match holds; it may be empty. */
    String wordOfSymbols() {
        return text.startsWith("_Z") || text.startsWith("_R") ? "" : word;
    }

    /** A quick test of whether a function may match, given its name without qualifiers. */
    boolean mayMatchSimple(String name) {
        return isGlob() || name.contains(word);
    }

    /** How well a name matches: the lower the rank, the better. */
    int rank(SourceName name) {
        int best = NO_MATCH;
        for (String spelling : spellings(name)) {
            String whole = spelling.indexOf(' ') < 0 ? spelling : spelling.replace(" ", "");
            best = Math.min(best, rankWhole(whole));
            // The end of a name starts after a separator that is outside template arguments and parameters.
            for (int at = 1, depth = 0; at < whole.length() && best > 2; at++) {
                char before = whole.charAt(at - 1);
                depth += switch (before) {
                    case '<', '(', '[' -> 1;
                    case '>', ')', ']' -> -1;
                    default -> 0;
                };
                if (depth <= 0 && (before == '.' || before == '/' || (before == ':' && whole.charAt(at) != ':'))) {
                    best = Math.min(best, 2 + rankWhole(whole.substring(at)));
                }
            }
        }
        return best;
    }

    /** The rank of a symbol's name as the linker has it, which may be mangled. */
    int rankSymbol(String symbol) {
        return symbol.equals(text) ? 0 : text.startsWith("_Z") || text.startsWith("_R") ? rankWhole(symbol) : NO_MATCH;
    }

    private int rankWhole(String name) {
        return name.equals(text) ? 0 : glob != null && glob.test(name) ? WHOLE_BY_GLOB : NO_MATCH;
    }

    private List<String> spellings(SourceName name) {
        String plain = name.plain();
        if (plain.chars().allMatch(c -> Character.isLetterOrDigit(c) || c == '_') && !text.contains("(")) {
            return List.of(plain);
        }
        String bare = SourceName.withoutTemplates(plain);
        String written = TRAIT.matcher(bare).replaceFirst("$1");
        for (String part : UNWRITTEN) {
            written = written.replace(part, "");
        }
        return text.contains("(")
                ? List.of(plain, bare, written, name.full(), name.full().replaceFirst("\\) const$", ")"))
                : List.of(plain, bare, written);
    }
}
