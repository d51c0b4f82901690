package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Libdw;
import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A file's DWARF sections. libdw reads all of them as it opens a file, and unpacks those that are compressed: a
 * megabyte can become a gigabyte.
 */
final class DwarfSections {
    private static final int ELFCOMPRESS_ZSTD = 2;

    private DwarfSections() {}

    static boolean isOne(Libelf.Section section) {
        return section.name().startsWith(".debug_")
                || section.name().startsWith(".zdebug_")
                || section.name().startsWith(".gnu.debuglto_");
    }

    static Stream<Libelf.Section> of(ElfFile file) {
        return file.sections().stream().filter(DwarfSections::isOne);
    }

    /** Takes the memory for the DWARF sections from the file's allowance, or says why they are not to be read. */
    static Optional<String> objection(ElfFile file) {
        ElfBytes bytes = file.bytes();
        return Optional.ofNullable(bytes.snapshot)
                .flatMap(snapshot -> snapshot.withoutDwarf)
                .or(() -> of(file).anyMatch(section -> isZstd(bytes, section))
                        ? Libdw.lack(Libdw.WITH_ZSTD).map(lack -> "it is compressed with zstd, which " + lack)
                        : Optional.empty())
                .or(() -> bytes.allowance.take((long) file.sections().stream()
                        .filter(section -> isOne(section) || section.name().equals(".gnu_debugaltlink"))
                        .mapToDouble(section ->
                                (double) bytes.toRead(section.offset(), section.size()) + unpackedSize(bytes, section))
                        .sum()));
    }

    private static boolean isZstd(ElfBytes file, Libelf.Section section) {
        ByteBuffer header = file.at(section.offset(), section.isCompressed() ? 16 : 0);
        return header.limit() > 0 && header.getInt(0) == ELFCOMPRESS_ZSTD;
    }

    /**
     * A section's unpacked size. ELF's compression header has it after two words; the older .zdebug sections after
     * "ZLIB", and big-endian.
     */
    private static long unpackedSize(ElfBytes file, Libelf.Section section) {
        if (!section.isCompressed() && !section.name().startsWith(".zdebug")) {
            return 0;
        }
        ByteBuffer header = file.at(section.offset(), 16);
        if (header.limit() == 0) {
            return 0;
        }
        long size = section.isCompressed()
                ? header.getLong(8)
                : header.order(ByteOrder.BIG_ENDIAN).getLong(4);
        return size < 0 ? Long.MAX_VALUE : size;
    }
}
