package dev.dowse.binary;

import java.util.Comparator;

/**
 * A function in a symbol table.
 *
 * @param address as {@code nm} prints it
 * @param indirect an IFUNC: the code at the address only chooses among implementations
 */
public record FunctionSymbol(String name, long address, long size, boolean indirect) {
    /** Among aliases, the name that a programmer would most likely write comes first. */
    public static final Comparator<FunctionSymbol> PLAINEST_FIRST = Comparator.comparingInt(
                    FunctionSymbol::leadingUnderscores)
            .thenComparing(symbol -> symbol.name().equals("cfree")) // glibc's obsolete alias of free
            .thenComparingInt(symbol -> symbol.name().length())
            .thenComparing(FunctionSymbol::name);

    public boolean covers(long other) {
        return other == address || (other > address && other - address < size);
    }

    private int leadingUnderscores() {
        return (int) name.chars().takeWhile(c -> c == '_').count();
    }
}
