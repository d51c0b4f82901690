package dev.dowse.plan.kernel;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.Type;
import dev.dowse.linux.kernel.Btf;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** The types of the running kernel, without its modules'. They are read when they are first asked for. */
public final class KernelTypes {
    private static final int SIGNED = 1 << 24;
    private static final int BOOLEAN = 4 << 24;

    /** The types of a function. */
    record Prototype(SequencedMap<String, Type> parameters, Type result) {}

    private final Map<Integer, Type> known = new HashMap<>();
    private final Map<String, Integer> types = new HashMap<>();
    private final Map<String, Integer> functions = new HashMap<>();
    private final Map<String, Optional<Type.Enumeration>> enumerators = new HashMap<>();
    private @Nullable Btf entries;
    private boolean isRead;

    private void read() {
        if (!isRead) {
            isRead = true;
            Btf.read().ifPresent(this::index);
        }
    }

    private void index(Btf btf) {
        entries = btf;
        btf.ids().forEach(id -> {
            switch (btf.kind(id)) {
                case FUNCTION -> functions.put(btf.name(id), btf.sizeOrType(id));
                case STRUCT, UNION, ENUM, ENUM64, TYPEDEF -> types.putIfAbsent(spelling(btf, id), id);
                default -> {}
            }
        });
    }

    /** The type of a name such as {@code struct file} or {@code gfp_t}. */
    public Optional<Type> named(String name) {
        read();
        return Optional.ofNullable(types.get(name)).map(id -> type(requireNonNull(entries), id));
    }

    /** The enumeration that has an enumerator such as {@code TCP_CLOSE}. */
    public Optional<Type.Enumeration> enumerationOf(String name) {
        read();
        Btf btf = entries;
        return btf == null
                ? Optional.empty()
                : enumerators.computeIfAbsent(
                        name,
                        _ -> btf.ids()
                                .filter(id -> btf.kind(id) == Btf.Kind.ENUM || btf.kind(id) == Btf.Kind.ENUM64)
                                .mapToObj(id -> enumeration(btf, id, spelling(btf, id)))
                                .filter(type -> type.values().containsKey(name))
                                .findFirst());
    }

    Optional<Long> enumerator(String name) {
        return enumerationOf(name).map(type -> type.values().get(name));
    }

    Optional<Prototype> prototype(String function) {
        read();
        return Optional.ofNullable(functions.get(function)).map(id -> prototype(requireNonNull(entries), id));
    }

    private Prototype prototype(Btf btf, int id) {
        SequencedMap<String, Type> parameters = new LinkedHashMap<>();
        // "..." is a last parameter of type void.
        for (int i = 0; i < btf.parts(id) && btf.word(id, i, 1) != 0; i++) {
            String name = btf.text(btf.word(id, i, 0));
            parameters.put(name.isEmpty() ? "arg" + i : name, type(btf, btf.word(id, i, 1)));
        }
        return new Prototype(parameters, type(btf, btf.sizeOrType(id)));
    }

    private static String spelling(Btf btf, int id) {
        return switch (btf.kind(id)) {
            case VOID -> "void";
            case POINTER -> spelling(btf, btf.sizeOrType(id)).replaceFirst("[^*]$", "$0 ") + "*";
            case ARRAY -> spelling(btf, btf.word(id, 0, 0)) + "[" + btf.word(id, 0, 2) + "]";
            case STRUCT -> "struct " + btf.name(id);
            case UNION -> "union " + btf.name(id);
            case FORWARD -> (btf.isFlagged(id) ? "union " : "struct ") + btf.name(id);
            case ENUM, ENUM64 -> "enum " + btf.name(id);
            case CONST ->
                btf.kind(btf.sizeOrType(id)) == Btf.Kind.POINTER
                        ? spelling(btf, btf.sizeOrType(id))
                        : "const " + spelling(btf, btf.sizeOrType(id));
            case VOLATILE, RESTRICT, TYPE_TAG -> spelling(btf, btf.sizeOrType(id));
            case PROTOTYPE -> "function";
            default -> btf.name(id);
        };
    }

