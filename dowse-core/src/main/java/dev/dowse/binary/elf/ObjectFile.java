package dev.dowse.binary.elf;

import dev.dowse.linux.sys.DwarfFrames;
import dev.dowse.linux.sys.DwarfLocation;
import dev.dowse.linux.sys.Libdw;
import dev.dowse.linux.sys.UnwindRow;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program or library, with the symbols and DWARF that were stripped from it. It belongs to the thread that opened it.
 */
public final class ObjectFile implements AutoCloseable {
    private final ElfFile elf;
    private final DebugSearch search;
    private final boolean isGo;
    private boolean closed;
    private @Nullable DebugSources knowledge;
    private @Nullable DwarfFrames ownFrames;
    private @Nullable DwarfFrames debugFrames;
    private @Nullable List<Symbols.Slot> slots;

    /** Takes over the file, also when this fails. */
    public static ObjectFile open(ElfFile elf, DebugSearch search) {
        try {
            ObjectFile file = new ObjectFile(elf, search);
            file.knowledge = new DebugSources(elf, search);
            return file;
        } catch (RuntimeException e) {
            elf.close();
            throw e;
        }
    }

    /** Opens an ELF image that is in no file. */
    public static ObjectFile of(byte[] image, String name) {
        return open(ElfFile.of(image, name), new DebugSearch(List.of(), List.of(), false));
    }

    /**
     * Opens a file with only its own unwind table at hand. The rest is read when it is first needed, and can then be
     * found empty.
     */
    public static ObjectFile openLazily(ElfFile elf, DebugSearch search) {
        return new ObjectFile(elf, search);
    }

    private ObjectFile(ElfFile elf, DebugSearch search) {
        this.elf = elf;
        this.search = search;
        this.isGo = elf.isGo();
    }

    private DebugSources knowledge() {
        if (knowledge == null) {
            try {
                knowledge = new DebugSources(elf, search);
            } catch (BinaryException e) {
                knowledge = new DebugSources(elf, e);
            }
        }
        return knowledge;
    }

    public ElfFile elf() {
        return elf;
    }

    public String name() {
        return elf.name();
    }

    /** Roughly the memory that the file takes now, in bytes, with its debug files. */
    public long memory() {
        return elf.memory() + (knowledge == null ? 0 : knowledge.memory());
    }

    /** What the user should know of the debug files that were found. */
    public List<String> notices() {
        return knowledge().notices;
    }

    public Optional<Libdw> dwarf() {
        return knowledge().dwarf;
    }

    public FunctionTable functions() {
        return knowledge().functions;
    }

    public boolean hasAllSymbols() {
        return knowledge().hasAllSymbols;
    }

    public boolean isGo() {
        return isGo;
    }

    public Optional<Symbols.Variable> variable(String name) {
        return knowledge().variable(name);
    }

    /** The variable that covers an address. The symbols are read only for an address in the file's data. */
    public Optional<Symbols.Named> variableAt(long address) {
        boolean isData = elf.segments().stream()
                .anyMatch(segment -> Long.compareUnsigned(address - segment.address(), segment.memorySize()) < 0);
        return isData ? knowledge().variableAt(address) : Optional.empty();
    }

    /**
     * The slot by which the file's own code finds an exported variable. A program that uses a library's variable gets a
     * copy of it, and the library's own is then out of date.
     */
    public Optional<Long> slotOf(long variable) {
        return slots().filter(slot -> slot.isVariable() && slot.symbol() == variable)
                .map(Symbols.Slot::address)
                .findFirst();
    }

    /** The file's own symbol whose address the loader puts in a slot. */
    public Optional<Long> symbolInSlot(long address) {
        return slots().filter(slot -> slot.address() == address)
                .map(Symbols.Slot::symbol)
                .findFirst();
    }

    private Stream<Symbols.Slot> slots() {
        if (slots == null) {
            slots = Symbols.slots(elf);
        }
        return slots.stream();
    }

    /** The extent of the function at an address, by its symbol or else by the unwind table. */
    public Optional<Extent> extentAt(long address) {
        return functions()
                .covering(address)
                .filter(symbol -> symbol.size() > 0)
                .map(symbol -> new Extent(symbol.address(), symbol.address() + symbol.size()))
                .or(() -> elf.unwindExtent(address));
    }

    /** How to compute the stack pointer as it was before the call; empty if no table says. */
    public List<DwarfLocation.Operation> frameAddress(long address) {
        return unwindRow(address, false).map(UnwindRow::frameAddress).orElse(List.of());
    }

    public Optional<UnwindRow> unwindRow(long address, boolean withRegisters) {
        if (ownFrames == null) {
            ownFrames = elf.unwindTable();
        }
        return ownFrames
                .row(address, withRegisters)
                .or(() -> dwarf().flatMap(debug -> {
                    if (debugFrames == null) {
                        debugFrames = DwarfFrames.ofDebugFile(debug);
                    }
                    return debugFrames.row(address, withRegisters);
                }));
    }

    @Override
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        Optional.ofNullable(debugFrames).ifPresent(DwarfFrames::close);
        Optional.ofNullable(ownFrames).ifPresent(DwarfFrames::close);
        Optional.ofNullable(knowledge).ifPresent(DebugSources::close);

        elf.close();
    }
}
