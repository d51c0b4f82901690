package dev.dowse.decode.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** A method's name and lines. Its positions are indexes in its bytecode. */
final class JavaMethod implements RuntimeCode {
    private static final int HAS_LINES = 1;
    private static final int LONG_ENTRY = 0xff;
    private static final int PACKED_BYTES = 5;
    private static final int PACKED_LAST_BELOW = 192;
    private static final int PACKED_BITS = 6;

    private final String name;
    private final String file;
    private final boolean isInternal;

    /** The table of lines, in the class file's order: the index at which a line starts, and then that line. */
    private final char[] lines;

    JavaMethod(HotspotLayout layout, TargetMemory memory, long method) {
        long constant = memory.word(method + layout.get(Abi.HotspotLayout.CONST_METHOD));
        long pool = memory.word(constant + layout.get(Abi.HotspotLayout.POOL));
        long entries = pool + layout.get(Abi.HotspotLayout.POOL_ENTRIES);
        long holder = memory.word(pool + layout.get(Abi.HotspotLayout.HOLDER));
        String type = symbolAt(layout, memory, holder + layout.get(Abi.HotspotLayout.CLASS_NAME));
        int nameIndex = memory.uint16(constant + layout.get(Abi.HotspotLayout.NAME_INDEX));
        int fileIndex = memory.uint16(pool + layout.get(Abi.HotspotLayout.FILE_INDEX));

        // A hidden class, such as a lambda's, has its address in its name, which differs from run to run.
        int address = type.indexOf("+0x");
        this.isInternal = address >= 0 || (type.startsWith("java/lang/invoke/") && type.endsWith("$Holder"));
        this.name = (address < 0 ? type : type.substring(0, address)).replace('/', '.') + "."
                + symbolAt(layout, memory, entries + (long) nameIndex * Long.BYTES);
        String source = "";
        char[] table = {};
        try {
            source = fileIndex == 0 ? "" : symbolAt(layout, memory, entries + (long) fileIndex * Long.BYTES);
            table = linesOf(layout, memory, constant);
        } catch (TargetMemory.Unreadable e) {
            // The method's name is of use without them.
        }
        this.file = source;
        this.lines = table;
    }

    private static String symbolAt(HotspotLayout layout, TargetMemory memory, long slot) {
        long symbol = memory.word(slot);
        int length = Math.min(memory.uint16(symbol + layout.get(Abi.HotspotLayout.SYMBOL_LENGTH)), Abi.LONGEST_NAME);
        return new String(memory.bytes(symbol + layout.get(Abi.HotspotLayout.SYMBOL_TEXT), length), UTF_8);
    }

    /** Each entry says how far its index and its line are from the last entry's, in one byte if that is little. */
    private static char[] linesOf(HotspotLayout layout, TargetMemory memory, long constant) {
        if ((memory.uint16(constant + layout.get(Abi.HotspotLayout.FLAGS)) & HAS_LINES) == 0) {
            return new char[0];
        }
        int start = layout.get(Abi.HotspotLayout.BYTECODES)
                + memory.uint16(constant + layout.get(Abi.HotspotLayout.BYTECODES_SIZE));
        long end = (long) memory.int32(constant + layout.get(Abi.HotspotLayout.WORDS)) * Long.BYTES;
        ByteBuffer table = memory.buffer(constant + start, Math.min(end - start, Abi.MAX_EXCERPT));
        int least = layout.get(Abi.HotspotLayout.LEAST_BYTE);
        char[] found = new char[2 * table.limit()];
        int count = 0;
        int index = 0;
        int line = 0;
        for (int entry; table.hasRemaining() && (entry = Byte.toUnsignedInt(table.get())) != 0; ) {
            index += entry == LONG_ENTRY ? signedNumber(table, least) : entry >> 3;
            line += entry == LONG_ENTRY ? signedNumber(table, least) : entry & 7;
            found[count++] = (char) index;
            found[count++] = (char) line;
        }
        // Only the entry that ends the table shows that no later one matters.
        boolean isWhole = table.hasRemaining() || end - start <= Abi.MAX_EXCERPT;
        return Arrays.copyOf(found, isWhole ? count : 0);
    }

    /** Must read what next_packed() in hotspot_code.h does. The sign is in the lowest bit. */
    private static int signedNumber(ByteBuffer table, int leastByte) {
        int number = 0;
        for (int i = 0; i < PACKED_BYTES && table.hasRemaining(); i++) {
            int next = Byte.toUnsignedInt(table.get());
            number += (next - leastByte) << (PACKED_BITS * i);
            if (next < PACKED_LAST_BELOW) {
                break;
            }
        }
        return (number >>> 1) ^ -(number & 1);
    }

    @Override
    public List<Call> at(int position) {
        int start = -1;
        int line = 0;
        for (int at = 0; at < lines.length && start < position; at += 2) {
            if (lines[at] <= position && lines[at] >= start) {
                start = lines[at];
                line = lines[at + 1];
            }
        }
        return List.of(Call.of("java", name, file, line, isInternal));
    }
}