    private static int unqualified(Btf btf, int id) {
        return switch (btf.kind(id)) {
            case TYPEDEF, VOLATILE, CONST, RESTRICT, TYPE_TAG -> unqualified(btf, btf.sizeOrType(id));
            default -> id;
        };
    }

    private Type type(Btf btf, int id) {
        Type type = known.get(id);
        if (type == null) {
            type = build(btf, unqualified(btf, id), spelling(btf, id));
            known.put(id, type);
        }
        return type;
    }

    private Type build(Btf btf, int id, String name) {
        return switch (btf.kind(id)) {
            case VOID -> new Type.Nothing();
            case INT -> whole(btf, id, name);
            case FLOAT -> new Type.Real(name, btf.sizeOrType(id));
            case POINTER -> {
                int target = btf.sizeOrType(id);
                // The kernel's "char *" is a buffer as often as not, and a "const char *" a string.
                boolean isText = spelling(btf, target).equals("const char");
                yield new Type.Pointer(
                        name, () -> type(btf, target), isText ? Type.Pointer.Role.TEXT : Type.Pointer.Role.ADDRESS);
            }
            case ARRAY ->
                new Type.Array(name, type(btf, btf.word(id, 0, 0)), btf.word(id, 0, 2) == 0 ? -1 : btf.word(id, 0, 2));
            case STRUCT, UNION ->
                new Type.Struct(name, btf.sizeOrType(id), members(btf, id, 0), Type.Struct.Passing.USUAL);
            case ENUM, ENUM64 -> enumeration(btf, id, name);
            default -> Type.unknown(name);
        };
    }

    private static Type whole(Btf btf, int id, String name) {
        int encoding = btf.word(id, 0, 0);
        Type.Whole.Use use = (encoding & BOOLEAN) != 0
                ? Type.Whole.Use.TRUTH
                : btf.name(id).equals("char") ? Type.Whole.Use.CHARACTER : Type.Whole.Use.NUMBER;
        int size = btf.sizeOrType(id);
        return size > Long.BYTES
                ? new Type.Opaque(name, size)
                : new Type.Whole(name, size, (encoding & SIGNED) != 0, use);
    }

    private List<Type.Member> members(Btf btf, int id, long base) {
        List<Type.Member> members = new ArrayList<>();
        for (int i = 0; i < btf.parts(id); i++) {
            String name = btf.text(btf.word(id, i, 0));
            int type = btf.word(id, i, 1);
            int place = btf.word(id, i, 2);
            long offset = base + (btf.isFlagged(id) ? place & 0xffffff : place);
            Btf.Kind kind = btf.kind(unqualified(btf, type));
            if (!name.isEmpty()) {
                members.add(new Type.Member(name, type(btf, type), offset, btf.isFlagged(id) ? place >>> 24 : 0));
            } else if (kind == Btf.Kind.STRUCT || kind == Btf.Kind.UNION) {
                members.addAll(members(btf, unqualified(btf, type), offset));
            }
        }
        return members;
    }

    private static Type.Enumeration enumeration(Btf btf, int id, String name) {
        SequencedMap<String, Long> values = new LinkedHashMap<>();
        boolean isWide = btf.kind(id) == Btf.Kind.ENUM64;
        for (int i = 0; i < btf.parts(id); i++) {
            int low = btf.word(id, i, 1);
            long high = isWide ? btf.word(id, i, 2) : btf.isFlagged(id) ? low >> 31 : 0;
            values.put(btf.text(btf.word(id, i, 0)), high << Integer.SIZE | Integer.toUnsignedLong(low));
        }
        return new Type.Enumeration(name, btf.sizeOrType(id), btf.isFlagged(id), values);
    }
}
