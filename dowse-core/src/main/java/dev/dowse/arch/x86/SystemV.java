package dev.dowse.arch.x86;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;

/** Where C and C++ put arguments and results. */
final class SystemV {
    /** rdi, rsi, rdx, rcx, r8 and r9. */
    static final List<Integer> ARGUMENT_REGISTERS = List.of(5, 4, 1, 2, 8, 9);

    private static final int SSE_REGISTERS = 8;
    private static final Storage UNKNOWN = Storage.missing("dowse cannot tell where a value of its type is passed");

    /** How each eight bytes of a value travel. */
    private enum Kind {
        INTEGER,
        SSE,
        MEMORY,
        UNKNOWN
    }

    private SystemV() {}

    /** Where a function's parameters are as it is entered. */
    static List<Storage> parameters(List<Type> types, Type result) {
        List<Storage> places = new ArrayList<>();
        List<Kind> ofResult = kinds(result);
        boolean known = !ofResult.contains(Kind.UNKNOWN);
        int integers = ofResult.contains(Kind.MEMORY) && !(result instanceof Type.Real) ? 1 : 0;
        int reals = 0;
        long stack = Long.BYTES;
        for (Type type : types) {
            boolean byAddress =
                    type instanceof Type.Struct struct && struct.passing() == Type.Struct.Passing.BY_ADDRESS;
            List<Kind> kinds = byAddress ? List.of(Kind.INTEGER) : kinds(type);
            known &= !kinds.contains(Kind.UNKNOWN);
            int needed = Collections.frequency(kinds, Kind.INTEGER);
            Storage place;
            if (kinds.contains(Kind.MEMORY)
                    || integers + needed > ARGUMENT_REGISTERS.size()
                    || reals + kinds.size() - needed > SSE_REGISTERS) {
                // A long double is aligned to 16 bytes. Structures with that alignment count as unknown.
                stack += type instanceof Type.Real && type.size() > Long.BYTES && stack % 16 == 0 ? Long.BYTES : 0;
                place = Storage.at(Registers.SP.plus(stack));
                stack += byAddress ? Long.BYTES : Math.ceilDiv(type.size(), Long.BYTES) * Long.BYTES;
            } else {
                place = inRegisters(
                        kinds, ARGUMENT_REGISTERS.subList(integers, integers + needed), Registers::numbered);
                integers += needed;
                reals += kinds.size() - needed;
            }
            places.add(!known ? UNKNOWN : byAddress ? Storage.at(place.read(0, Long.BYTES)) : place);
        }
        return places;
    }

    /** Where a function's result is as it returns. */
    static Storage result(Type type) {
        List<Kind> kinds = kinds(type);
        if (type instanceof Type.Real) {
            return Storage.of(Term.Missing.IN_FLOAT_REGISTER);
        }
        if (kinds.contains(Kind.UNKNOWN)) {
            return UNKNOWN;
        }
        return kinds.contains(Kind.MEMORY)
                ? Storage.at(new Term.Result(Registers.RAX))
                : inRegisters(kinds, List.of(Registers.RAX, Registers.RDX), Term.Result::new);
    }

    private static Storage inRegisters(List<Kind> kinds, List<Integer> numbers, IntFunction<Term> register) {
        Iterator<Integer> next = numbers.iterator();
        List<Storage.Piece> pieces = new ArrayList<>();
        for (Kind kind : kinds) {
            Term value = kind == Kind.INTEGER ? register.apply(next.next()) : Term.Missing.IN_FLOAT_REGISTER;
            pieces.add(new Storage.Piece((long) pieces.size() * Long.BYTES, Long.BYTES, Storage.of(value)));
        }
        return new Storage.InPieces(pieces);
    }

    private static List<Kind> kinds(Type type) {
        if (type instanceof Type.Opaque
                || (type instanceof Type.Struct unusual && unusual.passing() == Type.Struct.Passing.UNKNOWN)) {
            return List.of(Kind.UNKNOWN);
        }
        if (type.size() > 2 * Long.BYTES
                || (type instanceof Type.Struct struct && struct.passing() == Type.Struct.Passing.BY_ADDRESS)) {
            return List.of(Kind.MEMORY);
        }
        if (type instanceof Type.Struct struct && struct.members().isEmpty()) {
            return List.of();
        }
        Kind[] kinds = new Kind[(int) Math.ceilDiv(type.size(), Long.BYTES)];
        Arrays.fill(kinds, Kind.SSE);
        classify(type, 0, kinds);
        return List.of(kinds);
    }

    private static void classify(Type type, long offset, Kind[] kinds) {
        switch (type) {
            case Type.Struct struct -> {
                for (Type.Member member : struct.members()) {
                    Type part = member.bits() == 0 ? member.type() : CTypes.BOOL;
                    classify(part, offset + member.bitOffset() / Byte.SIZE, kinds);
                }
            }
            case Type.Array array -> {
                for (long i = 0; i < Math.min(array.count(), 2 * Long.BYTES); i++) {
                    classify(array.element(), offset + i * array.element().size(), kinds);
                }
            }
            default -> {
                int word = (int) (offset / Long.BYTES);
                if (word < 0 || word >= kinds.length || kinds[word] == Kind.MEMORY || kinds[word] == Kind.UNKNOWN) {
                    return;
                }
                if (type instanceof Type.Opaque || type.size() == 0) {
                    kinds[word] = Kind.UNKNOWN;
                } else if (type.size() > Long.BYTES || offset % type.size() != 0) {
                    kinds[word] = Kind.MEMORY;
                } else if (type.isScalar()) {
                    kinds[word] = Kind.INTEGER;
                }
            }
        }
    }
}
