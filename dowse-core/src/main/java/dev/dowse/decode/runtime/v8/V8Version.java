package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;

/** The versions of V8 whose frames can be read, with what their files do not say. A Node release line keeps to one. */
enum V8Version {
    NODE_20(
            "11.3",
            "1111111113311111111111111111111121111111111121111111121211111111111111"
                    + "1111111111111111111111111111111332211111111111111132112121211111111111"
                    + "1111111111111111111111111111111111111111111111111111111111",
            "0000012342310100000133111211100002223113313313322233333322222222222222"
                    + "2222222222111100011134434542344232244222222221111022012022212222000311"
                    + "1111111111111111111131224100001001343301100000000000000000"),
    NODE_22(
            "12.4",
            "1111111113311111111111111111111121111111111111211111111121211111111111"
                    + "1111111111111111111111111111111111332211111111111111111321121212111111"
                    + "111111111111111111111111111111111111111111111111111111111111111",
            "0000012342310100000133111211100002223131133133133242233333322222222222"
                    + "2222222222222111100011134434542344232244222222222011100220120222122220"
                    + "003111111111111111111111131224100001001343301100000000000000000"),
    NODE_24(
            "13.6",
            "1111111113311111111111111111111111211111111111111121111111112121111111"
                    + "1111111111111111111111111111111111111133221111111111111111132112121211"
                    + "11111111111111111111111111111111111111111111111111111111111111111111",
            "0000012342310100000133311112111000022231311333133313324223333332222222"
                    + "2222222222222222211110011113443454234423224422222222201110022012022212"
                    + "22200031111111111311111111111133124100001001343301100000000000000000");

    /** Each row is a field of {@code struct v8_layout}, and then its value in each version. */
    private static final int[][] FIELDS = {
        {Abi.V8Layout.FIRST_BUILTIN, 72, 80, 88},
        {Abi.V8Layout.LEAF_CALLER, 232, 240, 296},
        {Abi.V8Layout.LEAF_RETURN, 240, 248, 288},
        {Abi.V8Layout.EXIT_FRAME, 384, 272, 320},
        {Abi.V8Layout.ENTRY_FRAME, 416, 424, 472},
        {Abi.V8Layout.PAGE_FLAGS, 8, 0, 0},
        {Abi.V8Layout.PAGE_EXECUTABLE, 21, 18, 21},
        {Abi.V8Layout.PAGE_HEAP, 16, 24, 64},
        {Abi.V8Layout.SHARED_NAME, 16, 16, 24},
        {Abi.V8Layout.SHARED_SCRIPT, 32, 32, 40},
        {Abi.V8Layout.SCOPE_FLAGS, 12, 12, 8},
        {Abi.V8Layout.SCOPE_LOCALS, 32, 32, 48},
        {Abi.V8Layout.BYTECODE_POSITIONS, 32, 24, 24},
        {Abi.V8Layout.CODE_DATA, 16, 8, 8},
        {Abi.V8Layout.CODE_POSITIONS, 24, 16, 16},
        {Abi.V8Layout.CODE_FLAGS, 48, 48, 52},
        {Abi.V8Layout.CODE_SIZE, 56, 52, 56},
        {Abi.V8Layout.DATA_LITERALS, 32, 32, 40},
        {Abi.V8Layout.DATA_ID, 56, 56, 64},
        {Abi.V8Layout.DATA_SHARED, 64, 64, 72},
        {Abi.V8Layout.DATA_INLINING, 72, 72, 80},
        {Abi.V8Layout.WRAPS_SHARED, 0, 0, 1},
    };

    private final String number;

    /** A digit for each bytecode: the bytes that it always takes, and its operands that a prefix widens. */
    private final String fixedBytes;

    private final String scalableOperands;

    V8Version(String number, String fixedBytes, String scalableOperands) {
        this.number = number;
        this.fixedBytes = fixedBytes;
        this.scalableOperands = scalableOperands;
    }

    /** The version with a major and a minor number, such as {@code 11.3}. */
    static Optional<V8Version> numbered(String number) {
        return Arrays.stream(values())
                .filter(version -> version.number.equals(number))
                .findFirst();
    }

    /** Writes the fields of a {@code struct v8_layout} that the version decides. */
    void writeLayout(ByteBuffer fields) {
        int column =
                switch (this) {
                    case NODE_20 -> 1;
                    case NODE_22 -> 2;
                    case NODE_24 -> 3;
                };
        for (int[] row : FIELDS) {
            fields.putChar(row[0], (char) row[column]);
        }
    }

    /** The size of a bytecode whose operands take {@code scale} bytes each; 0 if there is no such bytecode. */
    int sizeOf(int bytecode, int scale) {
        return bytecode < fixedBytes.length()
                ? fixedBytes.charAt(bytecode) - '0' + scale * (scalableOperands.charAt(bytecode) - '0')
                : 0;
    }
}
