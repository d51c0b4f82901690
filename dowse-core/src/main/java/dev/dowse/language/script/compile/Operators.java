package dev.dowse.language.script.compile;

import dev.dowse.language.expr.Arithmetic;
import dev.dowse.language.expr.CTypes;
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
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The operators of a script's expressions. */
record Operators(Lowering lowering) {
    CompiledValue unary(Syntax.Unary unary) {
        Expressions expressions = lowering.expressions;
        return switch (unary.operator()) {
            case "&" -> addressOf(unary);
            case "*" -> pointee(unary, expressions.whole(unary.operand()));
            case "!" ->
                CompiledValue.Whole.truth(expressions.condition(unary.operand()).not());
            default -> {
                CompiledValue.Whole operand = expressions.whole(unary.operand());
                Term result =
                        switch (unary.operator()) {
                            case "-" -> Term.of(0).apply(Operator.SUBTRACT, operand.number());
                            case "~" -> operand.number().apply(Operator.XOR, -1);
                            default -> operand.number();
                        };
                boolean isNegative = unary.operator().equals("-") && unary.operand() instanceof Syntax.Numeral;
                yield Conversions.to(operand.hasName() || isNegative ? CTypes.LONG : operand.type(), result);
            }
        };
    }

    private CompiledValue addressOf(Syntax.Unary unary) {
        if (unary.operand() instanceof Construct.Variable variable) {
            return lowering.variables.addressOf(variable);
        }
        if (lowering.expressions.find(unary.operand()) instanceof CompiledValue.Foreign(Operand operand)) {
            return new CompiledValue.Whole(
                    operand.type().pointer(), operand.storage().address());
        }
        throw new ExpressionException(unary.at(), "this has no address; assign it to a $variable first");
    }

    /** Any number can be the address of another. */
    private static CompiledValue pointee(Syntax.Unary unary, CompiledValue.Whole address) {
        return new CompiledValue.Foreign(Compiler.pointee(
                unary,
                (address.type() instanceof Type.Pointer ? address : CompiledValue.Whole.unsigned(address.number()))
                        .operand()));
    }

    CompiledValue binary(Syntax.Binary binary) {
        Expressions expressions = lowering.expressions;
        Supplier<CompiledValue> right = () -> CompiledValue.Whole.truth(
                expressions.condition(binary.right()).not().not());
        return switch (binary.operator()) {
            case "&&" ->
                choice(
                        binary.at(),
                        expressions.condition(binary.left()),
                        right,
                        () -> CompiledValue.Whole.truth(false));
            case "||" ->
                choice(binary.at(), expressions.condition(binary.left()), () -> CompiledValue.Whole.truth(true), right);
            case "==", "!=" -> {
                List<CompiledValue> sides = expressions.values(List.of(binary.left(), binary.right()));
                Term equal = equality(binary.at(), sides.getFirst(), sides.getLast());
                yield CompiledValue.Whole.truth(binary.operator().equals("==") ? equal : equal.not());
            }
            default -> {
                List<CompiledValue.Whole> sides = expressions.wholes(binary.left(), binary.right());
                yield arithmetic(binary, sides.getFirst(), sides.getLast());
            }
        };
    }

    private Term equality(int at, CompiledValue left, CompiledValue right) {
        if (Texts.isText(left) && Texts.isText(right)) {
            return lowering.texts.equal(at, left, right);
        }
        if (left.kind().with(right.kind()).isEmpty()) {
            throw new ExpressionException(
                    at,
                    left.kind().description() + " cannot be compared with "
                            + right.kind().description()
                            + "; compare two numbers or two strings, and read a pointer's string with str()");
        }
        return switch (left) {
            case CompiledValue.Whole first ->
                first.number().apply(Operator.EQUAL, ((CompiledValue.Whole) right).number());
            case CompiledValue.Compound first
            when !first.kind().hasUserStack() && !(first.kind() instanceof ValueKind.Buffer) -> {
                CompiledValue.Compound second = (CompiledValue.Compound) right;
                List<CompiledValue> others = second.kind() instanceof ValueKind.Tuple tuple
                        ? tuple.inOrderOf((ValueKind.Tuple) first.kind(), second.parts())
                        : second.parts();
                yield Steps.inTurn(
                        first.before(),
                        second.before(),
                        IntStream.range(0, others.size())
                                .mapToObj(i -> equality(at, first.parts().get(i), others.get(i)))
                                .reduce(Term.of(1), (all, next) -> all.apply(Operator.AND, next)));
            }
            case CompiledValue.Foreign first
            when first.operand().type() instanceof Type.Array && !first.kind().isByAddress() -> {
                int size = first.kind().size();
                int place = lowering.layout.reserve(at, 2 * size);
                yield Steps.inTurn(
                        ScratchValues.store(left, left.kind(), place),
                        ScratchValues.store(right, left.kind(), place + size),
                        IntStream.iterate(place, word -> word < place + size, word -> word + Long.BYTES)
                                .mapToObj(word -> Steps.fetch(word).apply(Operator.EQUAL, Steps.fetch(word + size)))
                                .reduce(Term.of(1), (all, next) -> all.apply(Operator.AND, next)));
            }
            default ->
                throw new ExpressionException(at, left.kind().description() + " cannot be compared; compare its parts");
        };
    }

