package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Extent;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.event.Frame;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * One build of V8.
 *
 * @param layout its {@code struct v8_layout}
 * @param builtins their offsets in the file
 */
record V8Build(V8Version version, ByteBuffer layout, Extent builtins) implements RuntimeBuild {
    static final String LANGUAGE = "JavaScript";

    /** V8's functions, and the templates that are made for its types. Some of their names cannot be demangled. */
    private static final Pattern OWN = Pattern.compile(
            "^(Builtins_|PushAllRegisters|(\\S+ )?(v8|cppgc|heap::base|absl)::)|v8::internal::|2v88internal");

    private static final Map<String, String> WORK = Map.of(
            "v8::internal::Heap::CollectGarbage", "GC",
            "v8::internal::IncrementalMarking::Step", "GC",
            "v8::internal::Compiler::Compile", "compiler",
            "v8::internal::Compiler::CompileOptimized", "compiler",
            "v8::internal::Compiler::CompileOptimizedOSR", "compiler",
            "v8::internal::Compiler::CompileSharedWithBaseline", "compiler",
            "v8::internal::Compiler::GetWrappedFunction", "compiler",
            "v8::internal::FutexEmulation::WaitJs32", "Atomics.wait",
            "v8::internal::FutexEmulation::WaitJs64", "Atomics.wait");

    @Override
    public int kind() {
        return Abi.RUNTIME_V8;
    }

    @Override
    public String language() {
        return LANGUAGE;
    }

    @Override
    public void writeLayout(ByteBuffer fields) {
        fields.put(0, layout, 0, layout.limit());
    }

    @Override
    public RuntimeCode read(CodeRecord record) {
        CodeDescription description = CodeDescription.of(record);
        return switch (record.kind()) {
            case Abi.V8_CODE_PARTS -> description;
            case Abi.V8_CODE_SCRIPT -> new JsScript(description, record);
            case Abi.V8_CODE_FUNCTION -> new JsFunction(description);
            case Abi.V8_CODE_BASELINE -> new BaselineCode(description, version);
            case Abi.V8_CODE_MAGLEV -> new MaglevCode(description, version);
            case Abi.V8_CODE_TURBOFAN -> new TurbofanCode(description, version);
            case Abi.V8_CODE_WASM -> foreign("WebAssembly");
            case Abi.V8_CODE_REGEXP -> foreign("RegExp");
            default -> throw new TargetMemory.Unreadable("code of kind " + record.kind());
        };
    }

    private static RuntimeCode foreign(String language) {
        return _ -> List.of(new RuntimeCode.Call(Frame.ofRuntimeWork(language), false));
    }

    @Override
    public boolean owns(Frame frame) {
        return frame.function().filter(name -> OWN.matcher(name).find()).isPresent();
    }

    @Override
    public Optional<String> workIn(String function) {
        return Optional.ofNullable(WORK.get(function));
    }

    @Override
    public boolean generatesCode() {
        return true;
    }

    @Override
    public boolean isGeneratedAt(long offset) {
        return builtins.contains(offset);
    }
}
