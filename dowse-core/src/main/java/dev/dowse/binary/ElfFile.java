package dev.dowse.binary;

import dev.dowse.sys.Descriptor;
import dev.dowse.sys.Errno;
import dev.dowse.sys.Libc;
import dev.dowse.sys.Libelf;
import dev.dowse.sys.Memory;
import dev.dowse.sys.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** An open x86-64 program or library. It belongs to the thread that opened it. */
public final class ElfFile implements AutoCloseable {
    private static final int ET_EXEC = 2;
    private static final int ET_DYN = 3;
    private static final int PT_LOAD = 1;
    private static final int PT_DYNAMIC = 2;
    private static final int PT_INTERP = 3;
    private static final int PT_GNU_EH_FRAME = 0x6474e550;
    private static final int PF_X = 1;
    private static final int SHT_SYMTAB = 2;
    private static final int SHT_DYNSYM = 11;
    private static final int STT_FUNC = 2;
    private static final int STT_GNU_IFUNC = 10;
    private static final int SYMBOL_SIZE = 24;
    private static final int DT_NEEDED = 1;
    private static final int DT_STRTAB = 5;
    private static final int DT_STRSZ = 10;
    private static final int DT_RPATH = 15;
    private static final int DT_RUNPATH = 29;
    /** Version 1, then the encodings that every linker uses: a 4-byte count and pairs of 4-byte offsets. */
    private static final int EH_FRAME_HEADER = 0x3b031b01;

    private final Descriptor file;
    private final Libelf elf;
    private final long entry;
    private final List<Libelf.Segment> segments;
    private @Nullable FunctionTable functions;

    /** What the dynamic loader is told to load, and where to look. */
    public record Dependencies(
            Optional<String> interpreter, List<String> needed, List<String> rpath, List<String> runpath) {}

    /** {@code name} is what to call the file in messages. */
    public static ElfFile open(Path path, String name) {
        if (!Files.isRegularFile(path)) {
            throw new BinaryException(
                    Files.exists(path)
                            ? name + " is not a regular file; name a program or a library"
                            : "there is no file " + name + "; check the path");
        }
        Descriptor file;
        try {
            file = Libc.openForReading(path);
        } catch (SystemException e) {
            throw new BinaryException("cannot read " + name + ": " + Errno.describe(e.errno()) + "; try as root");
        }
        Libelf elf = new Libelf(file);
        try {
            return new ElfFile(file, elf, name);
        } catch (BinaryException e) {
            elf.close();
            file.close();
            throw e;
        }
    }

    private ElfFile(Descriptor file, Libelf elf, String name) {
        Libelf.Header header = elf.header()
                .orElseThrow(() -> new BinaryException(
                        name + " is not an ELF file; name a program or a library (for a script, its interpreter)"));
        if (!header.is64Bit() || header.machine() != X86.ELF_MACHINE) {
            throw new BinaryException(name + " is not an x86-64 file, and only those can be probed");
        }
        if (header.type() != ET_EXEC && header.type() != ET_DYN) {
            throw new BinaryException(name + " cannot be run or loaded; name the program that it is linked into");
        }
        this.file = file;
        this.elf = elf;
        this.entry = header.entry();
        this.segments = elf.segments();
    }

    public FileId id() {
        try {
            return FileId.of(file.path());
        } catch (IOException e) {
            throw new SystemException("cannot read " + file.path() + "; is /proc mounted?", e);
        }
    }

    public long entry() {
        return entry;
    }

    /** Where an address of code is in the file; empty for any other address. */
    public OptionalLong codeOffset(long address) {
        return offsetOf(address, PF_X);
    }

    /** The address of an offset in the file; empty if no code is there. */
    public OptionalLong codeAddress(long offset) {
        for (Libelf.Segment segment : segments) {
            if (isLoaded(segment, PF_X) && Long.compareUnsigned(offset - segment.offset(), segment.fileSize()) < 0) {
                return OptionalLong.of(offset - segment.offset() + segment.address());
            }
        }
        return OptionalLong.empty();
    }

    private OptionalLong offsetOf(long address, int flags) {
        for (Libelf.Segment segment : segments) {
            if (isLoaded(segment, flags) && Long.compareUnsigned(address - segment.address(), segment.fileSize()) < 0) {
                return OptionalLong.of(address - segment.address() + segment.offset());
            }
        }
        return OptionalLong.empty();
    }

    private static boolean isLoaded(Libelf.Segment segment, int flags) {
        return segment.type() == PT_LOAD && (segment.flags() & flags) == flags;
    }

    public FunctionTable functions() {
        if (functions == null) {
            List<FunctionSymbol> found = new ArrayList<>();
            forEachFunction((name, symbol) -> {
                if (symbol != null) {
                    found.add(symbol);
                }
            });
            functions = new FunctionTable(found);
        }
        return functions;
    }

