package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One of a file's symbol tables, read in place. A stack needs few of its names, so each is read when it is asked for. */
final class SymbolSection implements FunctionTable.Source {
    static final int SYMBOL_SIZE = 24;
    static final int STT_OBJECT = 1;

    private static final int SYMBOLS_AT_ONCE = 1024;
    private static final int STT_FUNC = 2;
    private static final int STT_GNU_IFUNC = 10;
    private static final long HEAP_FOR_SYMBOL = 120;

    /** A shorter word is in too many names for a search to pay. */
    private static final int LEAST_WORD = 3;

    private final ByteBuffer symbols;
    private final StringTable names;
    private final ByteBuffer versions;
    private final Map<Integer, String> versionNames;

    /** The indices of the functions that the file defines. */
    private final int[] functions;

    SymbolSection(ElfFile elf, Libelf.Section table, boolean isDynamic) {
        symbols = elf.section(table.index());
        ByteBuffer strings = elf.section(table.link());
        elf.bytes().require(HEAP_FOR_SYMBOL * size() + strings.limit());
        names = new StringTable(strings, symbols);
        versions = isDynamic ? elf.section(".gnu.version") : ByteBuffer.allocate(0);
        versionNames = isDynamic ? versionNames(elf, names) : Map.of();
        int[] found = new int[size()];
        int count = 0;
        for (int i = 0; i < found.length; i++) {
            if (isFunction(i) && isDefined(i)) {
                found[count++] = i;
            }
        }
        functions = Arrays.copyOf(found, count);
    }

    private static Map<Integer, String> versionNames(ElfFile elf, StringTable names) {
        ByteBuffer definitions = elf.section(".gnu.version_d");
        Map<Integer, String> found = new HashMap<>();
        for (long at = 0; at <= definitions.limit() - 20; ) {
            long name = at + Integer.toUnsignedLong(definitions.getInt((int) at + 12));
            int index = definitions.getShort((int) at + 4);
            // The first definition is the file's own name.
            if (index > 1 && name <= definitions.limit() - 4) {
                found.put(index, names.at(definitions.getInt((int) name)));
            }
            long step = Integer.toUnsignedLong(definitions.getInt((int) at + 16));
            at = step == 0 ? Long.MAX_VALUE : at + step;
        }
        return found;
    }

    @Override
    public int count() {
        return functions.length;
    }

    @Override
    public long addressOf(int function) {
        return address(functions[function]);
    }

    @Override
    public FunctionSymbol read(int function) {
        int i = functions[function];
        String name = wholeName(i);
        String version = name.indexOf('@') > 0
                ? name.substring(name.lastIndexOf('@') + 1)
                : 2 * i + 2 <= versions.limit() ? versionNames.getOrDefault(versions.getShort(2 * i) & 0x7fff, "") : "";
        return new FunctionSymbol(withoutVersion(name), address(i), length(i), type(i) == STT_GNU_IFUNC, version);
    }

    @Override
    public IntStream mayHold(String word) {
        if (word.length() < LEAST_WORD) {
            return IntStream.range(0, count());
        }
        BitSet starts = names.startsOfThoseHolding(word);
        IntStream.Builder found = IntStream.builder();
        for (int i = 0; i < functions.length && !starts.isEmpty(); i++) {
            if (starts.get(Math.max(symbols.getInt(functions[i] * SYMBOL_SIZE), 0))) {
                found.add(i);
            }
        }
        return found.build();
    }

    boolean mayHave(String name) {
        return !names.startsOfThoseHolding(name).isEmpty();
    }

    /** Adds the variables that the file defines to a map. */
    void addVariables(Map<String, Symbols.Variable> variables) {
        IntStream.range(0, size())
                .filter(i -> type(i) == STT_OBJECT && isDefined(i))
                .forEach(i -> variables.put(withoutVersion(wholeName(i)), new Symbols.Variable(address(i), length(i))));
    }

    /** The variable that covers an address. */
    Optional<Symbols.Named> variableAt(long address) {
        for (int i = 0; i < size(); i++) {
            if (Long.compareUnsigned(address - address(i), length(i)) < 0 && type(i) == STT_OBJECT && isDefined(i)) {
                return Optional.of(new Symbols.Named(withoutVersion(wholeName(i)), address(i)));
            }
        }
        return Optional.empty();
    }

    /** Adds the addresses of those of some variables that the file defines to a map. It reads few other names. */
    void findVariables(Set<String> wanted, Map<String, Long> found) {
        BitSet starts = new BitSet();
        wanted.forEach(name -> starts.or(names.startsOfThoseHolding(name)));
        // A starting JVM's stacks wait for this loop, which is still interpreted, and then a buffer is slow to index.
        IntBuffer all = symbols.asIntBuffer();
        int stride = SYMBOL_SIZE / Integer.BYTES;
        int[] batch = new int[SYMBOLS_AT_ONCE * stride];
        // It runs backwards, so that the first of several with one name is the one that stays.
        for (int end = starts.isEmpty() ? 0 : size(); end > 0; end -= SYMBOLS_AT_ONCE) {
            int count = Math.min(SYMBOLS_AT_ONCE, end);
            int first = end - count;
            all.get(first * stride, batch, 0, count * stride);
            for (int i = count; i-- > 0; ) {
                int name = batch[i * stride];
                if (name > 0 && starts.get(name) && isDefined(first + i) && wanted.contains(wholeName(first + i))) {
                    found.put(wholeName(first + i), address(first + i));
                }
            }
        }
    }

    /** The functions and variables that the file takes from others. */
    Stream<String> imports() {
        return IntStream.range(0, size())
                .filter(i -> !isDefined(i) && (isFunction(i) || type(i) == STT_OBJECT))
                .mapToObj(i -> withoutVersion(wholeName(i)));
    }

    private static String withoutVersion(String name) {
        return name.indexOf('@') > 0 ? name.substring(0, name.indexOf('@')) : name;
    }

    private int size() {
        return symbols.limit() / SYMBOL_SIZE;
    }

    private String wholeName(int i) {
        return names.at(symbols.getInt(i * SYMBOL_SIZE));
    }

    private int type(int i) {
        return symbols.get(i * SYMBOL_SIZE + 4) & 15;
    }

    private boolean isFunction(int i) {
        int type = type(i);
        return type == STT_FUNC || type == STT_GNU_IFUNC;
    }

    private boolean isDefined(int i) {
        return symbols.getShort(i * SYMBOL_SIZE + 6) != 0;
    }

    private long address(int i) {
        return symbols.getLong(i * SYMBOL_SIZE + 8);
    }

    private long length(int i) {
        return symbols.getLong(i * SYMBOL_SIZE + 16);
    }
}
