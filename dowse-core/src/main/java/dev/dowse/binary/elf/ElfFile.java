package dev.dowse.binary.elf;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.DwarfFrames;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An open program or library. It belongs to the thread that opened it. */
public final class ElfFile implements AutoCloseable {
    private static final int ET_EXEC = 2;
    private static final int ET_DYN = 3;
    private static final int PT_LOAD = 1;
    private static final int PT_DYNAMIC = 2;
    private static final int PT_INTERP = 3;
    private static final int PT_GNU_EH_FRAME = 0x6474e550;
    private static final int PF_X = 1;
    private static final int PF_W = 2;
    private static final int PT_NOTE = 4;
    private static final int PT_TLS = 7;
    private static final int SHT_NOBITS = 8;
    private static final int NT_GNU_BUILD_ID = 3;

    /** The most bytes that are read of a section or segment that holds only a name or an id. */
    private static final int LONGEST_LABEL = 1 << 16;

    private final ElfBytes bytes;
    private final List<Libelf.Segment> segments;
    private @Nullable List<Libelf.Section> sections;
    private @Nullable Symbols symbols;
    private @Nullable FunctionTable functions;
    private @Nullable UnwindIndex unwindIndex;

    /** {@code name} is what to call the file in messages. */
    public static ElfFile open(Path path, String name) {
        ElfFile file = openDebugFile(path, name);
        if (file.bytes.header.type() != ET_EXEC && file.bytes.header.type() != ET_DYN) {
            file.close();
            throw new BinaryException(name + " cannot be run or loaded; name the program that it is linked into");
        }
        if (file.sections().stream()
                .anyMatch(section -> section.name().equals(".text") && section.type() == SHT_NOBITS)) {
            file.close();
            throw new BinaryException(
                    name + " is a debug file, and has no code; name its program, and give its folder with "
                            + Setting.DEBUG_FOLDER);
        }
        return file;
    }

    static ElfFile of(byte[] image, String name) {
        return of(ElfBytes.of(image, name));
    }

    static ElfFile of(ElfBytes bytes) {
        return new ElfFile(bytes);
    }

    static ElfFile openDebugFile(Path path, String name) {
        Descriptor file;
        try {
            file = TargetFiles.open(path)
                    .orElseThrow(
                            () -> new BinaryException(name + " is not a regular file; name a program or a library"));
        } catch (SystemException e) {
            throw new BinaryException(
                    e.errno() == Errno.ENOENT || e.errno() == Errno.ENOTDIR
                            ? "there is no file " + name + "; check the path"
                            : "cannot read " + name + ": " + Errno.describe(e.errno()) + "; try as root");
        }
        return of(ElfBytes.of(file, TargetFiles.realPath(file.path()).toString(), name));
    }

    private ElfFile(ElfBytes bytes) {
        this.bytes = bytes;
        this.segments = bytes.elf.segments();
    }

    /** What to call the file in messages. */
    public String name() {
        return bytes.name;
    }

    ElfBytes bytes() {
        return bytes;
    }

    List<Libelf.Segment> segments() {
        return segments;
    }

    /** A way to open the very same file, unless this was opened from a snapshot. */
    public Path path() {
        return bytes.file().path();
    }

    String realPath() {
        return requireNonNull(bytes.origin).realPath();
    }

    FileStatus status() {
        return requireNonNull(bytes.origin).status();
    }

    public FileId id() {
        return requireNonNull(bytes.origin).id();
    }

    /** The memory that has been spent on this file so far, in bytes. */
    long memory() {
        return bytes.allowance.taken();
    }

    /** Whether the file ends before its table of sections does, which linkers put last. */
    public boolean isCutShort() {
        return !bytes.isInside(0, bytes.header.sectionTable().end());
    }

    public boolean hasFixedAddress() {
        return bytes.header.type() == ET_EXEC;
    }

    public long entry() {
        return bytes.header.entry();
    }

