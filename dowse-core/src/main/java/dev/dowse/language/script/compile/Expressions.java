package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** A probe hit's expressions: C's, with bpftrace's names and its rules for signs, and with the script's own values. */
record Expressions(Lowering lowering) {
    /** Compiles an expression, and leaves a value of the target's where it lies. */
    CompiledValue find(Syntax syntax) {
        return lowering.part(
                syntax.at(),
                () -> lowering.macros
                        .expand(syntax, this::find, lowering.statements::valueOf)
                        .orElseGet(() -> syntax instanceof Construct form ? ofScript(form) : ofC(syntax)));
    }

    private CompiledValue ofC(Syntax syntax) {
        Operators operators = new Operators(lowering);
        return switch (syntax) {
            case Syntax.Numeral(int _, long value) ->
                new CompiledValue.Whole(value < 0 ? CTypes.UNTYPED : CTypes.LONG, Term.of(value));
            case Syntax.Text(int _, ByteString bytes) -> Texts.literal(syntax.at(), bytes);
            case Syntax.Name name -> new Builtins(lowering).named(name);
            case Syntax.Call call -> new ValueFunctions(lowering).call(call);
            case Syntax.Member member -> member(member);
            case Syntax.Index index -> element(index);
            case Syntax.Unary unary -> operators.unary(unary);
            case Syntax.Binary binary -> operators.binary(binary);
            case Syntax.Conditional(int at, Syntax condition, Syntax then, Syntax otherwise) ->
                operators.choice(at, condition(condition), () -> value(then), () -> value(otherwise));
            default -> throw new ExpressionException(syntax.at(), "a register is named as in reg(\"di\"); write it so");
        };
    }

    private CompiledValue ofScript(Construct form) {
        Operators operators = new Operators(lowering);
        return switch (form) {
            case Construct.Variable variable -> lowering.variables.read(variable);
            case Construct.Parameter parameter -> new ScriptParameters(lowering).positional(parameter);
            case Construct.MapItem item -> lowering.maps.read(item);
            case Construct.Tuple tuple -> CompiledValue.Compound.tuple(values(tuple.items()), tuple.names());
            case Construct.Increment increment -> operators.increment(increment);
            case Construct.Block block ->
                lowering.statements.valueOf(block, lowering.scope().block(block.at()));
            case Construct.Branch branch -> branch(branch);
            case Construct.Fallback(int at, Syntax first, Syntax otherwise) -> {
                CompiledValue value = lowering.effects.saved(at, value(first));
                yield operators.choice(at, condition(first.at(), value), () -> value, () -> value(otherwise));
            }
            case Construct.Conversion conversion -> new Conversions(lowering).cast(conversion);
            case Construct.TypeArgument type ->
                throw new ExpressionException(type.at(), "this is a type, and not a value; cast a value to it");
        };
    }

    private CompiledValue branch(Construct.Branch branch) {
        Term condition = conditionOf(branch);
        Supplier<Syntax> otherwise = () -> branch.otherwise()
                .orElseThrow(() -> new ExpressionException(branch.at(), "this gives no value; add an else"));
        return branch.isComptime()
                ? find(condition.equals(Term.of(0)) ? otherwise.get() : branch.then())
                : new Operators(lowering)
                        .choice(branch.at(), condition, () -> value(branch.then()), () -> value(otherwise.get()));
    }

    Term conditionOf(Construct.Branch branch) {
        Term condition = condition(branch.condition());
        if (branch.isComptime() && !(condition instanceof Term.Constant)) {
            throw new ExpressionException(
                    branch.condition().at(), "this is not known before the script runs; leave out comptime");
        }
        return condition;
    }

    /** Compiles an expression. An array of characters becomes a string, as does a string of Go, Rust or C++. */
    CompiledValue value(Syntax syntax) {
        return read(syntax.at(), find(syntax));
    }

    CompiledValue read(int at, CompiledValue found) {
        if (!(found instanceof CompiledValue.Foreign(Operand operand))) {
            return found;
        }
        Type type = operand.type();
        if (type.isScalar()) {
            return new CompiledValue.Whole(type, operand.value());
        }
        if (!(type instanceof Type.Array || type instanceof Type.Struct)) {
            throw new ExpressionException(
                    at, "this " + type.name() + " is neither a whole number nor a string; use another value");
        }
        int limit = type instanceof Type.Array array && array.count() > 0
                ? (int) Math.min(array.count(), Abi.MAX_TEXT)
                : lowering.findings.textLimit;
        return Characters.in(
                        type instanceof Type.Array array && array.element().isCharacter()
                                ? inMemory(at, operand)
                                : operand)
                .<CompiledValue>map(characters -> new CompiledValue.Text(characters, limit))
                .orElse(found);
    }

    /** A structure or an array that has an address, which it gets by being copied if it is a constant or in registers. */
    Operand inMemory(int at, Operand operand) {
        CompiledValue.Foreign value = new CompiledValue.Foreign(operand);
        return operand.storage().address() instanceof Term.Missing
                ? ((CompiledValue.Foreign) lowering.layout.settled(at, value, value.kind())).operand()
                : operand;
    }

    List<CompiledValue> values(List<Syntax> all) {
        return lowering.effects.inOrder(
                all.isEmpty() ? 0 : all.getFirst().at(),
                all.stream()
                        .<Supplier<CompiledValue>>map(syntax -> () -> value(syntax))
                        .toList());
    }

