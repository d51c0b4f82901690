package dev.dowse.binary.dwarf;

import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLocation;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Converts DWARF's types to the expression language's. */
final class Types {
    private static final int OP_PLUS_CONSTANT = 0x23;

    private final DebugInfo info;
    private final Map<Die, Type> known = new HashMap<>();
    private int depth;

    Types(DebugInfo info) {
        this.info = info;
    }

    /** The type of a variable, or a function's result. */
    Type typeOf(Die holder) {
        return of(holder.reference(Dw.AT_TYPE));
    }

    Type of(@Nullable Die die) {
        if (die == null) {
            return new Type.Nothing();
        }
        Type type = known.get(die);
        if (type == null) {
            // A placeholder ends the recursion if the type holds itself.
            known.put(die, Type.unknown("a damaged type"));
            type = ++depth < Dw.MAX_DEPTH ? convert(unwrapped(die), Spelling.of(die)) : Type.unknown("a nested type");
            depth--;
            known.put(die, type);
        }
        return type;
    }

    /** A type without its typedefs and qualifiers. */
    static @Nullable Die unwrapped(@Nullable Die outer) {
        Die die = outer;
        for (int i = 0; die != null && i < Dw.MAX_DEPTH; i++) {
            switch (die.tag()) {
                case Dw.TAG_TYPEDEF, Dw.TAG_CONST, Dw.TAG_VOLATILE, Dw.TAG_RESTRICT, Dw.TAG_ATOMIC ->
                    die = die.reference(Dw.AT_TYPE);
                default -> {
                    return die.hasOwn(Dw.AT_SIGNATURE) ? die.ownReference(Dw.AT_SIGNATURE) : die;
                }
            }
        }
        return null;
    }

    private Type convert(@Nullable Die die, String name) {
        if (die == null) {
            return new Type.Nothing();
        }
        long size = Math.max(0, die.number(Dw.AT_BYTE_SIZE).orElse(0));
        int tag = die.tag();
        return switch (tag) {
            case Dw.TAG_BASE -> base(die, name, size);
            case Dw.TAG_POINTER, Dw.TAG_REFERENCE, Dw.TAG_RVALUE_REFERENCE ->
                new Type.Pointer(
                        name, () -> typeOf(die), tag == Dw.TAG_POINTER ? useOf(die) : Type.Pointer.Role.REFERENCE);
            case Dw.TAG_UNSPECIFIED -> new Type.Pointer(name, Type.Nothing::new, Type.Pointer.Role.ADDRESS);
            // A function value in Go is a pointer.
            case Dw.TAG_SUBROUTINE_TYPE ->
                size == Long.BYTES
                        ? new Type.Pointer(name, Type.Nothing::new, Type.Pointer.Role.ADDRESS)
                        : new Type.Opaque(name, 0);
            case Dw.TAG_ENUMERATION -> enumeration(die, name, size);
            case Dw.TAG_ARRAY -> die.flag(Dw.AT_GNU_VECTOR) ? new Type.Opaque(name, size) : array(die, name);
            case Dw.TAG_STRUCTURE, Dw.TAG_CLASS, Dw.TAG_UNION ->
                completed(die, die.hasOwn(Dw.AT_DECLARATION) ? definition(die, name) : struct(die, name, size));
            default -> new Type.Opaque(name, size);
        };
    }

    private Type completed(Die die, Type described) {
        boolean isWhole = described instanceof Type.Struct struct
                && struct.members().stream().noneMatch(member -> member.type() instanceof Type.Opaque);
        return isWhole
                ? described
                : LibraryTypes.of(info, die, described.name()).orElse(described);
    }

    /** Whether a pointer is to text, found without converting a structure that it points to. */
    private Type.Pointer.Role useOf(Die pointer) {
        Die target = unwrapped(pointer.reference(Dw.AT_TYPE));
        return target != null && target.tag() == Dw.TAG_BASE && of(target).isCharacter()
                ? Type.Pointer.Role.TEXT
                : Type.Pointer.Role.ADDRESS;
    }

    private static Type base(Die die, String name, long size) {
        int encoding = Dw.number(die, Dw.AT_ENCODING);
        if (encoding == 0x04) {
            return new Type.Real(name, size);
        }
        if (size == 0) {
            return new Type.Nothing();
        }
        boolean isWhole =
                encoding == 0x01 || encoding == 0x02 || (encoding >= 0x05 && encoding <= 0x08) || encoding == 0x10;
        Type.Whole.Use use = encoding == 0x02
                ? Type.Whole.Use.TRUTH
                : die.text(Dw.AT_NAME).equals("char") && size == 1 ? Type.Whole.Use.CHARACTER : Type.Whole.Use.NUMBER;
        return isWhole && size <= Long.BYTES
                ? new Type.Whole(name, size, encoding == 0x05 || encoding == 0x06, use)
                : new Type.Opaque(name, size);
    }

