package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.syntax.TypeName;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Lays out the structures and unions that a script defines, as a C compiler for Linux does. */
final class StructLayout {
    private final Function<TypeName, Type> types;
    private final ToLongFunction<Syntax> constants;
    private final IdentityHashMap<Type, Long> alignments = new IdentityHashMap<>();

    StructLayout(Function<TypeName, Type> types, ToLongFunction<Syntax> constants) {
        this.types = types;
        this.constants = constants;
    }

    Type of(TypeName.Struct struct) {
        List<Type.Member> members = new ArrayList<>();
        long alignment = asked(struct.attributes());
        long end = 0;
        for (TypeName.Field field : struct.fields()) {
            Type type = types.apply(field.type());
            boolean isPacked =
                    struct.attributes().isPacked() || field.attributes().isPacked();
            long own = Math.max(isPacked ? 1 : alignmentOf(type), asked(field.attributes()));
            long width = field.bits().map(bits -> widthOf(bits, type)).orElse(type.size() * Byte.SIZE);
            long start = struct.isUnion() ? 0 : end;
            // A bit field starts where the last has ended, unless it would then cross a boundary of its type.
            boolean follows = field.bits().isPresent()
                    && width > 0
                    && (isPacked || start % (type.size() * Byte.SIZE) + width <= type.size() * Byte.SIZE);
            start = follows ? start : roundUp(start, own * Byte.SIZE);
            end = Math.max(end, start + width);
            if (!field.name().isEmpty()) {
                members.add(
                        new Type.Member(field.name(), type, start, field.bits().isPresent() ? (int) width : 0));
            } else if (type instanceof Type.Struct inner) {
                for (Type.Member member : inner.members()) {
                    members.add(
                            new Type.Member(member.name(), member.type(), start + member.bitOffset(), member.bits()));
                }
            }
            alignment = field.name().isEmpty() && field.bits().isPresent() ? alignment : Math.max(alignment, own);
        }
        Type type = new Type.Struct(
                struct.name(),
                roundUp(end, alignment * Byte.SIZE) / Byte.SIZE,
                List.copyOf(members),
                Type.Struct.Passing.USUAL);
        alignments.put(type, alignment);
        return type;
    }

    private static long roundUp(long amount, long unit) {
        return Math.ceilDiv(amount, unit) * unit;
    }

    private long widthOf(Syntax bits, Type type) {
        long width = constants.applyAsLong(bits);
        if (!type.isScalar() || width < 0 || width > type.size() * Byte.SIZE) {
            throw new ExpressionException(bits.at(), "a " + type.name() + " cannot have this many bits; give fewer");
        }
        return width;
    }

    private long asked(TypeName.Attributes attributes) {
        long alignment = attributes.alignment().map(constants::applyAsLong).orElse(1L);
        if (Long.bitCount(alignment) != 1 || alignment >>> Short.SIZE != 0) {
            throw new ExpressionException(
                    attributes.alignment().orElseThrow().at(), "this is no alignment; give a power of two below 65536");
        }
        return alignment;
    }

    private long alignmentOf(Type type) {
        return switch (type) {
            case Type.Array array -> alignmentOf(array.element());
            case Type.Struct struct ->
                Optional.ofNullable(alignments.get(struct)).orElseGet(() -> inferredAlignment(struct));
            default -> Math.clamp(Long.lowestOneBit(type.size()), 1, 2 * Long.BYTES);
        };
    }

    /** BTF has no alignments. A structure whose size or offsets do not suit its fields' has been packed. */
    private long inferredAlignment(Type.Struct struct) {
        long most = 1;
        for (Type.Member member : struct.members()) {
            long own = alignmentOf(member.type());
            if (member.bits() == 0 && member.bitOffset() % (own * Byte.SIZE) != 0) {
                return 1;
            }
            most = Math.max(most, own);
        }
        return struct.size() % most == 0 ? most : 1;
    }
}
