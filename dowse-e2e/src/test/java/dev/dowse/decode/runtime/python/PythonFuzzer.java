package dev.dowse.decode.runtime.python;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.MemoryImage;
import dev.dowse.e2e.fuzz.Fuzzer;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;

/** The memory around a code object. The first byte chooses Python's version. */
public final class PythonFuzzer implements Fuzzer {
    private static final int CODE = 8;
    private static final int TYPE = 256;
    private static final int NAME = 320;
    private static final int FILE = 448;
    private static final int LINES = 576;

    @Override
    public List<byte[]> seeds() {
        return PythonBuild.all().stream().map(PythonFuzzer::seed).toList();
    }

    private static byte[] seed(PythonBuild build) {
        PythonLayout layout = new PythonLayout(build.minor());
        byte[] lines = HexFormat.of().parseHex(build.minor() < 11 ? "0401068008ff" : "8000d80001e802f04401020304f9");
        ByteBuffer memory = MemoryImage.blank()
                .put(0, (byte) PythonBuild.all().indexOf(build))
                .putLong(CODE + Abi.PYTHON_TYPE, TYPE)
                .putLong(TYPE + Abi.PYTHON_TYPE_NAME, TYPE + 32)
                .put(TYPE + 32, "code".getBytes(ISO_8859_1))
                .putLong(CODE + layout.get(Abi.PythonLayout.NAME), NAME)
                .putLong(CODE + layout.get(Abi.PythonLayout.FILE), FILE)
                .putLong(CODE + layout.get(Abi.PythonLayout.LINES), LINES)
                .putInt(CODE + layout.get(Abi.PythonLayout.FIRST_LINE), 31)
                .putLong(NAME + Abi.PYTHON_LENGTH, 2)
                .putInt(NAME + Abi.PYTHON_STRING_STATE, 0x28)
                .put(NAME + layout.get(Abi.PythonLayout.WIDE_TEXT), "合计".getBytes(UTF_16LE))
                .putLong(FILE + Abi.PYTHON_LENGTH, 4)
                .putInt(FILE + Abi.PYTHON_STRING_STATE, 0x64)
                .put(FILE + layout.get(Abi.PythonLayout.ASCII_TEXT), "a.py".getBytes(ISO_8859_1))
                .putLong(LINES + Abi.PYTHON_LENGTH, lines.length)
                .put(LINES + Abi.PYTHON_BYTES, lines);
        return memory.array();
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) {
        List<PythonBuild> all = PythonBuild.all();
        return input.length > 0
                && new MemoryImage(input)
                        .hasLinesOf(all.get(Math.floorMod(input[0], all.size())), Abi.CODE_FUNCTION, CODE);
    }
}
