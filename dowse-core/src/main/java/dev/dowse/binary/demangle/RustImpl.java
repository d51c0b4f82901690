package dev.dowse.binary.demangle;

import java.util.List;

/** How the scope of a method is written, whichever mangling it came from. */
final class RustImpl {
    private static final List<String> KEYWORDS = List.of("dyn ", "fn(", "for<", "unsafe ", "extern ");

    private RustImpl() {}

    /** As in source code, only a type that is not a path needs brackets: {@code str::len}, {@code <[u8]>::len}. */
    static String inherent(String type) {
        boolean isPath = !type.isEmpty() && NameTokens.isWordPart(type.charAt(0));
        for (String keyword : KEYWORDS) {
            isPath &= !type.startsWith(keyword);
        }
        return isPath ? type : "<" + type + ">";
    }

    static String ofTrait(String type, String trait) {
        return "<" + type + " as " + trait + ">";
    }
}
