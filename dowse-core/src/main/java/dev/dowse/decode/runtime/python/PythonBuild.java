package dev.dowse.decode.runtime.python;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_32LE;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.event.Frame;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** A minor version of CPython. All of its builds are walked in the same way. */
public final class PythonBuild implements RuntimeBuild {
    static final String EVALUATOR = "_PyEval_EvalFrameDefault";

    private static final byte[] CODE_TYPE = "code\0".getBytes(ISO_8859_1);
    private static final int IS_COMPACT = 1 << 5;
    private static final int IS_ASCII = 1 << 6;

    /** In a stripped build, only the exported callers of take_gil have names. */
    private static final Set<String> TAKING_GIL = Set.of("take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread");

    private static final Set<String> COLLECTING = Set.of("collect", "gc_collect_main", "_PyGC_Collect");

    private static final List<PythonBuild> ALL = IntStream.rangeClosed(PythonLayout.OLDEST, PythonLayout.NEWEST)
            .mapToObj(PythonBuild::new)
            .toList();

    private final int minor;
    private final PythonLayout layout;

    private PythonBuild(int minor) {
        this.minor = minor;
        this.layout = new PythonLayout(minor);
    }

    public static List<PythonBuild> all() {
        return ALL;
    }

    /** The minor version, which is also the number by which the BPF programs know its layout. */
    public int minor() {
        return minor;
    }

    @Override
    public int kind() {
        return Abi.RUNTIME_PYTHON;
    }

    @Override
    public String language() {
        return "Python";
    }

    @Override
    public void writeLayout(ByteBuffer fields) {
        layout.writeTo(fields);
    }

    @Override
    public RuntimeCode read(CodeRecord record) {
        TargetMemory memory = record.memory();
        long code = record.subject();
        long typeName = memory.word(memory.word(code + Abi.PYTHON_TYPE) + Abi.PYTHON_TYPE_NAME);
        if (!Arrays.equals(memory.bytes(typeName, CODE_TYPE.length), CODE_TYPE)) {
            throw new TargetMemory.Unreadable("a frame without a code object");
        }
        String name = string(memory, memory.word(code + layout.get(Abi.PythonLayout.NAME)));
        String file = string(memory, memory.word(code + layout.get(Abi.PythonLayout.FILE)));
        int firstLine = memory.int32(code + layout.get(Abi.PythonLayout.FIRST_LINE));
        byte[] lines = lines(memory, memory.word(code + layout.get(Abi.PythonLayout.LINES)));
        return position -> List.of(
                RuntimeCode.Call.of("python", name, file, PythonLines.at(minor, lines, firstLine, position), false));
    }

    /** A table that is too long to be copied whole still has the lines of the code's first part. */
    private static byte[] lines(TargetMemory memory, long bytes) {
        long size = Math.min(memory.word(bytes + Abi.PYTHON_LENGTH), TargetMemory.MOST_BYTES);
        try {
            return memory.bytes(bytes + Abi.PYTHON_BYTES, size);
        } catch (TargetMemory.Unreadable e) {
            return memory.bytes(bytes + Abi.PYTHON_BYTES, Math.min(size, Abi.MAX_EXCERPT - Abi.PYTHON_BYTES));
        }
    }

    private String string(TargetMemory memory, long object) {
        int state = memory.int32(object + Abi.PYTHON_STRING_STATE);
        int width = state >> 2 & 7;
        if ((state & IS_COMPACT) == 0 || Integer.bitCount(width) != 1) {
            throw new TargetMemory.Unreadable("a name that is no plain string");
        }
        Charset charset = width == 1 ? ISO_8859_1 : width == 2 ? UTF_16LE : UTF_32LE;
        int text = layout.get((state & IS_ASCII) != 0 ? Abi.PythonLayout.ASCII_TEXT : Abi.PythonLayout.WIDE_TEXT);
        long length = Math.min(memory.word(object + Abi.PYTHON_LENGTH), Abi.LONGEST_NAME);
        return new String(memory.bytes(object + text, Math.max(-1, length) * width), charset);
    }

    @Override
    public Optional<RuntimeLocks> locks(TargetMemory process, long bias) {
        return Optional.of(new Gil(layout, process));
    }

    @Override
    public Optional<String> workIn(String function) {
        String plain = withoutSuffix(function);
        return TAKING_GIL.contains(plain)
                ? Optional.of("GIL")
                : Optional.of("GC").filter(_ -> COLLECTING.contains(plain));
    }

    /** Compilers add a suffix, such as {@code .cold}, to the parts and copies that they make of a function. */
    private static String withoutSuffix(String function) {
        int dot = function.indexOf('.');
        return dot < 0 ? function : function.substring(0, dot);
    }

    @Override
    public boolean generatesCode() {
        return false;
    }

    @Override
    public boolean interprets(Frame frame) {
        return withoutSuffix(frame.label()).equals(EVALUATOR);
    }
}
