package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the symbol tables of a file say. It stays valid after the file is closed.
 *
 * @param functions the defined functions; one that is in both tables comes twice
 * @param imports the functions that it takes from other files
 */
public record Symbols(List<FunctionSymbol> functions, Map<String, Variable> variables, Set<String> imports) {
    private static final int SHT_SYMTAB = 2;
    private static final int SHT_DYNSYM = 11;
    private static final int STT_OBJECT = 1;
    private static final int STT_FUNC = 2;
    private static final int STT_GNU_IFUNC = 10;
    private static final int SYMBOL_SIZE = 24;
    private static final long HEAP_FOR_SYMBOL = 120;
    private static final int RELOCATION_SIZE = 24;
    private static final int R_GLOB_DAT = 6;

    public record Variable(long address, long size) {}

    /** Where the loader puts the address of a symbol that the file itself defines. */
    record Slot(long address, long symbol, boolean isVariable) {}

    static Symbols of(ElfFile elf) {
        Symbols found = new Symbols(new ArrayList<>(), new HashMap<>(), new HashSet<>());
        // The format allows one table of each type.
        Set<Integer> types = new HashSet<>(Set.of(SHT_SYMTAB, SHT_DYNSYM));
        for (Libelf.Section table : elf.sections()) {
            if (types.remove(table.type())) {
                found.add(elf, table);
            }
        }
        return found;
    }

    private void add(ElfFile elf, Libelf.Section table) {
        ByteBuffer symbols = elf.section(table.index());
        ByteBuffer strings = elf.section(table.link());
        elf.bytes().require(HEAP_FOR_SYMBOL * (symbols.limit() / SYMBOL_SIZE) + strings.limit());
        StringTable names = new StringTable(strings, symbols);
        boolean isDynamic = table.type() == SHT_DYNSYM;
        ByteBuffer versions = isDynamic ? elf.section(".gnu.version") : ByteBuffer.allocate(0);
        Map<Integer, String> versionNames = isDynamic ? versionNames(elf, names) : Map.of();
        for (int i = 0; i < symbols.limit() / SYMBOL_SIZE && !names.isSpent(); i++) {
            int at = i * SYMBOL_SIZE;
            int type = symbols.get(at + 4) & 15;
            if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT) {
                continue;
            }
            String name = names.at(symbols.getInt(at));
            String version = 2 * i + 2 <= versions.limit()
                    ? versionNames.getOrDefault(versions.getShort(2 * i) & 0x7fff, "")
                    : "";
            if (name.indexOf('@') > 0) {
                version = name.substring(name.lastIndexOf('@') + 1);
                name = name.substring(0, name.indexOf('@'));
            }
            long address = symbols.getLong(at + 8);
            long size = symbols.getLong(at + 16);
            if (symbols.getShort(at + 6) == 0) {
                imports.add(name);
            } else if (type == STT_OBJECT) {
                variables.put(name, new Variable(address, size));
            } else {
                functions.add(new FunctionSymbol(name, address, size, type == STT_GNU_IFUNC, version));
            }
        }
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

    static List<Slot> slots(ElfFile elf) {
        ByteBuffer symbols = elf.section(".dynsym");
        ByteBuffer table = elf.section(".rela.dyn");
        List<Slot> found = new ArrayList<>();
        for (int at = 0; at <= table.limit() - RELOCATION_SIZE; at += RELOCATION_SIZE) {
            long symbol = Integer.toUnsignedLong(table.getInt(at + 12)) * SYMBOL_SIZE;
            if (table.getInt(at + 8) == R_GLOB_DAT
                    && symbol <= symbols.limit() - SYMBOL_SIZE
                    && symbols.getShort((int) symbol + 6) != 0) {
                found.add(new Slot(
                        table.getLong(at),
                        symbols.getLong((int) symbol + 8),
                        (symbols.get((int) symbol + 4) & 15) == STT_OBJECT));
            }
        }
        return found;
    }
}
