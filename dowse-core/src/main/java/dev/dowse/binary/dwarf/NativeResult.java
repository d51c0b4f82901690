package dev.dowse.binary.dwarf;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.MachineCode;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Where a function of C, C++ or Rust leaves its result. DWARF does not say, so the code has to bear the convention out.
 */
final class NativeResult {
    private static final Storage ELSEWHERE = Storage.missing("the compiler chose where a value of its type goes");
    private static final Storage DROPPED = Storage.missing("optimised out, since no caller uses it");

    private NativeResult() {}

    /** @param isUsual whether its parameters show that it follows the convention */
    static Storage of(DebugInfo info, Instance function, MachineCode code, boolean isUsual) {
        boolean mayBeDropped = resultOf(function) == MachineCode.ResultUse.IF_USED;
        Type type = info.types().typeOf(function.die());
        Storage usual = Architecture.HOST.result(type);
        boolean isRust = function.unit().language() == Unit.Language.RUST;
        if (type instanceof Type.Nothing || type instanceof Type.Real) {
            return usual;
        }
        if (!type.isScalar() && !isUsual && (isRust ? !isAsInC(type) : !mayBeDropped)) {
            return ELSEWHERE;
        }
        // With one part dropped, another can move to its register.
        List<Boolean> kept = Architecture.HOST.resultRegisters().stream()
                .filter(register -> mayBeDropped && uses(usual, register))
                .map(register -> code.keepsResult(
                        function.entry(), register, isRust, call -> resultAround(info, call, register)))
                .toList();
        return !kept.contains(false) ? usual : kept.contains(true) ? ELSEWHERE : DROPPED;
    }

    /** A caller passes a register on only if its own result goes there. */
    private static MachineCode.ResultUse resultAround(DebugInfo info, long call, int register) {
        return info.functionAt(call)
                .filter(caller -> uses(Architecture.HOST.result(info.types().typeOf(caller.die())), register))
                .map(NativeResult::resultOf)
                .orElse(MachineCode.ResultUse.NONE);
    }

    private static MachineCode.ResultUse resultOf(Instance function) {
        boolean areCallsKnown =
                function.isClone() || (!function.function().isExternal() && function.isOptimisedByLlvm());
        return areCallsKnown ? MachineCode.ResultUse.IF_USED : MachineCode.ResultUse.ALWAYS;
    }

    private static boolean uses(Storage storage, int register) {
        return LongStream.of(0, Long.BYTES)
                .anyMatch(offset -> storage.read(offset, 1).contains(new Term.Result(register)::equals));
    }

    /**
     * Rust's convention is not fixed, and DWARF does not tell it from C's. The two agree on what goes by address, on
     * one number or two words, and on more numbers that fit a word. A pair of smaller ones takes two registers in Rust.
     */
    private static boolean isAsInC(Type type) {
        if (!(type instanceof Type.Struct struct) || struct.passing() == Type.Struct.Passing.UNKNOWN) {
            return false;
        }
        if (type.size() > 2 * Long.BYTES) {
            return true;
        }
        List<Type> parts = partsOf(type).toList();
        boolean areWords = parts.stream().allMatch(part -> part.isScalar() && part.size() == Long.BYTES);
        boolean areWhole =
                parts.stream().allMatch(part -> (part instanceof Type.Array array ? array.element() : part).isScalar());
        return areWords || (areWhole && type.size() <= Long.BYTES && parts.size() != 2);
    }

    private static Stream<Type> partsOf(Type type) {
        return type instanceof Type.Struct struct
                ? struct.members().stream().flatMap(member -> partsOf(member.type()))
                : Stream.of(type).filter(part -> part.size() > 0);
    }
}
