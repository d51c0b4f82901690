package dev.dowse.binary;

import dev.dowse.sys.Libelf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** libdw unpacks every compressed section as it opens a file, and a megabyte can unpack to a gigabyte. */
final class PackedSections {
    private static final long ALWAYS_ALLOWED = 64 << 20;

    /** The debug files of glibc, which are little else, grow up to 13 times. */
    private static final long MOST_GROWTH = 50;

    private PackedSections() {}

    static Optional<String> objection(ElfFile file) {
        double unpacked = file.sections().stream()
                .mapToDouble(section -> unpackedSize(file, section))
                .sum();
        return unpacked <= ALWAYS_ALLOWED
                        || unpacked <= MOST_GROWTH * (double) file.status().size()
                ? Optional.empty()
                : Optional.of(
                        "it would unpack to over " + MOST_GROWTH
                                + " times the size of the file; if that is right, run 'objcopy --decompress-debug-sections' on it");
    }

    /** The format's own header has it after two words; the older .zdebug sections after "ZLIB", and big-endian. */
    private static long unpackedSize(ElfFile file, Libelf.Section section) {
        if (!section.isCompressed() && !section.name().startsWith(".zdebug")) {
            return 0;
        }
        ByteBuffer header = file.handle().bytes(section.offset(), 16);
        if (header.limit() == 0) {
            return 0;
        }
        long size = section.isCompressed()
                ? header.getLong(8)
                : header.order(ByteOrder.BIG_ENDIAN).getLong(4);
        return size < 0 ? Long.MAX_VALUE : size;
    }
}
