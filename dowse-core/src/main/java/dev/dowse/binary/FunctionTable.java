package dev.dowse.binary;

import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A file's functions, by address. It stays valid after the file is closed. */
public final class FunctionTable {
    private final List<FunctionSymbol> all;
    private @Nullable NavigableMap<Long, FunctionSymbol> byAddress;

    FunctionTable(List<FunctionSymbol> all) {
        this.all = all;
    }

    /** A function that is in both symbol tables comes twice. */
    public List<FunctionSymbol> all() {
        return all;
    }

    /** The function whose extent holds an address; never merely the nearest one. */
    public Optional<FunctionSymbol> covering(long address) {
        if (byAddress == null) {
            byAddress = new TreeMap<>();
            for (FunctionSymbol symbol : all) {
                byAddress.merge(
                        symbol.address(), symbol, (a, b) -> FunctionSymbol.PLAINEST_FIRST.compare(a, b) <= 0 ? a : b);
            }
        }
        return Optional.ofNullable(byAddress.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(symbol -> symbol.covers(address));
    }
}