    /** Applies a binary operator. The result is signed only if both operands are, and a shift brings in zeros. */
    static CompiledValue.Whole arithmetic(Syntax.Binary binary, CompiledValue.Whole left, CompiledValue.Whole right) {
        CompiledValue.Whole first = left.widened();
        CompiledValue.Whole second = right.widened();
        Operand result = Arithmetic.apply(binary, first.operand(), second.operand());
        boolean isSigned = first.type().signed() && second.type().signed();
        boolean areTruths = ValueKind.Whole.isTruth(left.type()) && ValueKind.Whole.isTruth(right.type());
        return switch (binary.operator()) {
            case "<<" -> new CompiledValue.Whole(isSigned ? CTypes.LONG : CTypes.UNTYPED, result.value());
            case ">>" ->
                new CompiledValue.Whole(
                        isSigned ? CTypes.LONG : CTypes.UNTYPED,
                        first.number().apply(Operator.SHIFT_RIGHT, second.number()));
            case String operator
            when result.type().equals(CTypes.BOOL) || (areTruths && "&|^".contains(operator)) ->
                CompiledValue.Whole.truth(result.value());
            default -> new CompiledValue.Whole(result.type(), result.value()).widened();
        };
    }

    /** One of two values. Only the effects of the one that is chosen happen. */
    CompiledValue choice(int at, Term condition, Supplier<CompiledValue> first, Supplier<CompiledValue> second) {
        Effects effects = lowering.effects;
        Effects.Captured<CompiledValue> then = lowering.under(condition, true, () -> effects.capture(first));
        Effects.Captured<CompiledValue> otherwise = lowering.under(condition, false, () -> effects.capture(second));
        ValueKind kind = kindOf(at, then.value(), otherwise.value());
        if (condition instanceof Term.Constant(long holds)) {
            Effects.Captured<CompiledValue> chosen = holds != 0 ? then : otherwise;
            effects.add(chosen.statements());
            return chosen.value() instanceof CompiledValue.Whole whole && kind instanceof ValueKind.Whole(Type type)
                    ? new CompiledValue.Whole(type, whole.number())
                    : chosen.value();
        }
        if (!then.hasNone() || !otherwise.hasNone()) {
            Effects.Cell cell = effects.cell(at, kind);
            Term choosing = Failures.branch(
                    condition,
                    Steps.inTurn(then.statements(), cell.assign(then.value())),
                    Steps.inTurn(otherwise.statements(), cell.assign(otherwise.value())));
            effects.add(Steps.inTurn(
                    ScratchValues.clear(kind.size(), cell.place()), Steps.keep(cell.failure(), Term.of(1)), choosing));
            return cell.read(Failures.canComeFrom(choosing));
        }
        if (kind instanceof ValueKind.Whole(Type type)) {
            return new CompiledValue.Whole(
                    type,
                    Term.choice(
                            condition,
                            ((CompiledValue.Whole) then.value()).number(),
                            ((CompiledValue.Whole) otherwise.value()).number()));
        }
        int place = lowering.layout.reserve(at, kind.size());
        return ScratchValues.load(kind, place)
                .after(Term.choice(
                        condition,
                        ScratchValues.store(then.value(), kind, place),
                        ScratchValues.store(otherwise.value(), kind, place)));
    }

    private static ValueKind kindOf(int at, CompiledValue then, CompiledValue otherwise) {
        return (then instanceof CompiledValue.Whole whole && !whole.hasName() ? whole.widened() : then)
                .kind()
                .with(otherwise.kind())
                .orElseThrow(() -> new ExpressionException(
                        at,
                        "this gives " + then.kind().description() + " or "
                                + otherwise.kind().description() + "; make them the same"));
    }

    CompiledValue increment(Construct.Increment increment) {
        Effects effects = lowering.effects;
        CompiledValue.Whole before = (CompiledValue.Whole) effects.saved(
                increment.at(),
                switch (increment.target()) {
                    case Construct.MapItem item -> lowering.maps.addAndGive(item, increment.amount());
                    case Construct.Variable variable -> lowering.expressions.whole(variable);
                    default ->
                        throw new ExpressionException(
                                increment.at(), "only a variable or a map can be counted up or down");
                });
        CompiledValue.Whole after = arithmetic(
                new Syntax.Binary(increment.at(), "+", increment, increment),
                before,
                CompiledValue.Whole.signed(increment.amount()));
        if (increment.target() instanceof Construct.Variable variable) {
            effects.add(Failures.contained(lowering.variables.assign(variable, () -> after)));
        }
        return increment.isPrefix() ? after : before;
    }
}
