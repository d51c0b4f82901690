package dev.dowse.language.expr;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The types that need no debug information: C's, the commonest of its library, and bpftrace's. */
public final class CTypes {
    public static final Type LONG = whole("long", 8, true);
    static final Type UNSIGNED_LONG = whole("unsigned long", 8, false);
    public static final Type UNTYPED = new Type.Whole("unsigned long", 8, false, Type.Whole.Use.UNTYPED);
    public static final Type BOOL = new Type.Whole("bool", 1, false, Type.Whole.Use.TRUTH);

    private static final Pattern SIZED = Pattern.compile("(?:__)?(u?int|[usi])(8|16|32|64)(?:_t)?");
    private static final Set<String> KEYWORDS = Set.of("signed", "unsigned", "char", "short", "int", "long");

    private CTypes() {}

    public static Type whole(String name, int size, boolean signed) {
        return new Type.Whole(name, size, signed, Type.Whole.Use.NUMBER);
    }

    /** A type's name without {@code const} and {@code volatile}. */
    public static String unqualified(String name) {
        return Arrays.stream(name.split(" ", -1))
                .filter(word -> !word.equals("const") && !word.equals("volatile"))
                .collect(Collectors.joining(" "));
    }

    public static Optional<Type> named(String spelling) {
        String name = unqualified(spelling);
        Matcher sized = SIZED.matcher(name);
        if (sized.matches()) {
            return Optional.of(whole(
                    spelling,
                    Integer.parseInt(sized.group(2)) / 8,
                    !sized.group(1).startsWith("u")));
        }
        List<String> words = List.of(name.split(" ", -1));
        if (KEYWORDS.containsAll(words) && !name.equals("char")) {
            int size = words.contains("char") ? 1 : words.contains("short") ? 2 : words.contains("long") ? 8 : 4;
            return Optional.of(whole(spelling, size, !words.contains("unsigned")));
        }
        return Optional.ofNullable(
                switch (name) {
                    case "void" -> new Type.Nothing();
                    case "char" -> new Type.Whole(spelling, 1, true, Type.Whole.Use.CHARACTER);
                    case "bool", "_Bool" -> BOOL;
                    case "float" -> new Type.Real(spelling, 4);
                    case "double" -> new Type.Real(spelling, 8);
                    case "size_t", "uintptr_t", "pthread_t" -> whole(spelling, 8, false);
                    case "ssize_t", "intptr_t", "ptrdiff_t", "off_t", "time_t" -> whole(spelling, 8, true);
                    case "pid_t" -> whole(spelling, 4, true);
                    case "uid_t", "gid_t", "mode_t", "socklen_t" -> whole(spelling, 4, false);
                    default -> null;
                });
    }
}