    private Type enumeration(Die die, String name, long size) {
        if (size == 0 || size > Long.BYTES) {
            return new Type.Opaque(name, size);
        }
        List<Die> enumerators = die.children().stream()
                .filter(child -> child.tag() == Dw.TAG_ENUMERATOR)
                .toList();
        boolean signed = die.has(Dw.AT_TYPE)
                ? typeOf(die).signed()
                : enumerators.stream()
                        .anyMatch(child -> child.number(Dw.AT_CONST_VALUE).orElse(0) < 0);
        SequencedMap<String, Long> values = new LinkedHashMap<>();
        for (Die child : enumerators) {
            Term value = Term.of(child.number(Dw.AT_CONST_VALUE).orElse(0)).extended((int) size * Byte.SIZE, signed);
            values.put(child.text(Dw.AT_NAME).replaceAll("[^!-~]", "?"), ((Term.Constant) value).value());
        }
        return new Type.Enumeration(name, size, signed, values);
    }

    /** The lengths of an array's dimensions; each is negative if it is not known. */
    static List<Long> dimensions(Die array) {
        return array.children().stream()
                .filter(child -> child.tag() == Dw.TAG_SUBRANGE)
                .map(range -> range.number(Dw.AT_COUNT)
                        .orElse(range.number(Dw.AT_UPPER_BOUND).orElse(-2) + 1))
                .toList();
    }

    private Type array(Die die, String name) {
        Type type = typeOf(die);
        List<Long> dimensions = dimensions(die);
        for (int i = dimensions.size() - 1; i >= 0; i--) {
            // Rows of a length that is only known at run time cannot be stepped over.
            type = i > 0 && dimensions.get(i) < 0
                    ? Type.unknown("an array of variable length")
                    : new Type.Array(
                            i == 0 ? name : type.name() + "[" + dimensions.get(i) + "]", type, dimensions.get(i));
        }
        return type;
    }

    /** A unit that only points to a structure may not describe it. Others that do must agree on its size. */
    private Type definition(Die declaration, String name) {
        List<Die> found = info.declared(declaration.text(Dw.AT_NAME), null)
                .filter(declared -> Dw.isAggregate(declared.tag()))
                .map(Declarations.Declared::die)
                .limit(8)
                .toList();
        return found.stream().map(die -> die.number(Dw.AT_BYTE_SIZE)).distinct().count() == 1
                ? convert(found.getFirst(), name)
                : Type.unknown(name);
    }

    private Type struct(Die die, String name, long size) {
        List<Type.Member> members = new ArrayList<>();
        Type.Struct.Passing passing = StructPassing.of(die);
        for (Die child : die.children()) {
            int tag = child.tag();
            if (tag == Dw.TAG_VARIANT_PART) {
                return new Type.Opaque(name, size);
            }
            if ((tag != Dw.TAG_MEMBER && tag != Dw.TAG_INHERITANCE) || child.hasOwn(Dw.AT_DECLARATION)) {
                continue;
            }
            Type type = typeOf(child);
            Type inner = type instanceof Type.Array array ? array.element() : type;
            passing = StructPassing.with(passing, inner);
            String own = child.text(Dw.AT_NAME);
            OptionalLong offset = bitOffset(child, type);
            if (offset.isEmpty() || child.flag(Dw.AT_ARTIFICIAL)) {
                continue;
            }
            if (own.isEmpty() && type instanceof Type.Struct part) {
                part.members()
                        .forEach(member -> members.add(new Type.Member(
                                member.name(), member.type(), offset.getAsLong() + member.bitOffset(), member.bits())));
            } else if (!own.isEmpty()) {
                int bits = type.isScalar() ? Math.clamp(Dw.number(child, Dw.AT_BIT_SIZE), 0, Long.SIZE) : 0;
                members.add(new Type.Member(own, type, offset.getAsLong(), bits));
            }
        }
        return new Type.Struct(name, size, List.copyOf(members), StructPassing.declared(die, passing));
    }

    /** A member's offset in bits; empty for a virtual base, whose place depends on the object. */
    private static OptionalLong bitOffset(Die member, Type type) {
        if (member.has(Dw.AT_DATA_BIT_OFFSET)) {
            return member.number(Dw.AT_DATA_BIT_OFFSET);
        }
        long bytes = member.number(Dw.AT_MEMBER_LOCATION).orElse(0);
        if (member.block(Dw.AT_MEMBER_LOCATION).isPresent()) {
            List<DwarfLocation.Operation> steps = member.locations(Dw.AT_MEMBER_LOCATION).stream()
                    .flatMap(location -> location.operations().stream())
                    .toList();
            if (steps.size() != 1 || steps.getFirst().code() != OP_PLUS_CONSTANT) {
                return OptionalLong.empty();
            }
            bytes = steps.getFirst().first();
        }
        // Before DWARF 4, and in GCC's DWARF 4, bits count from the top of the word that holds them.
        long fromBottom = member.has(Dw.AT_BIT_OFFSET)
                ? member.number(Dw.AT_BYTE_SIZE).orElse(type.size()) * Byte.SIZE
                        - member.number(Dw.AT_BIT_OFFSET).orElse(0)
                        - Dw.number(member, Dw.AT_BIT_SIZE)
                : 0;
        return OptionalLong.of(bytes * Byte.SIZE + fromBottom);
    }
}
