package dev.dowse.language.expr;

import dev.dowse.abi.Abi;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Gives an expression its types, and lowers it to terms. */
public final class Compiler {
    private static final Pattern ARGUMENT = Pattern.compile("arg\\d{1,2}");

    private final Names names;
    private final Functions functions = new Functions(this);

    public Compiler(Names names) {
        this.names = names;
    }

    /** Compiles an expression; throws {@link ExpressionException} if it is not valid at this place. */
    public Meaning meaning(Syntax syntax) {
        Meaning meaning =
                switch (syntax) {
                    case Syntax.Numeral number ->
                        Operand.of(number.value() < 0 ? CTypes.UNSIGNED_LONG : CTypes.LONG, Term.of(number.value()));
                    case Syntax.Text text -> new Characters.Literal(text.bytes());
                    case Syntax.Name name -> named(name).orElseThrow(() -> unknown(name));
                    case Syntax.Builtin builtin -> builtin(builtin);
                    case Syntax.Unary unary -> unary(unary);
                    case Syntax.Binary binary -> binary(binary);
                    case Syntax.Conditional conditional -> conditional(conditional);
                    case Syntax.Member member -> member(member);
                    case Syntax.Index index -> index(index);
                    case Syntax.Cast cast -> cast(cast);
                    case Syntax.Call call -> functions.call(call);
                    case Syntax.OfScript _ -> throw new IllegalArgumentException("only a script has " + syntax);
                };
        return meaning instanceof Operand operand ? operand.referent() : meaning;
    }

    /** Compiles a condition to a term that is not zero if the condition holds. */
    public Term condition(Syntax syntax) {
        return scalar(syntax).value();
    }

    Operand operand(Syntax syntax) {
        return operand(syntax, meaning(syntax));
    }

    private static Operand operand(Syntax syntax, Meaning meaning) {
        if (meaning instanceof Operand operand) {
            return operand;
        }
        throw new ExpressionException(
                syntax.at(), "this is text, and not a number; compare it with == or startswith()");
    }

    Operand scalar(Syntax syntax) {
        return scalar(syntax, meaning(syntax));
    }

    /** An expression's value as a whole number or a pointer. An array stands for its address. */
    public static Operand scalar(Syntax syntax, Meaning meaning) {
        Operand operand = operand(syntax, meaning);
        Type type = operand.type();
        if (type instanceof Type.Array array) {
            return Operand.of(array.element().pointer(), operand.storage().address());
        }
        if (type.isScalar()) {
            return operand;
        }
        String advice =
                switch (type) {
                    case Type.Real _ -> "floating-point values can only be shown";
                    case Type.Struct _ -> "name one of its fields";
                    default -> "use another value";
                };
        throw new ExpressionException(syntax.at(), "this " + type.name() + " is not a whole number; " + advice);
    }

    private Optional<Meaning> named(Syntax.Name syntax) {
        String name = syntax.name();
        return names.local(name)
                .<Meaning>map(local -> local)
                .or(() -> builtin(name))
                .or(() -> names.global(name))
                .or(() -> constant(name));
    }

    private static Optional<Meaning> constant(String name) {
        return switch (name) {
            case "true", "false" -> Optional.of(Operand.of(CTypes.BOOL, Term.of(name.equals("true") ? 1 : 0)));
            case "NULL", "nullptr", "nil" -> Optional.of(Operand.of(new Type.Nothing().pointer(), Term.of(0)));
            default -> Optional.empty();
        };
    }

    private Optional<Meaning> builtin(String name) {
        if (ARGUMENT.matcher(name).matches()) {
            return names.argument(Integer.parseInt(name.substring(3))).map(argument -> argument);
        }
        return switch (name) {
            case "ret", "retval" -> names.result().map(result -> result);
            case "duration" ->
                names.isTimed() ? Optional.of(Operand.of(CTypes.LONG, Term.Input.DURATION)) : Optional.empty();
            case "pid" -> Optional.of(Operand.of(CTypes.LONG, new Term.Input(Abi.INPUT_PID)));
            case "tid" -> Optional.of(Operand.of(CTypes.LONG, new Term.Input(Abi.INPUT_TID)));
            case "cpu" -> Optional.of(Operand.of(CTypes.LONG, new Term.Input(Abi.INPUT_CPU)));
            case "comm" -> Optional.of(new Characters.ThreadName());
            default -> Optional.empty();
        };
    }

