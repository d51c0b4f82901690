package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Libdw;
import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.Memory;
import dev.dowse.wording.Setting;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.XZInputStream;

/** A file's symbols and DWARF, from wherever they are kept. */
final class DebugSources implements AutoCloseable {
    private static final int MAX_MINI_DEBUG_INFO = (int) Math.min(256 << 20, MemoryBudget.TOTAL / 4);

    final List<String> notices = new ArrayList<>();
    final Optional<Libdw> dwarf;
    final FunctionTable functions;
    final boolean hasAllSymbols;

    private final ElfFile elf;
    private final List<ElfFile> others = new ArrayList<>();
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final List<Symbols> symbols = new ArrayList<>();
    private @Nullable Map<String, Symbols.Variable> variables;

    /** The empty sources of a file that could not be read. */
    DebugSources(ElfFile elf, BinaryException failure) {
        this.elf = elf;
        notices.add(String.valueOf(failure.getMessage()));
        dwarf = Optional.empty();
        functions = new FunctionTable(List.of());
        hasAllSymbols = false;
    }

    DebugSources(ElfFile elf, DebugSearch search) {
        this.elf = elf;
        symbols.add(elf.symbols());
        ElfFile debug = hasEntries(elf)
                ? elf
                : search.separateFile(elf, notices::add).map(this::kept).orElse(elf);
        if (!elf.hasSection(".symtab")) {
            try {
                Optional<ElfFile> other = debug.hasSection(".symtab") ? Optional.of(debug) : miniDebugInfo();
                other.ifPresent(file -> symbols.add(file.symbols()));
            } catch (BinaryException e) {
                notices.add(String.valueOf(e.getMessage()));
            }
        }
        List<FunctionTable.Source> all = new ArrayList<>();
        symbols.forEach(ofFile -> all.addAll(ofFile.tables));
        boolean isStripped = symbols.size() == 1 && !elf.hasSection(".symtab");
        if (isStripped) {
            long text = GoFunctions.textStartIn(elf.section(".go.module"))
                    .orElse(elf.sectionNamed(".text")
                            .map(Libelf.Section::address)
                            .orElse(0L));
            all.add(new FunctionTable.Listed(GoFunctions.read(goTable(), text)));
        }
        hasAllSymbols = !isStripped || elf.isGo();
        functions = new FunctionTable(all);
        dwarf = hasDwarf(debug) ? openDwarf(debug, search) : Optional.empty();
        others.forEach(file -> file.bytes().letGo());
    }

    Optional<Symbols.Variable> variable(String name) {
        if (variables == null) {
            if (symbols.stream().flatMap(ofFile -> ofFile.tables.stream()).noneMatch(table -> table.mayHave(name))) {
                return Optional.empty();
            }
            Map<String, Symbols.Variable> found = new HashMap<>();
            symbols.forEach(ofFile -> ofFile.tables.forEach(table -> table.addVariables(found)));
            variables = found;
        }
        return Optional.ofNullable(variables.get(name));
    }

    Optional<Symbols.Named> variableAt(long address) {
        return symbols.stream()
                .flatMap(ofFile -> ofFile.tables.stream())
                .flatMap(table -> table.variableAt(address).stream())
                .findFirst();
    }

    long memory() {
        return others.stream().mapToLong(ElfFile::memory).sum();
    }

    private static boolean hasDwarf(ElfFile file) {
        return file.hasSection(".debug_frame") || hasEntries(file);
    }

    private static boolean hasEntries(ElfFile file) {
        return file.hasSection(".debug_info") || file.hasSection(".zdebug_info");
    }

    private ElfFile kept(ElfFile file) {
        others.add(file);
        closers.push(file::close);
        return file;
    }

    private Optional<Libdw> openDwarf(ElfFile file) {
        if (isRefused(file, DwarfSections.objection(file))) {
            return Optional.empty();
        }
        Optional<Libdw> opened = Libdw.open(file.bytes().elf);
        opened.ifPresentOrElse(
                handle -> closers.push(handle::close),
                () -> notices.add("the debug information in " + file.name() + " cannot be read"));
        return opened.filter(handle -> !isRefused(file, SplitDwarf.objection(file, handle)))
                .map(handle ->
                        file.bytes().snapshot == null || handle.splitParts().isEmpty()
                                ? handle
                                : original(file).flatMap(this::openDwarf).orElse(handle));
    }

    /** libdw looks for .dwo files beside a file only if it has that file by a descriptor. */
    private Optional<ElfFile> original(ElfFile copy) {
        try {
            return Optional.of(kept(ElfFile.openDebugFile(Path.of(copy.realPath()), copy.name())))
                    .filter(file -> file.id().equals(copy.id()));
        } catch (BinaryException e) {
            return Optional.empty();
        }
    }

    private boolean isRefused(ElfFile file, Optional<String> objection) {
        objection.ifPresent(why -> notices.add("not using the debug information in " + file.name() + ": " + why));
        return objection.isPresent();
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
                    + Memory.stringIn(debug.label(".gnu_debugaltlink"), 0) + ", was not found; try "
                    + Setting.DEBUG_FOLDER);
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

    @Override
    public void close() {
        while (!closers.isEmpty()) {
            closers.pop().run();
        }
    }
}
