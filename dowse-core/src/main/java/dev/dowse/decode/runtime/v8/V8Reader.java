package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Extent;
import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.decode.runtime.TargetMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;

/** Recognises V8, and reads its layout from the constants that it exports for debuggers. */
public final class V8Reader implements RuntimeReader {
    private static final String KNOWN = "Node 20, 22 and 24";
    private static final String MAJOR = "_ZN2v88internal7Version6major_E";
    private static final String MINOR = "_ZN2v88internal7Version6minor_E";
    private static final int PAGE = 4096;
    private static final int MOST_PAGES_BEFORE_BUILTINS = 16;

    /** The first builtin is the deoptimiser's entry, which begins with {@code sub rsp}. */
    private static final byte[] FIRST_INSTRUCTION = {0x48, (byte) 0x81, (byte) 0xec};

    /** The fields of {@code struct v8_layout} that are exported. Types' numbers depend on the options of a build. */
    private static final Map<Integer, String> EXPORTED = Map.of(
            Abi.V8Layout.FUNCTION_SHARED, "class_JSFunction__shared__SharedFunctionInfo",
            Abi.V8Layout.SHARED_FLAGS, "class_SharedFunctionInfo__flags__int",
            Abi.V8Layout.BYTECODES, "class_BytecodeArray__data__uintptr_t",
            Abi.V8Layout.STREAM_HEADER, "class_InstructionStream__instruction_start__uintptr_t",
            Abi.V8Layout.BASELINE_KIND, "CodeKindBaseline",
            Abi.V8Layout.REGEXP_FRAME, "frametype_IrregexpFrame");

    @Override
    public boolean mayBeIn(String fileName) {
        return fileName.startsWith("libnode.so");
    }

    @Override
    public Finding examine(Loaded file) {
        if (!file.exports().has(MAJOR)) {
            return Nothing.OTHER;
        }
        String number = variable(file, MAJOR) + "." + variable(file, MINOR);
        Optional<V8Version> version = V8Version.numbered(number);
        try {
            if (version.isEmpty()) {
                return new Unsupported(V8Build.LANGUAGE, "V8 " + number, KNOWN);
            }
            return constant(file, "TaggedSize") == Long.BYTES
                    ? new Supported(build(file, version.get()))
                    : new Unsupported(V8Build.LANGUAGE, "V8 " + number + " with compressed pointers", KNOWN);
        } catch (TargetMemory.Unreadable e) {
            return new Unsupported(V8Build.LANGUAGE, "a build of V8 " + number + " without " + e.getMessage(), KNOWN);
        }
    }

    private static V8Build build(Loaded file, V8Version version) {
        Extent builtins = builtinsOf(file);
        ByteBuffer fields = ByteBuffer.allocate(Abi.V8Layout.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Abi.V8Layout.BUILTINS, builtins.start())
                .putLong(Abi.V8Layout.BUILTINS_SIZE, builtins.end() - builtins.start())
                .putChar(Abi.V8Layout.LAST_WASM_FRAME, (char) (constant(file, "frametype_InterpretedFrame") - 1));
        version.writeLayout(fields);
        EXPORTED.forEach((field, name) -> fields.putChar(field, (char) constant(file, name)));
        Map.of(
                        Abi.V8Layout.SHARED_TYPE, "SharedFunctionInfo__SHARED_FUNCTION_INFO",
                        Abi.V8Layout.SCRIPT_TYPE, "Script__SCRIPT",
                        Abi.V8Layout.DEBUG_TYPE, "DebugInfo__DEBUG_INFO",
                        Abi.V8Layout.SCOPE_TYPE, "ScopeInfo__SCOPE_INFO",
                        Abi.V8Layout.BYTECODE_TYPE, "BytecodeArray__BYTECODE_ARRAY",
                        Abi.V8Layout.CODE_TYPE, "Code__CODE",
                        Abi.V8Layout.POSITIONS_TYPE,
                                version == V8Version.NODE_20
                                        ? "ByteArray__BYTE_ARRAY"
                                        : "TrustedByteArray__TRUSTED_BYTE_ARRAY")
                .forEach((field, type) -> fields.putChar(field, (char) constant(file, "type_" + type + "_TYPE")));
        long offset = file.elf().codeOffset(builtins.start()).orElseThrow(V8Reader::noBuiltins);
        return new V8Build(
                version, fields.asReadOnlyBuffer(), new Extent(offset, offset + builtins.end() - builtins.start()));
    }

    /** No exported symbol says where the builtins are, but they are by far the most code without unwind tables. */
    private static Extent builtinsOf(Loaded file) {
        Extent gap = file.elf().largestUnwindGap().orElseThrow(V8Reader::noBuiltins);
        long page = Math.ceilDiv(gap.start(), PAGE) * PAGE;
        for (int i = 0; i < MOST_PAGES_BEFORE_BUILTINS && page < gap.end(); i++, page += PAGE) {
            if (Arrays.equals(file.contents().bytes(page, FIRST_INSTRUCTION.length), FIRST_INSTRUCTION)) {
                return new Extent(page, gap.end());
            }
        }
        throw noBuiltins();
    }

    private static TargetMemory.Unreadable noBuiltins() {
        return new TargetMemory.Unreadable("builtins in one piece");
    }

    private static int constant(Loaded file, String name) {
        return variable(file, "v8dbg_" + name);
    }

    /** A variable that is 0 takes no room in the file. */
    private static int variable(Loaded file, String name) {
        long address = file.exports()
                .find(name)
                .orElseThrow(() -> new TargetMemory.Unreadable(name))
                .start();
        return file.elf().offset(address).isPresent() ? file.contents().int32(address) : 0;
    }
}
