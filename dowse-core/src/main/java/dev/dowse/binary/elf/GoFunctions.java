package dev.dowse.binary.elf;

import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * The functions in {@code .gopclntab}, which stripping leaves because the Go runtime needs it.
 *
 * <pre>
 * header  u32 magic, u16 zero, u8 instruction quantum, u8 pointer size, then u64 each: function count, file count,
 *         text start, and the offsets of the names, compilation units, files, pc tables and index
 * index   for each function: u32 entry from text start, u32 offset of its record from the index; then u32 end of text
 * record  u32 entry, u32 offset into the names, ...
 * </pre>
 */
final class GoFunctions {
    private static final int MAGIC_1_18 = 0xfffffff0;
    private static final int MAGIC_1_20 = 0xfffffff1;
    private static final int POINTER_SIZE = 7;
    private static final int COUNT = 8;
    private static final int TEXT_START = 24;
    private static final int NAMES = 32;
    private static final int INDEX = 64;
    private static final int HEADER_SIZE = 72;
    private static final int ROW_SIZE = 8;
    private static final int MODULE_TEXT_START = 176;

    private GoFunctions() {}

    /**
     * Reads the functions; empty if the table is damaged or of another format. A size includes the padding up to the
     * next function.
     *
     * @param textStart the address of {@code runtime.text}, for a header that leaves it out
     */
    static List<FunctionSymbol> read(ByteBuffer pclntab, long textStart) {
        ByteBuffer table = pclntab.slice().order(ByteOrder.LITTLE_ENDIAN);
        if (!hasKnownHeader(table)) {
            return List.of();
        }
        long count = table.getLong(COUNT);
        long names = table.getLong(NAMES);
        long index = table.getLong(INDEX);
        if (!holds(table, names, 0) || !holds(table, count, 0) || !holds(table, index, count * ROW_SIZE + 4)) {
            return List.of();
        }
        long text = table.getLong(TEXT_START) != 0 ? table.getLong(TEXT_START) : textStart;
        List<FunctionSymbol> functions = new ArrayList<>();
        long namesLength = 0;
        for (long row = index; row < index + count * ROW_SIZE; row += ROW_SIZE) {
            long entry = u32(table, row);
            long size = u32(table, row + ROW_SIZE) - entry;
            long record = index + u32(table, row + 4);
            if (size < 0 || !holds(table, record, 8) || u32(table, record) != entry) {
                return List.of();
            }
            long nameAt = names + u32(table, record + 4);
            if (!holds(table, nameAt, 1)) {
                return List.of();
            }
            String name = Memory.stringIn(table, (int) nameAt);
            // Names that overlap could otherwise take memory quadratic in the table's size.
            namesLength += name.length();
            if (namesLength > table.limit()) {
                return List.of();
            }
            if (!name.isEmpty()) {
                long address = text + entry;
                functions.add(new FunctionSymbol(name, address, size, false));
            }
        }
        return List.copyOf(functions);
    }

    /**
     * The address of {@code runtime.text} in a {@code .go.module} section. Go 1.26 leaves it out of the table's header,
     * and in a program with cgo it is not the start of {@code .text}.
     */
    static OptionalLong textStartIn(ByteBuffer module) {
        ByteBuffer data = module.slice().order(ByteOrder.LITTLE_ENDIAN);
        long text = holds(data, MODULE_TEXT_START, Long.BYTES) ? data.getLong(MODULE_TEXT_START) : 0;
        return text == 0 ? OptionalLong.empty() : OptionalLong.of(text);
    }

    private static boolean hasKnownHeader(ByteBuffer table) {
        return table.limit() >= HEADER_SIZE
                && (table.getInt(0) == MAGIC_1_18 || table.getInt(0) == MAGIC_1_20)
                && table.get(POINTER_SIZE) == Long.BYTES;
    }

    private static boolean holds(ByteBuffer table, long offset, long size) {
        return offset >= 0 && offset <= table.limit() - size;
    }

    private static long u32(ByteBuffer table, long offset) {
        return Integer.toUnsignedLong(table.getInt((int) offset));
    }
}
