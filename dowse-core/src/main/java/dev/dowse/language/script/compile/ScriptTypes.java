package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Argument;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.NameTable;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.TypeName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Finds the types that a script names: its own, the probed file's, the kernel's, and the commonest of the C library. */
final class ScriptTypes {
    static final Type CHARACTER = CTypes.named("char").orElseThrow();
    private static final long MOST_ELEMENTS = 1 << 24;

    /** The built-in names that have 32 bits in bpftrace. */
    private static final Set<String> NARROW = Set.of("pid", "tid", "cpid", "cpu", "rand", "numaid");

    private final Lowering lowering;
    private final Program program;
    private final StructLayout layout;
    private final IdentityHashMap<TypeName, Type> defined = new IdentityHashMap<>();
    private final Set<String> open = new HashSet<>();

    /** The enumerators that have their values, among them those of an enumeration that is being worked out. */
    private final Map<String, Long> enumerators = new HashMap<>();

    ScriptTypes(Lowering lowering) {
        this.lowering = lowering;
        this.program = lowering.findings.program;
        this.layout = new StructLayout(this::ofField, lowering.expressions::constant);
    }

    static boolean isString(TypeName type) {
        return (type instanceof TypeName.Array array ? array.element() : type) instanceof TypeName.Named named
                && named.name().equals("string");
    }

    /** The kind of a variable that is declared with a type. */
    ValueKind kindOf(int at, TypeName name) {
        ValueKind kind;
        if (isString(name)) {
            long size = name instanceof TypeName.Array array
                    ? array.count().map(lowering.expressions::constant).orElse(0L)
                    : lowering.findings.textLimit + 1L;
            if (size < 1 || size > Abi.MAX_TEXT + 1) {
                throw new ExpressionException(at, "give this string a size from 1 to " + (Abi.MAX_TEXT + 1));
            }
            return new ValueKind.Text((int) size - 1, false, false);
        } else if (name instanceof TypeName.Of(Syntax syntax)) {
            kind = lowering.expressions.read(at, unevaluated(syntax)).kind();
        } else {
            Operand any = new Operand(of(name), Storage.at(Term.of(0)));
            kind = lowering.expressions.read(at, new CompiledValue.Foreign(any)).kind();
        }
        return kind instanceof ValueKind.Text text ? new ValueKind.Text(text.limit(), false, false) : kind;
    }

    CompiledValue unevaluated(Syntax syntax) {
        return lowering.effects.capture(() -> lowering.expressions.find(syntax)).value();
    }

    Type of(TypeName name) {
        return switch (name) {
            case TypeName.Named named ->
                find(named)
                        .orElseThrow(() -> new ExpressionException(
                                named.at(),
                                "there is no type '" + named.name() + "' here; use one such as int or uint32,"
                                        + " or define it above the probes"));
            case TypeName.Pointer(TypeName target) -> of(target).pointer();
            case TypeName.Array array -> arrayOf(of(array.element()), array);
            case TypeName.Of(Syntax syntax) -> ofArgument(syntax);
            case TypeName.Struct struct -> once(struct, struct.at(), struct.name(), () -> layout.of(struct));
            case TypeName.Enumeration own -> once(own, own.at(), own.name(), () -> enumeration(own));
        };
    }

    /** A field can point to a type that is defined later, or nowhere. */
    private Type ofField(TypeName name) {
        return switch (name) {
            case TypeName.Pointer(TypeName.Named target) ->
                new Type.Pointer(
                        target.name() + " *",
                        () -> find(target).orElse(Type.unknown(target.name())),
                        Type.Pointer.Role.ADDRESS);
            case TypeName.Pointer(TypeName target) -> ofField(target).pointer();
            case TypeName.Array array -> arrayOf(ofField(array.element()), array);
            case TypeName.Named named
            when program.types().get(named.name()) instanceof TypeName.Pointer pointer -> ofField(pointer);
            default -> of(name);
        };
    }

    private Type arrayOf(Type element, TypeName.Array array) {
        long count = array.count().map(lowering.expressions::constant).orElse(-1L);
        if (array.count().isPresent() && (count < 0 || count > MOST_ELEMENTS / Math.max(1, element.size()))) {
            throw new ExpressionException(array.count().get().at(), "an array can have 0 bytes to 16 MB; change this");
        }
        return new Type.Array(element.name() + "[" + (count < 0 ? "" : count) + "]", element, count);
    }

    private Type once(TypeName definition, int at, String name, Supplier<Type> making) {
        Type type = defined.get(definition);
        if (type == null) {
            type = guarded(at, name + " at " + at + " " + System.identityHashCode(definition), name, making);
            defined.put(definition, type);
        }
        return type;
    }

    private Type guarded(int at, String key, String name, Supplier<Type> making) {
        if (!open.add(key)) {
            throw new ExpressionException(at, name + " contains itself; use a pointer");
        }
        try {
            return lowering.part(at, making);
        } finally {
            open.remove(key);
        }
    }

