package dev.dowse.language.expr;

import java.util.Optional;

/** A value of the target's, or one computed from them. */
public record Operand(Type type, Storage storage) implements Meaning {
    public static Operand of(Type type, Term value) {
        return new Operand(type, Storage.of(value));
    }

    /** An unavailable value, whose type is not known either. It stays missing, whatever is done with it. */
    public static Operand missing(String reason) {
        return new Operand(CTypes.UNTYPED, Storage.missing(reason));
    }

    public Operand onEntry() {
        return new Operand(type, new Storage.OnEntry(storage));
    }

    boolean isUntyped() {
        return type.equals(CTypes.UNTYPED);
    }

    /** The value of a scalar, or the bits of a real number. */
    public Term value() {
        return storage.read(0, (int) type.size()).extended((int) type.size() * Byte.SIZE, type.signed());
    }

    public Operand member(Type.Member member) {
        Storage start = storage.from(member.bitOffset() / Byte.SIZE);
        if (member.bits() == 0) {
            return new Operand(member.type(), start);
        }
        int shift = (int) (member.bitOffset() % Byte.SIZE);
        int bytes = Math.ceilDiv(shift + member.bits(), Byte.SIZE);
        Term bits = start.read(0, Math.min(bytes, Long.BYTES)).apply(Operator.SHIFT_RIGHT, shift);
        if (bytes > Long.BYTES) {
            bits = bits.apply(Operator.OR, start.read(Long.BYTES, 1).apply(Operator.SHIFT_LEFT, Long.SIZE - shift));
        }
        return of(member.type(), bits.extended(member.bits(), member.type().signed()));
    }

    public Optional<Operand> member(String name) {
        return type instanceof Type.Struct struct ? struct.member(name).map(this::member) : Optional.empty();
    }

    public Operand element(Type element, long index) {
        return new Operand(element, storage.from(index * element.size()));
    }

    /** What the operand points to, or the operand itself if it is not a pointer. */
    public Operand pointee() {
        return type instanceof Type.Pointer pointer
                ? new Operand(pointer.target().get(), Storage.at(value()))
                : this;
    }

    /** What the operand refers to, if it is a C++ reference; otherwise the operand itself. */
    public Operand referent() {
        return type instanceof Type.Pointer pointer && pointer.role() == Type.Pointer.Role.REFERENCE ? pointee() : this;
    }
}
