package dev.dowse.decode.runtime.python;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;

/**
 * The {@code struct python_layout} of one minor version, with the GIL. The numbers come from each version's headers;
 * CPython keeps them the same from one patch release to the next.
 */
final class PythonLayout {
    static final int OLDEST = 9;
    static final int NEWEST = 14;

    /** Each row is a field, and then its value in each version from the oldest on. */
    private static final int[][] FIELDS = {
        {Abi.PythonLayout.MINOR, 9, 10, 11, 12, 13, 14},
        {Abi.PythonLayout.THREAD_ID, 176, 176, 152, 136, 152, 152},
        {Abi.PythonLayout.TOP_FRAME, 24, 24, 0, 0, 72, 72},
        {Abi.PythonLayout.C_FRAME, 0, 48, 56, 56, 0, 0},
        {Abi.PythonLayout.C_FRAME_TOP, 0, 0, 8, 0, 0, 0},
        {Abi.PythonLayout.C_FRAME_PREVIOUS, 0, 8, 16, 8, 0, 0},
        {Abi.PythonLayout.FRAME_SIZE, 112, 104, 72, 72, 72, 80},
        {Abi.PythonLayout.PREVIOUS, 24, 24, 48, 8, 8, 8},
        {Abi.PythonLayout.CODE, 32, 32, 32, 0, 0, 0},
        {Abi.PythonLayout.INSTRUCTION, 104, 96, 56, 56, 56, 56},
        {Abi.PythonLayout.OWNER, 0, 0, 69, 70, 70, 74},
        {Abi.PythonLayout.IS_ENTRY, 0, 0, 68, 0, 0, 0},
        {Abi.PythonLayout.CODE_SIZE, 128, 128, 184, 192, 200, 208},
        {Abi.PythonLayout.NAME, 112, 112, 128, 128, 128, 128},
        {Abi.PythonLayout.FILE, 104, 104, 112, 112, 112, 112},
        {Abi.PythonLayout.LINES, 120, 120, 136, 136, 136, 136},
        {Abi.PythonLayout.FIRST_LINE, 40, 40, 72, 68, 68, 68},
        {Abi.PythonLayout.FIRST_TRACEABLE, 0, 0, 168, 176, 184, 192},
        {Abi.PythonLayout.VERSION, 0, 0, 0, 92, 92, 92},
        {Abi.PythonLayout.ASCII_TEXT, 48, 48, 48, 40, 40, 40},
        {Abi.PythonLayout.WIDE_TEXT, 72, 72, 72, 56, 56, 56},
    };

    private final byte[] fields = new byte[Abi.PythonLayout.BYTES];

    PythonLayout(int minor) {
        for (int[] row : FIELDS) {
            fields[row[0]] = (byte) row[1 + minor - OLDEST];
        }
    }

    /** The value of one of the fields in {@code Abi.PythonLayout}. */
    int get(int field) {
        return Byte.toUnsignedInt(fields[field]);
    }

    void writeTo(ByteBuffer to) {
        to.put(0, fields);
    }
}