    private Meaning builtin(Syntax.Builtin syntax) {
        return builtin(syntax.name())
                .orElseGet(() -> register(
                        syntax,
                        List.of(syntax.name()),
                        examples -> "there is no register '" + syntax.name() + "'; use $" + String.join(", $", examples)
                                + " and the like"));
    }

    /** The first of some spellings that is a register's. {@code advice} says how to write one, given examples. */
    Operand register(Syntax syntax, List<String> spellings, Function<List<String>, String> advice) {
        Names.RegisterNames registers = names.registers()
                .orElseThrow(() -> new ExpressionException(
                        syntax.at(), "there are no registers here; " + names.advice(spellings.getFirst())));
        return spellings.stream()
                .flatMap(name -> registers.registerNamed(name).stream())
                .findFirst()
                .map(register -> Operand.of(CTypes.UNTYPED, register))
                .orElseThrow(() -> new ExpressionException(syntax.at(), advice.apply(registers.exampleRegisters())));
    }

    private ExpressionException unknown(Syntax.Name name) {
        String advice =
                switch (name.name()) {
                    case "ret", "retval" -> "only call:, uretprobe: and kretprobe: have it";
                    case "duration" -> "only call: and uretprobe: have it";
                    default -> names.advice(name.name());
                };
        return new ExpressionException(name.at(), "there is no '" + name.name() + "' here; " + advice);
    }

    private Operand unary(Syntax.Unary unary) {
        if (unary.operator().equals("&")) {
            Operand operand = operand(unary.operand());
            return Operand.of(operand.type().pointer(), operand.storage().address());
        }
        Operand operand = scalar(unary.operand());
        return switch (unary.operator()) {
            case "*" -> pointee(unary, operand);
            case "!" -> Operand.of(CTypes.BOOL, operand.value().not());
            case "~" -> Operand.of(Arithmetic.widened(operand), operand.value().apply(Operator.XOR, -1));
            case "-" -> Operand.of(CTypes.LONG, Term.of(0).apply(Operator.SUBTRACT, operand.value()));
            default -> operand;
        };
    }

    /** The value that an operand points to. An untyped number points to another untyped number. */
    public static Operand pointee(Syntax syntax, Operand operand) {
        Operand target = operand.type() instanceof Type.Pointer
                ? operand.pointee()
                : new Operand(CTypes.UNTYPED, Storage.at(operand.value()));
        if (target.type() instanceof Type.Nothing
                || (!operand.isUntyped() && !(operand.type() instanceof Type.Pointer))) {
            throw new ExpressionException(
                    syntax.at(), "this " + operand.type().name() + " points to no value; cast it, as in *(long *)");
        }
        return target;
    }

    private Operand binary(Syntax.Binary binary) {
        if (binary.operator().equals("&&") || binary.operator().equals("||")) {
            Term left = condition(binary.left());
            Term right = condition(binary.right()).not().not();
            return Operand.of(
                    CTypes.BOOL,
                    binary.operator().equals("&&")
                            ? Term.choice(left, right, Term.of(0))
                            : Term.choice(left, Term.of(1), right));
        }
        Meaning left = meaning(binary.left());
        Meaning right = enumerator(left, binary.right()).orElseGet(() -> meaning(binary.right()));
        boolean equates = binary.operator().equals("==") || binary.operator().equals("!=");
        if (equates && (Functions.isText(left) || Functions.isText(right))) {
            Term differ = Functions.difference(binary, left, right).not();
            return Operand.of(CTypes.BOOL, binary.operator().equals("==") ? differ : differ.not());
        }
        return Arithmetic.inFilter(binary, scalar(binary.left(), left), scalar(binary.right(), right));
    }

