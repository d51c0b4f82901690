package dev.dowse.linux.sys;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** One 64-bit ELF file in libelf. It belongs to the thread that opened it, and its buffers end with it. */
public final class Libelf implements AutoCloseable {
    private static final NativeLibrary LIBELF = NativeLibrary.withElfutils("libelf.so.1", "libelf1");

    /** Reading, not mapping: a mapped file that someone truncates would kill the JVM. */
    private static final int ELF_C_READ = 1;

    private static final int ELF_C_FDDONE = 6;
    private static final int EV_CURRENT = 1;
    private static final int ELF_T_BYTE = 0;
    private static final int SHF_EXECINSTR = 4;
    private static final int SHF_COMPRESSED = 0x800;

    /** How much of a section's name is read. Any number of sections can share a long name. */
    private static final int LONGEST_NAME = 64;

    private final Arena lifetime = Arena.ofConfined();
    private final long elf;

    public record Segment(
            int type, int flags, long offset, long address, long fileSize, long memorySize, long alignment) {}

    public record Section(
            int index, String name, int type, long flags, int link, long address, long offset, long size) {
        public boolean isCompressed() {
            return (flags & SHF_COMPRESSED) != 0;
        }

        public boolean isCode() {
            return (flags & SHF_EXECINSTR) != 0;
        }
    }

    /** The descriptor must stay open for as long as this is. */
    public Libelf(Descriptor file) {
        LIBELF.call("elf_version", EV_CURRENT);
        elf = LIBELF.call("elf_begin", file.number(), ELF_C_READ, null);
    }

    /** The image must stay for as long as this does, and is no good to another afterwards. */
    public Libelf(Image image) {
        LIBELF.call("elf_version", EV_CURRENT);
        elf = LIBELF.call("elf_memory", image.address, image.size);
    }

    /** Opens an ELF file that is held inside another. */
    public Libelf(byte[] image) {
        LIBELF.call("elf_version", EV_CURRENT);
        MemorySegment copy = lifetime.allocateFrom(ValueLayout.JAVA_BYTE, image);
        elf = LIBELF.call("elf_memory", copy.address(), image.length);
    }

    long handle() {
        return elf;
    }

    /** Stops reading the file, so that its descriptor may be closed. What has not been read by then is empty. */
    public void stopReading() {
        LIBELF.call("elf_cntl", elf, ELF_C_FDDONE);
    }

    public List<Segment> segments() {
        List<Segment> segments = new ArrayList<>();
        ByteBuffer entry = Memory.allocate(56);
        for (int i = 0; LIBELF.call("gelf_getphdr", elf, i, entry) != 0; i++) {
            segments.add(new Segment(
                    entry.getInt(0),
                    entry.getInt(4),
                    entry.getLong(8),
                    entry.getLong(16),
                    entry.getLong(32),
                    entry.getLong(40),
                    entry.getLong(48)));
        }
        return segments;
    }

    /** The sections in order of index, up to the first that is damaged. */
    public List<Section> sections() {
        return sections(elf);
    }

    private static List<Section> sections(long elf) {
        List<Section> sections = new ArrayList<>();
        ByteBuffer names = namesOfSections(elf);
        ByteBuffer entry = Memory.allocate(64);
        for (int i = 0; LIBELF.call("gelf_getshdr", LIBELF.call("elf_getscn", elf, i), entry) != 0; i++) {
            sections.add(new Section(
                    i,
                    Memory.stringIn(names, entry.getInt(0), LONGEST_NAME),
                    entry.getInt(4),
                    entry.getLong(8),
                    entry.getInt(40),
                    entry.getLong(16),
                    entry.getLong(24),
                    entry.getLong(32)));
        }
        return sections;
    }

    /** The table of the sections' names, which lasts as long as the file is open. It is empty if it is damaged. */
    private static ByteBuffer namesOfSections(long elf) {
        ByteBuffer index = Memory.allocate(Long.BYTES);
        LIBELF.call("elf_getshdrstrndx", elf, index);
        ByteBuffer entry = Memory.allocate(64);
        LIBELF.call("gelf_getshdr", LIBELF.call("elf_getscn", elf, index.getLong(0)), entry);
        // No linker compresses the names, and libelf would unpack them, however large.
        long start = (entry.getLong(8) & SHF_COMPRESSED) == 0 ? LIBELF.call("elf_strptr", elf, index.getLong(0), 0) : 0;
        return start == 0
                ? ByteBuffer.allocate(0)
                : Memory.view(start, Math.min(entry.getLong(32), Integer.MAX_VALUE - Long.BYTES), Arena.global());
    }

    /** The bytes of a range; empty if it is not inside the file. */
    public ByteBuffer bytes(long offset, long size) {
        long data = size <= 0 || size > Integer.MAX_VALUE
                ? 0
                : LIBELF.call("elf_getdata_rawchunk", elf, offset, size, ELF_T_BYTE);
        return view(data, lifetime);
    }

    /** A section as libdw has loaded it, and so uncompressed; empty if there is none of these names. */
    static ByteBuffer loadedSection(long elf, Set<String> names, Arena lifetime) {
        long data = sections(elf).stream()
                .filter(section -> names.contains(section.name()))
                .mapToLong(section -> LIBELF.call("elf_getdata", LIBELF.call("elf_getscn", elf, section.index()), null))
                .findFirst()
                .orElse(0);
        return view(data, lifetime);
    }

    private static ByteBuffer view(long data, Arena lifetime) {
        if (data == 0) {
            return Memory.allocate(0);
        }
        ByteBuffer fields = Memory.view(data, 24, lifetime);
        return Memory.view(
                fields.getLong(0),
                fields.getLong(0) == 0 ? 0 : Math.min(Integer.MAX_VALUE - 8, fields.getLong(16)),
                lifetime);
    }

    @Override
    public void close() {
        LIBELF.call("elf_end", elf);
        lifetime.close();
    }
}
