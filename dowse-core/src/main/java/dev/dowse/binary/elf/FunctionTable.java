package dev.dowse.binary.elf;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A file's functions, by address. It stays valid after the file is closed. */
public final class FunctionTable {
    private final List<FunctionSymbol> all;
    private @Nullable NavigableMap<Long, List<FunctionSymbol>> byAddress;

    FunctionTable(List<FunctionSymbol> all) {
        this.all = all;
    }

    /** A function that is in both symbol tables comes twice. */
    public List<FunctionSymbol> all() {
        return all;
    }

    private NavigableMap<Long, List<FunctionSymbol>> byAddress() {
        if (byAddress == null) {
            byAddress = new TreeMap<>();
            for (FunctionSymbol symbol : all) {
                byAddress
                        .computeIfAbsent(symbol.address(), key -> new ArrayList<>(1))
                        .add(symbol);
            }
        }
        return byAddress;
    }

    /** All the names of a function. */
    public List<FunctionSymbol> startingAt(long address) {
        return byAddress().getOrDefault(address, List.of());
    }

    /** The start of the first function after an address. */
    public Optional<Long> next(long address) {
        return Optional.ofNullable(byAddress().higherKey(address));
    }

    /** Where the last function starts that does not start after an address, whatever its size. */
    public Optional<Long> previous(long address) {
        return Optional.ofNullable(byAddress().floorKey(address));
    }

    /** The function whose extent holds an address, under its plainest name; never merely the nearest one. */
    public Optional<FunctionSymbol> covering(long address) {
        return Optional.ofNullable(byAddress().floorEntry(address)).stream()
                .flatMap(entry -> entry.getValue().stream())
                .filter(symbol -> symbol.covers(address))
                .min(FunctionSymbol.PLAINEST_FIRST);
    }
}
