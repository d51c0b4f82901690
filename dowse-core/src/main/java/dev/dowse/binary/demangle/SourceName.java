package dev.dowse.binary.demangle;

import java.util.Optional;

/**
 * A symbol's name as its programmer writes it.
 *
 * @param plain qualified and with template arguments, but without return type, parameters, ABI tags or hash
 * @param full for C++, {@code plain} with the parameters and qualifiers that tell overloads apart; else the same
 */
public record SourceName(String plain, String full) {
    /**
     * A symbol that is not mangled, or cannot be decoded, is its own name.
     *
     * @param symbol without a version or a clone suffix such as {@code .cold}
     */
    public static SourceName of(String symbol) {
        if (symbol.startsWith("_Z")) {
            // Rust goes first, because its legacy symbols are valid C++ too.
            Optional<String> rust = RustLegacy.decode(symbol);
            if (rust.isPresent()) {
                return only(rust.get());
            }
            Optional<String> cpp = CppNames.demangle(symbol);
            return cpp.isPresent() ? CppDeclaration.nameIn(cpp.get()) : only(symbol);
        }
        if (symbol.startsWith("_R")) {
            return only(RustV0.decode(symbol).orElse(symbol));
        }
        return only(GoEscapes.decode(symbol));
    }

    static SourceName only(String name) {
        return new SourceName(name, name);
    }

    /** Rust's {@code <Vec<T> as From<U>>::from} keeps its qualifier and becomes {@code <Vec as From>::from}. */
    public static String withoutTemplates(String plain) {
        if (plain.indexOf('<') < 0 && plain.indexOf('[') < 0) {
            return plain;
        }
        StringBuilder kept = new StringBuilder();
        boolean afterName = false;
        int at = 0;
        while (at < plain.length()) {
            int end = NameTokens.operatorEnd(plain, at);
            if (end > at) {
                kept.append(plain, at, end);
                // A space parts an operator that ends in '<' from its arguments.
                at = plain.startsWith(" <", end) ? end + 1 : end;
                afterName = true;
                continue;
            }
            char c = plain.charAt(at);
            boolean opensArguments = afterName && (c == '<' || (c == '[' && !plain.startsWith("[]", at)));
            end = opensArguments ? NameTokens.end(plain, at) : at + 1;
            if (end == at + 1) {
                kept.append(c);
                afterName = NameTokens.isWordPart(c) || c == '}' || c == '*';
            }
            at = end;
        }
        return kept.toString();
    }

    /** What follows the last top-level {@code ::}. A conversion, such as {@code operator std::string}, stays whole. */
    public static String lastComponent(String plain) {
        if (!plain.contains("::")) {
            return plain;
        }
        int start = 0;
        boolean inConversion = false;
        for (int at = 0; at < plain.length(); at = NameTokens.end(plain, at)) {
            if (NameTokens.isWordOperator(plain, at)) {
                inConversion = true;
            } else if (inConversion && plain.charAt(at) == '(' && plain.charAt(at - 1) != ' ') {
                // The parameters of an operator that encloses a local name.
                inConversion = false;
            } else if (!inConversion && plain.startsWith("::", at)) {
                start = at + 2;
            }
        }
        return plain.substring(start);
    }
}