    /** A value of the other operand's enumeration, which needs no qualifier. */
    private static Optional<Meaning> enumerator(Meaning other, Syntax syntax) {
        if (other instanceof Operand(Type.Enumeration type, Storage _)
                && syntax instanceof Syntax.Name(int _, String name)) {
            return Optional.ofNullable(type.values().get(name.substring(name.lastIndexOf(':') + 1)))
                    .map(value -> Operand.of(type, Term.of(value)));
        }
        return Optional.empty();
    }

    private Operand conditional(Syntax.Conditional conditional) {
        Term condition = condition(conditional.condition());
        Operand then = scalar(conditional.then());
        Operand otherwise = scalar(conditional.otherwise());
        Type type = then.type().name().equals(otherwise.type().name()) || then.type() instanceof Type.Pointer
                ? then.type()
                : Arithmetic.common(then, otherwise);
        return Operand.of(type, Term.choice(condition, then.value(), otherwise.value()));
    }

    /** Compiles the access to a field. Either of "." and "->" follows a pointer. */
    private Meaning member(Syntax.Member member) {
        // Go qualifies its globals with a dot, as in main.count.
        if (member.owner() instanceof Syntax.Name owner && named(owner).isEmpty()) {
            return names.global(owner.name() + "." + member.name()).orElseThrow(() -> unknown(owner));
        }
        return member(member, meaning(member.owner()));
    }

    public static Operand member(Syntax.Member member, Meaning whole) {
        Operand owner = operand(member.owner(), whole).pointee();
        if (isLost(owner)) {
            return owner;
        }
        return owner.member(member.name())
                .or(() -> owner.member("__" + member.name()))
                .orElseThrow(() -> new ExpressionException(
                        member.at(),
                        owner.type().name() + " has no field '" + member.name() + "'; " + fieldsOf(owner.type())));
    }

    static boolean isLost(Operand operand) {
        return operand.isUntyped() && operand.value() instanceof Term.Missing;
    }

    private static String fieldsOf(Type type) {
        return switch (type) {
            case Type.Struct struct ->
                struct.members().stream().map(Type.Member::name).collect(Collectors.joining(", ", "it has ", ""));
            case Type.Opaque _ -> "the debug information does not describe it";
            default -> "cast it to a structure's pointer, as in ((struct request *)arg0)";
        };
    }

    private Operand index(Syntax.Index index) {
        return element(index, operand(index.array()), scalar(index.index()).value());
    }

    public static Operand element(Syntax.Index index, Operand array, Term position) {
        if (array.type() instanceof Type.Array type && position instanceof Term.Constant(long at)) {
            if (at < 0 || (type.count() > 1 && at >= type.count())) {
                throw new ExpressionException(
                        index.index().at(), "this is outside the " + type.name() + "; count from 0");
            }
            return array.element(type.element(), at);
        }
        // The slices and strings of Go and Rust.
        Operand start = Stream.of("array", "str", "data_ptr")
                .flatMap(field -> array.member(field).stream())
                .filter(field -> field.type() instanceof Type.Pointer)
                .findFirst()
                .orElse(array);
        Operand pointer = scalar(index.array(), start);
        Type element = pointee(index, pointer).type();
        if (element.size() == 0 && !position.equals(Term.of(0))) {
            return new Operand(element, Storage.missing("the size of its elements is not known"));
        }
        return new Operand(
                element,
                Storage.at(pointer.value().apply(Operator.ADD, position.apply(Operator.MULTIPLY, element.size()))));
    }

    private Operand cast(Syntax.Cast cast) {
        Type type = CTypes.named(cast.type())
                .or(() -> names.type(CTypes.unqualified(cast.type())))
                .orElseThrow(() -> new ExpressionException(
                        cast.at(),
                        "there is no type '" + cast.type() + "' here; use one such as int or uint32_t,"
                                + " or one that the debug information has"));
        for (int i = 0; i < cast.stars(); i++) {
            type = type.pointer();
        }
        if (!type.isScalar()) {
            throw new ExpressionException(
                    cast.at(),
                    "a value cannot be cast to " + type.name() + "; cast its address, as in *(" + type.name() + " *)");
        }
        Term value = scalar(cast.operand()).value();
        return Operand.of(type, type.equals(CTypes.BOOL) ? value.not().not() : value);
    }
}