    /** Where an address is in the file; empty if it is not loaded from there. */
    public OptionalLong offset(long address) {
        return offsetOf(address, 0);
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

    /** What is loaded at an address, up to a size; less if its segment ends first. */
    public ByteBuffer loaded(long address, long size) {
        for (Libelf.Segment segment : segments) {
            long at = address - segment.address();
            if (isLoaded(segment, 0) && Long.compareUnsigned(at, segment.fileSize()) < 0) {
                ByteBuffer whole = contentsOf(segment);
                int start = (int) Math.min(at, whole.limit());
                return whole.slice(start, Math.clamp(size, 0, whole.limit() - start))
                        .order(whole.order());
            }
        }
        return ByteBuffer.allocate(0);
    }

    /** The bytes that are loaded at an address, if the file has them all. This does not read the rest of their segment. */
    public Optional<byte[]> copyOf(long address, int size) {
        OptionalLong offset = offset(address);
        if (offset.isEmpty() || !offset(address + size - 1).equals(OptionalLong.of(offset.getAsLong() + size - 1))) {
            return Optional.empty();
        }
        ByteBuffer found = bytes.at(offset.getAsLong(), size);
        byte[] copy = new byte[found.limit()];
        found.get(0, copy);
        return Optional.of(copy).filter(_ -> copy.length == size);
    }

    /** The most addresses from the start of one function with an unwind table to that of the next. */
    public Optional<Extent> largestUnwindGap() {
        return segment(PT_GNU_EH_FRAME).flatMap(index -> UnwindIndex.largestGap(contentsOf(index), index.address()));
    }

    /**
     * What is added to the file's addresses in a process, if it has this mapping of it. A page can be of two segments.
     */
    public LongStream biases(long start, long offset) {
        return segments.stream()
                .filter(segment -> isLoaded(segment, 0) && (segment.offset() & -Libc.PAGE_SIZE) == offset)
                .mapToLong(segment -> start - (segment.address() & -Libc.PAGE_SIZE));
    }

    public List<Extent> codeSegments() {
        return segments.stream()
                .filter(segment -> isLoaded(segment, PF_X))
                .map(segment -> new Extent(segment.address(), segment.address() + segment.fileSize()))
                .toList();
    }

    /**
     * Whether the page that holds a variable is also mapped, as part of an earlier segment, where it is writable only
     * until the file has been relocated. lld and mold lay files out in this way.
     */
    public boolean isMappedTwice(long address) {
        long page = offset(address).orElse(-1) & -Libc.PAGE_SIZE;
        return segments.stream()
                .anyMatch(segment -> isLoaded(segment, PF_W)
                        && segment.address() + segment.memorySize() <= address
                        && page >= 0
                        && page < segment.offset() + segment.fileSize());
    }

    /** The offset of the first of the file's code to run once it has been relocated. */
    public Optional<Long> initialiser() {
        return sectionNamed(".init").map(Libelf.Section::offset);
    }

    /** How far below the thread pointer a program's thread-local variables start; empty for a library. */
    public Optional<Long> threadLocalSize() {
        boolean isProgram = hasFixedAddress() || dynamic().isOfProgram();
        return segment(PT_TLS)
                .filter(tls -> isProgram)
                .map(tls ->
                        Math.ceilDiv(tls.memorySize(), Math.max(1, tls.alignment())) * Math.max(1, tls.alignment()));
    }

    public Symbols symbols() {
        if (symbols == null) {
            symbols = new Symbols(this);
        }
        return symbols;
    }

    /** The functions in the file's own symbol tables; {@link ObjectFile} has the rest. */
    public FunctionTable functions() {
        if (functions == null) {
            functions = new FunctionTable(symbols().tables);
        }
        return functions;
    }

    public List<Libelf.Section> sections() {
        if (sections == null) {
            sections = bytes.elf.sections();
        }
        return sections;
    }

    Optional<Libelf.Section> sectionNamed(String wanted) {
        return sections().stream()
                .filter(section -> section.name().equals(wanted) && section.type() != SHT_NOBITS)
                .findFirst();
    }

    public boolean isGo() {
        return hasSection(".gopclntab") || hasSection(".go.buildinfo");
    }

    /** What is added to the file's addresses in a process that has its code as if offset 0 were at address 0. */
    public long codeBias() {
        return codeSegments().stream()
                .map(Extent::start)
                .findFirst()
                .map(start -> codeOffset(start).orElse(start) - start)
                .orElse(0L);
    }

    public boolean hasSection(String wanted) {
        return sectionNamed(wanted).isPresent();
    }

    /** The contents of the section with a name; empty if there is none. */
    ByteBuffer section(String wanted) {
        return section(sectionNamed(wanted).map(Libelf.Section::index).orElse(-1));
    }

    /**
     * The contents of a section that holds a name or an id; empty if there is none, or it is far too large for that.
     */
    ByteBuffer label(String wanted) {
        return section(sectionNamed(wanted)
                .filter(section -> section.size() <= LONGEST_LABEL)
                .map(Libelf.Section::index)
                .orElse(-1));
    }

    ByteBuffer section(int index) {
        return index < 0 || index >= sections().size()
                ? ByteBuffer.allocate(0)
                : bytes.at(sections().get(index).offset(), sections().get(index).size());
    }

    /** The build id in hexadecimal; empty if the file has none. */
    String buildId() {
        Stream<ByteBuffer> holders = hasSection(".note.gnu.build-id")
                ? Stream.of(label(".note.gnu.build-id"))
                : segments.stream()
                        .filter(s -> s.type() == PT_NOTE && s.fileSize() <= LONGEST_LABEL)
                        .map(this::contentsOf);
        return holders.flatMap(holder -> Note.in(holder).stream())
                .filter(note -> note.owner().equals("GNU") && note.type() == NT_GNU_BUILD_ID)
                .map(note -> hex(note.data()))
                .findFirst()
                .orElse("");
    }

    static String hex(ByteBuffer data) {
        byte[] bytes = new byte[data.limit()];
        data.get(0, bytes);
        return HexFormat.of().formatHex(bytes);
    }

    int checksum() {
        try {
            return Checksum.of(path());
        } catch (IOException e) {
            throw new BinaryException("cannot read " + name() + ": " + e.getMessage());
        }
    }

    /** libdw reads the table and its index whole; without sections, all that follows the index. */
    DwarfFrames unwindTable() {
        double size = sections().stream()
                .filter(section -> section.name().startsWith(".eh_frame"))
                .mapToDouble(section -> bytes.toRead(section.offset(), section.size()))
                .sum();
        boolean readsOn = !hasSection(".eh_frame") && segment(PT_GNU_EH_FRAME).isPresent() && bytes.origin != null;
        bytes.require((long) (size + (readsOn ? bytes.toRead(0, status().size()) : 0)));
        return DwarfFrames.ofProgram(bytes.elf);
    }

    Optional<Extent> unwindExtent(long address) {
        if (unwindIndex == null) {
            unwindIndex = segment(PT_GNU_EH_FRAME)
                    .map(index -> new UnwindIndex(this, index.address(), index.fileSize()))
                    .orElseGet(() -> new UnwindIndex(this, 0, 0));
        }
        return unwindIndex.covering(address);
    }

    public Dependencies dependencies() {
        return dynamic().dependencies();
    }

    private DynamicSection dynamic() {
        return new DynamicSection(
                this,
                contentsOf(PT_DYNAMIC),
                segment(PT_INTERP).map(_ -> Memory.stringIn(contentsOf(PT_INTERP), 0, LONGEST_LABEL)));
    }

    private ByteBuffer contentsOf(int segmentType) {
        return segment(segmentType).map(this::contentsOf).orElseGet(() -> ByteBuffer.allocate(0));
    }

    private ByteBuffer contentsOf(Libelf.Segment segment) {
        return bytes.at(segment.offset(), segment.fileSize());
    }

    private Optional<Libelf.Segment> segment(int type) {
        return segments.stream().filter(segment -> segment.type() == type).findFirst();
    }

    @Override
    public void close() {
        bytes.close();
    }
}