    /** The functions that it takes from other files. */
    public Set<String> imports() {
        Set<String> names = new HashSet<>();
        forEachFunction((name, symbol) -> {
            if (symbol == null) {
                names.add(name);
            }
        });
        return names;
    }

    private void forEachFunction(BiConsumer<String, @Nullable FunctionSymbol> action) {
        List<Libelf.Section> sections = elf.sections();
        for (Libelf.Section table : sections) {
            boolean isTable = table.type() == SHT_SYMTAB || table.type() == SHT_DYNSYM;
            if (!isTable || table.link() < 0 || table.link() >= sections.size()) {
                continue;
            }
            Libelf.Section strings = sections.get(table.link());
            ByteBuffer names = elf.bytes(strings.offset(), strings.size());
            ByteBuffer symbols = elf.bytes(table.offset(), table.size());
            for (int at = 0; at <= symbols.limit() - SYMBOL_SIZE; at += SYMBOL_SIZE) {
                int type = symbols.get(at + 4) & 15;
                if (type != STT_FUNC && type != STT_GNU_IFUNC) {
                    continue;
                }
                String versioned = Memory.stringIn(names, symbols.getInt(at));
                String name = versioned.indexOf('@') < 0 ? versioned : versioned.substring(0, versioned.indexOf('@'));
                boolean defined = symbols.getShort(at + 6) != 0;
                long address = symbols.getLong(at + 8);
                long size = symbols.getLong(at + 16);
                action.accept(name, defined ? new FunctionSymbol(name, address, size, type == STT_GNU_IFUNC) : null);
            }
        }
    }

    public boolean hasSection(String name) {
        return elf.sections().stream().anyMatch(section -> section.name().equals(name));
    }

    /** The last function to start at or before an address, by the unwind table's index, which survives stripping. */
    public OptionalLong unwindStart(long address) {
        Libelf.Segment index = segment(PT_GNU_EH_FRAME).orElse(null);
        if (index == null) {
            return OptionalLong.empty();
        }
        ByteBuffer table = elf.bytes(index.offset(), index.fileSize());
        OptionalLong found = OptionalLong.empty();
        if (table.limit() >= 12 && table.getInt(0) == EH_FRAME_HEADER) {
            long end = Math.min(table.limit() - 7, 12 + 8L * table.getInt(8));
            for (int at = 12; at < end && index.address() + table.getInt(at) <= address; at += 8) {
                found = OptionalLong.of(index.address() + table.getInt(at));
            }
        }
        return found;
    }

    /** Whether decoding from {@code start}, where an instruction is known to begin, arrives exactly at an address. */
    public boolean startsInstruction(long start, long address) {
        if (start == address) {
            return true;
        }
        OptionalLong offset = codeOffset(start);
        if (offset.isEmpty()) {
            return false;
        }
        ByteBuffer code = elf.bytes(offset.getAsLong(), address - start);
        byte[] bytes = new byte[code.limit()];
        code.get(0, bytes);
        return bytes.length == address - start && X86.isWholeInstructions(bytes);
    }

    public Dependencies dependencies() {
        Optional<String> interpreter =
                segment(PT_INTERP).map(s -> Memory.stringIn(elf.bytes(s.offset(), s.fileSize()), 0));
        ByteBuffer dynamic = segment(PT_DYNAMIC)
                .map(s -> elf.bytes(s.offset(), s.fileSize()))
                .orElseGet(() -> Memory.allocate(0));
        long table = tagged(dynamic, DT_STRTAB).findFirst().orElse(-1);
        ByteBuffer strings = elf.bytes(
                offsetOf(table, 0).orElse(0),
                tagged(dynamic, DT_STRSZ).findFirst().orElse(0));
        IntFunction<List<String>> texts = tag -> tagged(dynamic, tag)
                .mapToObj(at -> Memory.stringIn(strings, (int) at))
                .toList();
        return new Dependencies(interpreter, texts.apply(DT_NEEDED), texts.apply(DT_RPATH), texts.apply(DT_RUNPATH));
    }

    private static LongStream tagged(ByteBuffer dynamic, int tag) {
        return IntStream.range(0, dynamic.limit() / 16)
                .takeWhile(i -> dynamic.getLong(i * 16) != 0)
                .filter(i -> dynamic.getLong(i * 16) == tag)
                .mapToLong(i -> dynamic.getLong(i * 16 + 8));
    }

    private Optional<Libelf.Segment> segment(int type) {
        return segments.stream().filter(segment -> segment.type() == type).findFirst();
    }

    @Override
    public void close() {
        elf.close();
        file.close();
    }
}
