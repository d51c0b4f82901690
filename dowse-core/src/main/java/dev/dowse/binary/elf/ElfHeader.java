package dev.dowse.binary.elf;

import dev.dowse.linux.sys.HostAbi;
import java.nio.ByteBuffer;
import java.util.function.LongFunction;

/**
 * The start of an ELF file for this processor. It is checked before libelf sees the file, since that makes room for as
 * many sections as the file claims, and reads their names whole.
 *
 * @param segmentTable its place in the file, as is {@code sectionTable}
 */
record ElfHeader(int type, long entry, Extent segmentTable, Extent sectionTable) {
    /** The size of the ELF header, which is also that of a section's entry. */
    static final int SIZE = 64;

    private static final int MAGIC = 0x464c457f;
    private static final int LITTLE_ENDIAN_64 = 0x0102;
    private static final int SEGMENT_SIZE = 56;

    /**
     * This value as a count or an index says that the real one is elsewhere. Only files that are not linked yet need
     * that.
     */
    private static final int EXTENDED = 0xffff;

    private static final long MOST_BYTES_OF_NAMES = 16 << 20;

    /** {@code file} gives {@link #SIZE} bytes from an offset. */
    static ElfHeader read(LongFunction<ByteBuffer> file, String name) {
        ByteBuffer header = file.apply(0);
        if (header.getInt(0) != MAGIC) {
            throw new BinaryException(
                    name + " is not an ELF file; name a program or a library (for a script, its interpreter)");
        }
        if (header.getShort(4) != LITTLE_ENDIAN_64 || header.getShort(18) != HostAbi.ELF_MACHINE) {
            throw new BinaryException(name + " is not an " + HostAbi.NAME + " file, and only those can be probed");
        }
        long segmentsAt = header.getLong(32);
        long sectionsAt = header.getLong(40);
        int segments = header.getChar(56);
        int sections = header.getChar(60);
        int names = header.getChar(62);
        boolean hasTooMany = segments == EXTENDED
                || names == EXTENDED
                || (sections == 0 && sectionsAt != 0 && sizeOfSection(file, sectionsAt) != 0);
        if (hasTooMany
                || (names < sections
                        && Long.compareUnsigned(
                                        sizeOfSection(file, sectionsAt + (long) names * SIZE), MOST_BYTES_OF_NAMES)
                                > 0)) {
            throw BinaryException.tooLarge(
                    name, "it has larger tables of sections or segments than a linker makes; link it again");
        }
        return new ElfHeader(
                header.getShort(16),
                header.getLong(24),
                new Extent(segmentsAt, segmentsAt + (long) segments * SEGMENT_SIZE),
                new Extent(sectionsAt, sectionsAt + (long) sections * SIZE));
    }

    private static long sizeOfSection(LongFunction<ByteBuffer> file, long entry) {
        return file.apply(entry).getLong(32);
    }
}
