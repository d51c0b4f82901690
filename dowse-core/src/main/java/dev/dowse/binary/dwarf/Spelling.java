package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.Die;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Types and signatures as their programmers write them. */
final class Spelling {
    private static final int MAX_DEPTH = 12;

    private Spelling() {}

    static String of(@Nullable Die type) {
        return of(type, 0);
    }

    private static String of(@Nullable Die type, int depth) {
        if (type == null || depth > MAX_DEPTH) {
            return type == null ? "void" : "...";
        }
        String name = type.text(Dw.AT_NAME);
        int tag = type.tag();
        if (tag == Dw.TAG_STRUCTURE || tag == Dw.TAG_UNION || tag == Dw.TAG_ENUMERATION) {
            String keyword = tag == Dw.TAG_STRUCTURE ? "struct " : tag == Dw.TAG_UNION ? "union " : "enum ";
            int language = Dw.number(type.root(), Dw.AT_LANGUAGE);
            // The units that dwz makes name no language.
            boolean isC = language == 0 || Unit.languageOf(language) == Unit.Language.C;
            return name.isEmpty() ? keyword + "{...}" : isC ? keyword + name : name;
        }
        if (!name.isEmpty()) {
            return name;
        }
        Die target = type.reference(Dw.AT_TYPE);
        String inner = of(target, depth + 1);
        return switch (tag) {
            case Dw.TAG_POINTER ->
                target != null && target.tag() == Dw.TAG_SUBROUTINE_TYPE
                        ? inner.replaceFirst(" ?\\(", " (*)(")
                        : joined(inner, "*");
            case Dw.TAG_REFERENCE -> joined(inner, "&");
            case Dw.TAG_RVALUE_REFERENCE -> joined(inner, "&&");
            case Dw.TAG_CONST -> inner.endsWith("*") ? inner + "const" : "const " + inner;
            case Dw.TAG_ARRAY ->
                Types.dimensions(type).stream()
                        .map(count -> "[" + (count < 0 ? "" : count) + "]")
                        .collect(Collectors.joining("", inner, ""));
            case Dw.TAG_SUBROUTINE_TYPE -> inner + " (...)";
            default -> inner;
        };
    }

    private static String joined(String type, String next) {
        return type + (type.endsWith("*") || type.endsWith("&") || next.isEmpty() ? "" : " ") + next;
    }

    static String signature(Subprogram function, String name, Unit.Language language) {
        List<String> parameters = new ArrayList<>();
        List<String> results = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Die parameter : function.parameters()) {
            String own = parameter.text(Dw.AT_NAME);
            if (parameter.flag(Dw.AT_VARIABLE_PARAMETER) && !seen.add(own)) {
                continue;
            }
            String type = of(parameter.reference(Dw.AT_TYPE));
            switch (language) {
                case GO ->
                    (parameter.flag(Dw.AT_VARIABLE_PARAMETER) ? results : parameters)
                            .add(own.startsWith("~") ? type : own + " " + type);
                case RUST -> parameters.add((own.isEmpty() ? "_" : own) + ": " + type);
                default -> {
                    if (own.equals("this") || !parameter.flag(Dw.AT_ARTIFICIAL)) {
                        parameters.add(joined(type, own));
                    }
                }
            }
        }
        if (function.die().children().stream().anyMatch(child -> child.tag() == Dw.TAG_MORE_PARAMETERS)) {
            parameters.add("...");
        }
        String call = name + "(" + String.join(", ", parameters) + ")";
        Die result = function.die().reference(Dw.AT_TYPE);
        String returned = String.join(", ", results);
        return switch (language) {
            case GO ->
                "func " + call
                        + (results.isEmpty() ? "" : returned.contains(" ") ? " (" + returned + ")" : " " + returned);
            case RUST -> "fn " + call + (result == null ? "" : " -> " + of(result));
            default -> joined(of(result), call);
        };
    }
}
