package dev.dowse.binary.demangle;

import java.util.List;

/** Finds the name and the parameters in what the C++ demangler prints. */
final class CppDeclaration {
    /** Functions that the compiler derives from others. They keep the label, so as not to pass for the original. */
    private static final List<String> LABELS = List.of(
            "non-virtual thunk to ",
            "virtual thunk to ",
            "covariant return thunk to ",
            "transaction clone for ",
            "non-transaction clone for ",
            "TLS init function for ",
            "TLS wrapper function for ",
            "hidden alias for ");

    private static final List<String> QUALIFIERS = List.of(" const", " volatile", " restrict", " &&", " &");

    private CppDeclaration() {}

    static SourceName nameIn(String demangled) {
        String text = without("[abi:", without(" [clone ", demangled));
        for (String label : LABELS) {
            if (text.startsWith(label)) {
                SourceName target = split(text.substring(label.length()));
                return new SourceName(label + target.plain(), label + target.full());
            }
        }
        return split(text);
    }

    private static SourceName split(String text) {
        int nameStart = 0;
        int wordStart = 0;
        int lastGroup = -1;
        int lastGroupEnd = -1;
        boolean inWordOperator = false;
        int at = 0;
        while (at < text.length()) {
            char c = text.charAt(at);
            int end = NameTokens.end(text, at);
            if (c == '(' && end > at + 1) {
                // A returned pointer to a function or an array wraps the declaration: void (*f<int>(int))(char).
                if (!inWordOperator && (text.startsWith("(", end) || text.startsWith(" [", end))) {
                    return split(text.substring(at + 1, end - 1));
                }
                end = qualifiersEnd(text, end);
                nameStart = wordStart;
                lastGroup = at;
                lastGroupEnd = end;
            } else if (NameTokens.isWordOperator(text, at)) {
                inWordOperator = true;
            } else if (!inWordOperator && (c == ' ' || c == '*' || c == '&') && !text.startsWith("<", end)) {
                wordStart = end;
            }
            at = end;
        }
        boolean isFunction = lastGroupEnd == text.length() && nameStart < lastGroup;
        return isFunction
                ? new SourceName(text.substring(nameStart, lastGroup), text.substring(nameStart))
                : SourceName.only(text);
    }

    private static int qualifiersEnd(String text, int start) {
        int end = start;
        boolean found = true;
        while (found) {
            found = false;
            for (String qualifier : QUALIFIERS) {
                int after = end + qualifier.length();
                if (text.startsWith(qualifier, end)
                        && (after == text.length() || !NameTokens.isWordPart(text.charAt(after)))) {
                    end = after;
                    found = true;
                }
            }
        }
        return end;
    }

    /** Removes each note from its opening to the next {@code ]}. */
    private static String without(String opening, String text) {
        String rest = text;
        for (int start = rest.indexOf(opening); start >= 0; start = rest.indexOf(opening, start)) {
            int close = rest.indexOf(']', start);
            if (close < 0) {
                break;
            }
            rest = rest.substring(0, start) + rest.substring(close + 1);
        }
        return rest;
    }
}
