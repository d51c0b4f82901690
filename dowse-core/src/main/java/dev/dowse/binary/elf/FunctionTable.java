package dev.dowse.binary.elf;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A file's functions, by address. Their names are read as they are needed, so the file has to be open until then. */
public final class FunctionTable {
    /** Some of the functions, by their numbers from 0. */
    interface Source {
        int count();

        long addressOf(int function);

        FunctionSymbol read(int function);

        /** At least the functions whose names hold a word. */
        default IntStream mayHold(String word) {
            return IntStream.range(0, count());
        }
    }

    /** Functions that have been read already. */
    record Listed(List<FunctionSymbol> functions) implements Source {
        @Override
        public int count() {
            return functions.size();
        }

        @Override
        public long addressOf(int function) {
            return functions.get(function).address();
        }

        @Override
        public FunctionSymbol read(int function) {
            return functions.get(function);
        }
    }

    /** A search for an address in {@code starts} always ends at the same copy of it, and there its list of names begins. */
    private static final class Index {
        final long[] starts;
        final int[] firstNames;
        final int[] nextNames;

        Index(long[] addresses) {
            starts = addresses.clone();
            Arrays.sort(starts);
            firstNames = new int[starts.length];
            nextNames = new int[starts.length];
            Arrays.fill(firstNames, -1);
            for (int i = addresses.length - 1; i >= 0; i--) {
                int place = Arrays.binarySearch(starts, addresses[i]);
                nextNames[i] = firstNames[place];
                firstNames[place] = i;
            }
        }
    }

    private final List<? extends Source> sources;

    /** The functions of all sources in a row: their addresses, and those that have been read. */
    private final long[] addresses;

    private final @Nullable FunctionSymbol[] symbols;

    private @Nullable List<FunctionSymbol> all;
    private @Nullable Index index;

    FunctionTable(List<? extends Source> sources) {
        this.sources = sources;
        addresses = new long[sources.stream().mapToInt(Source::count).sum()];
        symbols = new FunctionSymbol[addresses.length];
        int at = 0;
        for (Source source : sources) {
            for (int i = 0, count = source.count(); i < count; i++) {
                addresses[at++] = source.addressOf(i);
            }
        }
    }

    /** Reads all functions, after which the file may be closed. One that is in both symbol tables comes twice. */
    public List<FunctionSymbol> all() {
        if (all == null) {
            all = IntStream.range(0, symbols.length).mapToObj(this::symbol).toList();
        }
        return all;
    }

    /** The functions whose names hold a word, in the order of {@link #all}. It reads few of the others. */
    public List<FunctionSymbol> holding(String word) {
        List<FunctionSymbol> found = new ArrayList<>();
        int first = 0;
        for (Source source : sources) {
            for (int function : source.mayHold(word).toArray()) {
                if (symbol(first + function).name().contains(word)) {
                    found.add(symbol(first + function));
                }
            }
            first += source.count();
        }
        return found;
    }

    private FunctionSymbol symbol(int number) {
        FunctionSymbol symbol = symbols[number];
        if (symbol == null) {
            int source = 0;
            int within = number;
            while (within >= sources.get(source).count()) {
                within -= sources.get(source++).count();
            }
            symbol = symbols[number] = sources.get(source).read(within);
        }
        return symbol;
    }

    private Index index() {
        if (index == null) {
            index = new Index(addresses);
        }
        return index;
    }

    /** All the names of a function. */
    public List<FunctionSymbol> startingAt(long address) {
        Index known = index();
        int place = Arrays.binarySearch(known.starts, address);
        List<FunctionSymbol> found = new ArrayList<>(2);
        for (int i = place < 0 ? -1 : known.firstNames[place]; i >= 0; i = known.nextNames[i]) {
            found.add(symbol(i));
        }
        return found;
    }

    /** The start of the first function after an address. */
    public Optional<Long> next(long address) {
        int place = Arrays.binarySearch(index().starts, address + 1);
        return startAt(place < 0 ? -place - 1 : place).filter(start -> start > address);
    }

    /** Where the last function starts that does not start after an address, whatever its size. */
    public Optional<Long> previous(long address) {
        int place = Arrays.binarySearch(index().starts, address);
        return startAt(place < 0 ? -place - 2 : place);
    }

    private Optional<Long> startAt(int place) {
        return place >= 0 && place < addresses.length ? Optional.of(index().starts[place]) : Optional.empty();
    }

    /** The function whose extent holds an address, under its plainest name; never merely the nearest one. */
    public Optional<FunctionSymbol> covering(long address) {
        return previous(address).stream()
                .flatMap(start -> startingAt(start).stream())
                .filter(symbol -> symbol.covers(address))
                .min(FunctionSymbol.PLAINEST_FIRST);
    }
}
