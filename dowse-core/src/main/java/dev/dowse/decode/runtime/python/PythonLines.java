package dev.dowse.decode.runtime.python;

import java.nio.ByteBuffer;

/** Finds an instruction's line in a code object's table, which has had three formats. 0 stands for no line. */
final class PythonLines {
    private static final int INSTRUCTION_SIZE = 2;
    private static final int NO_LINE_IN_3_10 = -128;

    // The kinds of entries from 3.11 on. Those below the first leave the line as it is.
    private static final int ONE_LINE = 10;
    private static final int NO_COLUMNS = 13;
    private static final int NO_LOCATION = 15;

    private PythonLines() {}

    /** {@code position} is the instruction's index in 3.10, and its offset in bytes in the other versions. */
    static int at(int minor, byte[] table, int firstLine, int position) {
        if (position < 0) {
            return firstLine;
        }
        return switch (minor) {
            case 9 -> inIncrements(table, firstLine, position);
            case 10 -> inRanges(table, firstLine, (long) position * INSTRUCTION_SIZE);
            default -> inLocations(ByteBuffer.wrap(table), firstLine, position);
        };
    }

    /** Each pair of bytes moves on in the code, and from there on changes the line. */
    private static int inIncrements(byte[] table, int firstLine, int offset) {
        int line = firstLine;
        int start = 0;
        for (int at = 0; at + 1 < table.length; at += 2) {
            start += Byte.toUnsignedInt(table[at]);
            if (start > offset) {
                break;
            }
            line += table[at + 1];
        }
        return line;
    }

    /** Each pair of bytes is the size of a range of code, and how its line differs from the last. */
    private static int inRanges(byte[] table, int firstLine, long offset) {
        int line = firstLine;
        int end = 0;
        for (int at = 0; at + 1 < table.length; at += 2) {
            boolean hasLine = table[at + 1] != NO_LINE_IN_3_10;
            line += hasLine ? table[at + 1] : 0;
            end += Byte.toUnsignedInt(table[at]);
            if (offset < end) {
                return hasLine ? line : 0;
            }
        }
        return 0;
    }

    /** Only an entry's first byte has its high bit set. It has the entry's kind, and its number of instructions. */
    private static int inLocations(ByteBuffer table, int firstLine, int offset) {
        int line = firstLine;
        int end = 0;
        while (table.hasRemaining()) {
            int head = table.get();
            if (head < 0) {
                int kind = head >> 3 & 15;
                if (kind >= ONE_LINE && kind != NO_LOCATION) {
                    line += kind < NO_COLUMNS ? kind - ONE_LINE : signedNumber(table);
                }
                end += ((head & 7) + 1) * INSTRUCTION_SIZE;
                if (offset < end) {
                    return kind == NO_LOCATION ? 0 : line;
                }
            }
        }
        return 0;
    }

    /** A number has six bits in each byte, lowest first, and its sign in the lowest of all. */
    private static int signedNumber(ByteBuffer table) {
        int number = 0;
        boolean goesOn = true;
        for (int shift = 0; goesOn && table.hasRemaining(); shift += 6) {
            int next = table.get();
            number |= (next & 63) << shift;
            goesOn = (next & 64) != 0;
        }
        return (number & 1) == 0 ? number >>> 1 : -(number >>> 1);
    }
}