    private Optional<Type> find(TypeName.Named named) {
        String name = named.name();
        Syntax parameter = new Syntax.Name(named.at(), name);
        if (lowering.macros.argumentOf(parameter).isPresent()) {
            return Optional.of(ofArgument(parameter));
        }
        return Optional.ofNullable(program.types().get(name))
                .map(own -> guarded(named.at(), name, name, () -> ofField(own)))
                .or(() -> CTypes.named(name))
                .or(() -> lowering.hit.names().flatMap(names -> names.type(name)))
                .or(() -> lowering.findings.kernel.named(name))
                .or(() ->
                        Optional.ofNullable(Library.program().types().get(name)).map(this::of));
    }

    /** The type that an argument names, or that its value has. */
    Type ofArgument(Syntax argument) {
        LexicalScope.Argument given = lowering.macros.origin(argument);
        return lowering.in(
                given.scope(),
                () -> namedBy(given.syntax()).orElseGet(() -> {
                    CompiledValue value = unevaluated(given.syntax());
                    return switch (value) {
                        case CompiledValue.Whole whole -> whole.type();
                        case CompiledValue.Foreign(Operand operand) -> operand.type();
                        default -> new Type.Opaque(value.kind().description(), sizeOf(given.syntax(), value));
                    };
                }));
    }

    private Optional<Type> namedBy(Syntax syntax) {
        return switch (syntax) {
            case Construct.TypeArgument(int _, TypeName type) -> Optional.of(of(type));
            case Syntax.Name(int at, String name)
            when !Builtins.NAMES.contains(name) && !lowering.macros.isMacro(syntax) ->
                find(new TypeName.Named(at, name));
            default -> Optional.empty();
        };
    }

    long sizeOf(Syntax argument) {
        LexicalScope.Argument given = lowering.macros.origin(argument);
        return lowering.in(
                given.scope(),
                () -> namedBy(given.syntax())
                        .map(Type::size)
                        .orElseGet(() -> sizeOf(given.syntax(), unevaluated(given.syntax()))));
    }

    /** The size that a value has in bpftrace, where a number in digits has the smallest type that holds it. */
    long sizeOf(Syntax syntax, CompiledValue value) {
        return switch (syntax) {
            case Syntax.Numeral(int _, long number)
            when number >= 0 ->
                IntStream.of(Byte.SIZE, Short.SIZE, Integer.SIZE, Long.SIZE)
                                .filter(bits -> number >> (bits - 1) == 0)
                                .findFirst()
                                .orElseThrow()
                        / Byte.SIZE;
            case Syntax.Name(int _, String name) when NARROW.contains(name) -> Integer.BYTES;
            default -> sizeOf(value);
        };
    }

    private static long sizeOf(CompiledValue value) {
        return switch (value) {
            case CompiledValue.Whole whole -> whole.type().size();
            case CompiledValue.Foreign(Operand operand) -> operand.type().size();
            case CompiledValue.Text text -> text.limit() + 1L;
            case CompiledValue.Compound other -> other.kind().size();
        };
    }

    private Type enumeration(TypeName.Enumeration definition) {
        SequencedMap<String, Long> values = new LinkedHashMap<>();
        long next = 0;
        for (TypeName.Enumerator enumerator : definition.enumerators()) {
            long value = enumerator.value().map(lowering.expressions::constant).orElse(next);
            values.put(enumerator.name(), value);
            enumerators.put(enumerator.name(), value);
            next = value + 1;
        }
        boolean isSigned = values.values().stream().anyMatch(value -> value < 0);
        boolean isNarrow = values.values().stream()
                .allMatch(value -> isSigned ? value == value.intValue() : value >>> Integer.SIZE == 0);
        return new Type.Enumeration(definition.name(), isNarrow ? Integer.BYTES : Long.BYTES, isSigned, values);
    }

    /** An enumerator that the script defines. */
    Optional<CompiledValue> ownEnumerator(String name) {
        return Optional.ofNullable(program.enumerations().get(name))
                .map(definition -> enumerators.containsKey(name) && !defined.containsKey(definition)
                        ? CompiledValue.Whole.signed(enumerators.get(name))
                        : enumerator((Type.Enumeration) of(definition), name));
    }

    /** An enumerator is printed by its name, and computed with as a signed number. */
    private static CompiledValue enumerator(Type.Enumeration type, String name) {
        return new CompiledValue.Whole(
                new Type.Enumeration(type.name(), Long.BYTES, true, type.values()),
                Term.of(requireNonNull(type.values().get(name))));
    }

    /** One of the kernel's enumerators, or a constant that the headers of the kernel or the C library define. */
    Optional<CompiledValue> systemConstant(String name) {
        String syscall = name.replaceFirst("^(__NR|SYS)_", "");
        return lowering.findings
                .kernel
                .enumerationOf(name)
                .map(type -> enumerator(type, name))
                .or(() -> Argument.constant(name)
                        .or(() -> Optional.ofNullable(
                                        Library.program().enumerations().get(name))
                                .map(definition -> ((Type.Enumeration) of(definition))
                                        .values()
                                        .get(name)))
                        .or(() -> NameTable.SYSCALLS.names().entrySet().stream()
                                .filter(entry -> !syscall.equals(name)
                                        && entry.getValue().equals(syscall))
                                .map(Map.Entry::getKey)
                                .findFirst())
                        .map(CompiledValue.Whole::signed));
    }
}
