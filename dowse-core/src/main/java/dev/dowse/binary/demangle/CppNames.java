package dev.dowse.binary.demangle;

import dev.dowse.linux.sys.Cxxabi;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Demangles C++ symbols within limits. A symbol can refer back to its own parts, so that ten more bytes double its
 * text, and the runtime's demangler cannot be stopped. So the length is bounded beforehand.
 */
final class CppNames {
    private static final Pattern REFERENCE = Pattern.compile("([ST])([0-9A-Z]{0,3})_|Z");
    private static final int LONGEST_TEXT = 1 << 20;

    /** The bound is loose. This admits all of LLVM's symbols, and is lowered once one has proved too long. */
    private static final AtomicLong LARGEST_BOUND = new AtomicLong(1 << 24);

    private CppNames() {}

    static Optional<String> demangle(String symbol) {
        if (!symbol.startsWith("_Z")
                || (roughBound(symbol) > LARGEST_BOUND.get() && bound(symbol) > LARGEST_BOUND.get())) {
            return Optional.empty();
        }
        Optional<String> text = Cxxabi.demangle(symbol);
        if (text.isPresent() && text.get().length() > LONGEST_TEXT) {
            LARGEST_BOUND.set(1 << 16);
            return Optional.empty();
        }
        return text;
    }

    /** Each reference ends in an underscore, and at most doubles the length. That settles most symbols quickly. */
    private static double roughBound(String symbol) {
        double bound = symbol.length();
        for (int at = symbol.indexOf('_', 1); at > 0; at = symbol.indexOf('_', at + 1)) {
            bound *= 2;
        }
        return bound;
    }

    /**
     * The symbol's length with its references written out, at most. Parts are numbered as they end, so none is longer
     * than all that came before the first reference to it or to a later one.
     */
    static double bound(String symbol) {
        NavigableMap<Integer, Double> parts = new TreeMap<>();
        NavigableMap<Integer, Double> parameters = new TreeMap<>();
        double added = 0;
        for (Matcher found = REFERENCE.matcher(symbol); found.find(); ) {
            if (found.group(1) == null) {
                // An inner function has template parameters of its own.
                parameters.clear();
                continue;
            }
            NavigableMap<Integer, Double> lengths = found.group(1).equals("S") ? parts : parameters;
            int number = found.group(2).isEmpty() ? -1 : Integer.parseInt(found.group(2), Character.MAX_RADIX);
            if (lengths.ceilingKey(number) == null) {
                lengths.put(number, found.start() + added);
            }
            added += lengths.ceilingEntry(number).getValue();
        }
        return symbol.length() + added;
    }
}
