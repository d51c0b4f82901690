package dev.dowse.binary.elf;

import java.util.Comparator;

/**
 * A function in a symbol table.
 *
 * @param address as {@code nm} prints it
 * @param indirect an IFUNC: the code at the address only chooses among implementations
 * @param version such as GLIBC_2.2.5, or empty
 */
public record FunctionSymbol(String name, long address, long size, boolean indirect, String version) {
    /** Among aliases, the name that a programmer would most likely write comes first. */
    public static final Comparator<String> PLAINEST_NAME = Comparator.comparingInt(FunctionSymbol::leadingUnderscores)
            .thenComparing(name -> name.equals("cfree")) // glibc's obsolete alias of free
            .thenComparingInt(String::length)
            .thenComparing(String.CASE_INSENSITIVE_ORDER)
            .thenComparing(Comparator.reverseOrder());

    public static final Comparator<FunctionSymbol> PLAINEST_FIRST =
            Comparator.comparing(FunctionSymbol::name, PLAINEST_NAME);

    FunctionSymbol(String name, long address, long size, boolean indirect) {
        this(name, address, size, indirect, "");
    }

    boolean covers(long other) {
        return other == address || (other > address && other - address < size);
    }

    private static int leadingUnderscores(String name) {
        return (int) name.chars().takeWhile(c -> c == '_').count();
    }
}
