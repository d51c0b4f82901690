package dev.dowse.binary.elf;

import static dev.dowse.binary.elf.SymbolSection.STT_OBJECT;
import static dev.dowse.binary.elf.SymbolSection.SYMBOL_SIZE;
import static java.util.stream.Collectors.toSet;

import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the symbol tables of a file say, for as long as that is open. */
public final class Symbols {
    private static final int SHT_SYMTAB = 2;
    private static final int SHT_DYNSYM = 11;
    private static final int RELOCATION_SIZE = 24;
    private static final int R_GLOB_DAT = 6;

    public record Variable(long address, long size) {}

    /** A variable's symbol, and where it starts. */
    public record Named(String name, long address) {}

    /** Where the loader puts the address of a symbol that the file itself defines. */
    record Slot(long address, long symbol, boolean isVariable) {}

    final List<SymbolSection> tables = new ArrayList<>();

    private @Nullable Set<String> imports;

    Symbols(ElfFile elf) {
        // The format allows one table of each type.
        Set<Integer> types = new HashSet<>(Set.of(SHT_SYMTAB, SHT_DYNSYM));
        for (Libelf.Section table : elf.sections()) {
            if (types.remove(table.type())) {
                tables.add(new SymbolSection(elf, table, table.type() == SHT_DYNSYM));
            }
        }
    }

    /** The addresses of those of some variables that the file defines. */
    public Map<String, Long> variables(Set<String> names) {
        Map<String, Long> found = new HashMap<>();
        tables.forEach(table -> table.findVariables(names, found));
        return found;
    }

    /** What the file takes from other files. */
    public Set<String> imports() {
        if (imports == null) {
            imports = tables.stream().flatMap(SymbolSection::imports).collect(toSet());
        }
        return imports;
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
