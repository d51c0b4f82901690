package dev.dowse.binary;

import dev.dowse.sys.DwarfFrames;
import dev.dowse.sys.DwarfLocation;
import dev.dowse.sys.Libdw;
import dev.dowse.sys.Libelf;
import dev.dowse.sys.Memory;
import dev.dowse.sys.UnwindRow;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** A program or library, with the symbols and DWARF that were stripped from it. It belongs to the thread that opened it. */
public final class ObjectFile implements AutoCloseable {
    private static final int MAX_MINI_DEBUG_INFO = 256 << 20;

    private final ElfFile elf;
    private final List<String> notices = new ArrayList<>();
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Map<String, Symbols.Variable> variables = new HashMap<>();
    private final Optional<Libdw> dwarf;
    private final FunctionTable functions;
    private final boolean hasAllSymbols;
    private final boolean isGo;
    private @Nullable List<DwarfFrames> frames;
    private @Nullable List<Symbols.Slot> slots;

    /** Takes over the file, also when this fails. */
    public static ObjectFile open(ElfFile elf, DebugSearch search) {
        try {
            return new ObjectFile(elf, search);
        } catch (RuntimeException e) {
            elf.close();
            throw e;
        }
    }

    /** For one that is in no file. */
    public static ObjectFile of(byte[] image, String name) {
        return open(ElfFile.of(image, name), new DebugSearch(List.of(), List.of(), false));
    }

    private ObjectFile(ElfFile elf, DebugSearch search) {
        this.elf = elf;
        closers.push(elf::close);
        isGo = elf.hasSection(".gopclntab") || elf.hasSection(".go.buildinfo");
        ElfFile debug = hasEntries(elf)
                ? elf
                : search.separateFile(elf, notices::add).map(this::kept).orElse(elf);
        List<Symbols> tables = new ArrayList<>(List.of(elf.symbols()));
        if (!elf.hasSection(".symtab")) {
            Optional<ElfFile> other = debug.hasSection(".symtab") ? Optional.of(debug) : miniDebugInfo();
            other.ifPresent(file -> tables.add(file.symbols()));
        }
        List<FunctionSymbol> all = new ArrayList<>();
        for (Symbols table : tables) {
            all.addAll(table.functions());
            variables.putAll(table.variables());
        }
        boolean isStripped = tables.size() == 1 && !elf.hasSection(".symtab");
        if (isStripped) {
            long text = GoFunctions.textStartIn(elf.section(".go.module"))
                    .orElse(elf.sectionNamed(".text")
                            .map(Libelf.Section::address)
                            .orElse(0L));
            all.addAll(GoFunctions.read(goTable(), text));
        }
        hasAllSymbols = !isStripped || isGo;
        functions = new FunctionTable(all);
        dwarf = hasDwarf(debug) ? openDwarf(debug, search) : Optional.empty();
    }

    private static boolean hasDwarf(ElfFile file) {
        return file.hasSection(".debug_frame") || hasEntries(file);
    }

    private static boolean hasEntries(ElfFile file) {
        return file.hasSection(".debug_info") || file.hasSection(".zdebug_info");
    }

    private ElfFile kept(ElfFile file) {
        closers.push(file::close);
        return file;
    }

    private Optional<Libdw> openDwarf(ElfFile file) {
        Optional<Libdw> opened = Libdw.open(file.handle());
        opened.ifPresentOrElse(
                handle -> closers.push(handle::close),
                () -> notices.add("the debug information in " + file.name() + " cannot be read"));
        return opened;
    }

    private Optional<Libdw> openDwarf(ElfFile debug, DebugSearch search) {
        if (!debug.hasSection(".gnu_debugaltlink")) {
            return openDwarf(debug);
        }
        Optional<Libdw> common =
                search.commonFile(debug, notices::add).map(this::kept).flatMap(this::openDwarf);
        if (common.isEmpty()) {
            // libdw would otherwise take whatever file has that name.
            notices.add("not using the debug information in " + debug.name() + ": the rest of it, in "
                    + Memory.stringIn(debug.section(".gnu_debugaltlink"), 0) + ", was not found; try --debug-dir");
            return Optional.empty();
        }
        Optional<Libdw> own = openDwarf(debug);
        own.ifPresent(handle -> handle.useCommon(common.get()));
        return own;
    }

    private Optional<ElfFile> miniDebugInfo() {
        ByteBuffer section = elf.section(".gnu_debugdata");
        if (section.limit() == 0) {
            return Optional.empty();
        }
        byte[] packed = new byte[section.limit()];
        section.get(0, packed);
        try (InputStream in = new XZInputStream(new ByteArrayInputStream(packed), MAX_MINI_DEBUG_INFO >> 10)) {
            return Optional.of(kept(ElfFile.of(in.readNBytes(MAX_MINI_DEBUG_INFO), elf.name())));
        } catch (IOException | BinaryException e) {
            notices.add("the MiniDebugInfo in " + elf.name() + " cannot be read: " + e.getMessage());
            return Optional.empty();
        }
    }

    private ByteBuffer goTable() {
        return elf.section(elf.hasSection(".gopclntab") ? ".gopclntab" : ".data.rel.ro.gopclntab");
    }

    public ElfFile elf() {
        return elf;
    }

    public String name() {
        return elf.name();
    }

    /** What the user should know of the debug files that were found. */
    public List<String> notices() {
        return notices;
    }

    public Optional<Libdw> dwarf() {
        return dwarf;
    }

    public FunctionTable functions() {
        return functions;
    }

    public boolean hasAllSymbols() {
        return hasAllSymbols;
    }

    public boolean isGo() {
        return isGo;
    }

    public Optional<Symbols.Variable> variable(String name) {
        return Optional.ofNullable(variables.get(name));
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

    /** By its symbol, or else by the unwind table. */
    public Optional<Extent> extentAt(long address) {
        return functions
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
        if (frames == null) {
            frames = new ArrayList<>(List.of(DwarfFrames.ofProgram(elf.handle())));
            dwarf.map(DwarfFrames::ofDebugFile).ifPresent(frames::add);
            frames.forEach(table -> closers.push(table::close));
        }
        return frames.stream()
                .flatMap(table -> table.row(address, withRegisters).stream())
                .findFirst();
    }

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