    /** Compiles an expression that must be a number. An array stands for its address. */
    CompiledValue.Whole whole(Syntax syntax) {
        return whole(syntax, find(syntax));
    }

    static CompiledValue.Whole whole(Syntax syntax, CompiledValue value) {
        return switch (value) {
            case CompiledValue.Whole whole -> whole;
            case CompiledValue.Foreign(Operand given) -> {
                Operand operand = Compiler.scalar(syntax, given);
                yield new CompiledValue.Whole(operand.type(), operand.value());
            }
            case CompiledValue.Text _ ->
                throw new ExpressionException(
                        syntax.at(), "this is text, and not a number; compare it with == or startswith()");
            case CompiledValue.Compound other ->
                throw new ExpressionException(
                        syntax.at(), "this is " + other.kind().description() + ", which can only be stored or printed");
        };
    }

    List<CompiledValue.Whole> wholes(Syntax first, Syntax second) {
        return lowering.effects.inOrder(first.at(), List.of(() -> whole(first), () -> whole(second))).stream()
                .map(CompiledValue.Whole.class::cast)
                .toList();
    }

    long constant(Syntax syntax) {
        if (whole(syntax).number() instanceof Term.Constant(long value)) {
            return value;
        }
        throw new ExpressionException(
                syntax.at(), "this has to be known before the script runs; give a number or a parameter");
    }

    ByteString quoted(Syntax syntax) {
        return Optional.of(value(syntax))
                .flatMap(value -> value instanceof CompiledValue.Text text ? text.literal() : Optional.empty())
                .orElseThrow(() -> new ExpressionException(
                        syntax.at(), "this has to be known before the script runs; give a string in quotes"));
    }

    /** The name that an argument is, as {@code perf} in {@code ustack(perf)}; empty if it is more than a name. */
    Optional<String> word(Syntax syntax) {
        return lowering.macros.origin(syntax).syntax() instanceof Syntax.Name(int _, String name)
                ? Optional.of(name)
                : Optional.empty();
    }

    /** Compiles a condition. A string holds if it is not empty. */
    Term condition(Syntax syntax) {
        return condition(syntax.at(), value(syntax));
    }

    Term condition(int at, CompiledValue value) {
        return Texts.isText(value)
                ? lowering.texts
                        .equal(at, value, CompiledValue.Text.encoding(""))
                        .not()
                : whole(new Syntax.Numeral(at, 0), value).number();
    }

    private CompiledValue member(Syntax.Member member) {
        if (word(member.owner()).filter("args"::equals).isPresent()) {
            return new CompiledValue.Foreign(
                    new Builtins(lowering).field(member).referent());
        }
        if (member.owner() instanceof Syntax.Numeral) {
            throw new ExpressionException(member.owner().at(), "expressions work on whole numbers; round it");
        }
        CompiledValue owner = find(member.owner());
        if (owner instanceof CompiledValue.Compound tuple && tuple.kind() instanceof ValueKind.Tuple kind) {
            boolean isNumber = member.name().matches("\\d{1,4}");
            return part(
                    member.at(),
                    tuple,
                    isNumber ? Integer.parseInt(member.name()) : kind.names().indexOf(member.name()));
        }
        Operand whole = owner instanceof CompiledValue.Foreign(Operand own)
                ? own
                : whole(member.owner(), owner).operand();
        return new CompiledValue.Foreign(Compiler.member(member, whole).referent());
    }

    private static CompiledValue part(int at, CompiledValue.Compound tuple, long index) {
        List<String> names = ((ValueKind.Tuple) tuple.kind()).names();
        if (index < 0 || index >= tuple.parts().size()) {
            throw new ExpressionException(
                    at,
                    names.isEmpty()
                            ? "the tuple has no such field; it has .0 to ."
                                    + (tuple.parts().size() - 1)
                            : "the record has no such field; it has " + String.join(", ", names));
        }
        return tuple.parts().get((int) index).after(tuple.before());
    }

    private CompiledValue element(Syntax.Index index) {
        List<CompiledValue> both = lowering.effects.inOrder(
                index.at(), List.of(() -> pointerOr(find(index.array())), () -> whole(index.index())));
        CompiledValue owner = both.getFirst();
        Term position = ((CompiledValue.Whole) both.getLast()).number();
        if (owner instanceof CompiledValue.Compound tuple && tuple.kind() instanceof ValueKind.Tuple) {
            return part(index.at(), tuple, constant(index.index()));
        }
        if (Texts.isText(owner)) {
            return lowering.texts.character(index.index().at(), owner, position);
        }
        Operand array = owner instanceof CompiledValue.Foreign(Operand own)
                ? own
                : whole(index.array(), owner).operand();
        if (array.type() instanceof Type.Array type && !(position instanceof Term.Constant)) {
            array = inMemory(index.at(), array);
            // What lies beyond a copy is not what lay beyond the target's array.
            position = Failures.isForeign(array.storage().address())
                    ? position
                    : Term.choice(position.apply(Operator.LESS, type.count()), position, Failures.UNREADABLE);
        }
        return new CompiledValue.Foreign(
                Compiler.element(index, array, position).referent());
    }

    private CompiledValue pointerOr(CompiledValue found) {
        return found instanceof CompiledValue.Foreign(Operand operand)
                        && operand.type().isScalar()
                ? read(0, found)
                : found;
    }
}
