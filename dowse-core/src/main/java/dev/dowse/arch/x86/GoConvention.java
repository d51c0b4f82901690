package dev.dowse.arch.x86;

import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** Where Go puts arguments and results, since 1.17. */
final class GoConvention {
    /** rax, rbx, rcx, rdi, rsi and r8 to r11. */
    static final List<Integer> REGISTERS = List.of(0, 3, 2, 5, 4, 8, 9, 10, 11);

    private static final int SSE_REGISTERS = 15;

    private long stack = Long.BYTES;
    private int integers;
    private int reals;

    private GoConvention() {}

    static Architecture.CallLayout of(List<Type> parameters, List<Type> results) {
        GoConvention convention = new GoConvention();
        return new Architecture.CallLayout(
                convention.assign(parameters, Registers::numbered), convention.assign(results, Term.Result::new));
    }

    private List<Storage> assign(List<Type> types, IntFunction<Term> register) {
        integers = 0;
        reals = 0;
        stack = aligned(stack, Long.BYTES);
        List<Storage> places = new ArrayList<>();
        for (Type type : types) {
            int integersBefore = integers;
            int realsBefore = reals;
            List<Storage.Piece> pieces = new ArrayList<>();
            if (toRegisters(type, 0, register, pieces)) {
                places.add(new Storage.InPieces(pieces));
            } else {
                integers = integersBefore;
                reals = realsBefore;
                stack = aligned(stack, alignment(type));
                places.add(Storage.at(register.apply(Registers.RSP).plus(stack)));
                stack += type.size();
            }
        }
        return places;
    }

    /** Each number in a value takes a register of its own. */
    private boolean toRegisters(Type type, long offset, IntFunction<Term> register, List<Storage.Piece> pieces) {
        if (type instanceof Type.Struct struct) {
            return struct.members().stream()
                    .allMatch(member ->
                            toRegisters(member.type(), offset + member.bitOffset() / Byte.SIZE, register, pieces));
        }
        if (type instanceof Type.Array array) {
            return array.count() <= 0 || (array.count() == 1 && toRegisters(array.element(), offset, register, pieces));
        }
        if (type.isScalar()) {
            return integers < REGISTERS.size()
                    && pieces.add(new Storage.Piece(
                            offset, type.size(), Storage.of(register.apply(REGISTERS.get(integers++)))));
        }
        // What is left is a real number, or a complex one.
        reals += type instanceof Type.Real ? 1 : 2;
        return reals <= SSE_REGISTERS
                && pieces.add(new Storage.Piece(offset, type.size(), Storage.of(Term.Missing.IN_FLOAT_REGISTER)));
    }

    private static long alignment(Type type) {
        return switch (type) {
            case Type.Struct struct ->
                struct.members().stream()
                        .mapToLong(member -> alignment(member.type()))
                        .max()
                        .orElse(1);
            case Type.Array array -> alignment(array.element());
            default -> Math.clamp(type.size(), 1, Long.BYTES);
        };
    }

    private static long aligned(long offset, long alignment) {
        return Math.ceilDiv(offset, alignment) * alignment;
    }
}
