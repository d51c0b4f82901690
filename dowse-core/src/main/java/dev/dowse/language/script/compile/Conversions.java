package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import java.util.List;

/** A script's casts: between numbers and pointers, and between those and arrays of the same size. */
record Conversions(Lowering lowering) {
    static CompiledValue.Whole to(Type type, Term number) {
        return new CompiledValue.Whole(
                type,
                ValueKind.Whole.isTruth(type)
                        ? number.not().not()
                        : Operand.of(type, number).value());
    }

    CompiledValue cast(Construct.Conversion cast) {
        Syntax source = cast.operand();
        CompiledValue value = lowering.expressions.find(source);
        if (ScriptTypes.isString(cast.type())) {
            int limit = ((ValueKind.Text) lowering.types.kindOf(cast.at(), cast.type())).limit();
            return lowering.texts.read(source, value, Term.of(limit), limit);
        }
        Type type = lowering.types.of(cast.type());
        if (type instanceof Type.Array array) {
            return toArray(cast, array, value);
        }
        if (!type.isScalar()) {
            throw new ExpressionException(
                    cast.at(),
                    "a value cannot be cast to " + type.name() + "; cast its address, as in *(" + type.name() + " *)");
        }
        if (ValueKind.Whole.isTruth(type)) {
            return to(type, lowering.expressions.condition(source.at(), lowering.expressions.read(source.at(), value)));
        }
        if (!(type instanceof Type.Pointer)
                && value instanceof CompiledValue.Foreign(Operand(Type.Array array, Storage storage))) {
            requireSize(cast, array.size(), type.size());
            return to(type, storage.read(0, (int) type.size()));
        }
        return to(type, Expressions.whole(source, value).number());
    }

    private CompiledValue toArray(Construct.Conversion cast, Type.Array wanted, CompiledValue value) {
        Type element = wanted.element();
        boolean isLiteral = lowering.macros.origin(cast.operand()).syntax() instanceof Syntax.Numeral;
        long own = lowering.types.sizeOf(cast.operand(), value);
        // A number in digits has any size that holds it.
        long size = isLiteral && wanted.size() > own && wanted.size() <= Long.BYTES ? wanted.size() : own;
        long count = wanted.count() < 0 && element.size() > 0 ? size / element.size() : wanted.count();
        Type.Array array = new Type.Array(element.name() + "[" + count + "]", element, count);
        requireSize(cast, size, array.size());
        Storage storage =
                switch (value) {
                    case CompiledValue.Foreign(Operand operand) -> operand.storage();
                    case CompiledValue.Text text -> {
                        int place =
                                lowering.layout.reserve(cast.at(), text.kind().size());
                        yield Storage.at(Steps.inTurn(
                                ScratchValues.storeKeys(List.of(text), List.of(text.kind()), place),
                                Steps.addressOf(place)));
                    }
                    default ->
                        Storage.of(Expressions.whole(cast.operand(), value).number());
                };
        return new CompiledValue.Foreign(new Operand(array, storage));
    }

    private static void requireSize(Construct.Conversion cast, long from, long to) {
        if (from != to) {
            throw new ExpressionException(
                    cast.at(), "this casts " + from + " bytes to " + to + "; use a type of the value's size");
        }
    }
}
