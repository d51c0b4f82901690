package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import java.util.List;
import java.util.Optional;

/** The functions that read strings and buffers, or work on them. */
record TextFunctions(Lowering lowering) {
    static final List<String> NAMES =
            List.of("str", "buf", "strncmp", "startswith", "strcontains", "strstr", "strlen", "strcap", "str_concat");

    Optional<CompiledValue> call(Arguments arguments) {
        Texts texts = lowering.texts;
        int at = arguments.call().at();
        String name = arguments.call().function();
        return Optional.ofNullable(
                switch (name) {
                    case "str" -> string(arguments.require(1, 2, "str(pointer) or str(pointer, length)"));
                    case "buf" -> buffer(arguments.require(1, 2, "buf(pointer, length) or buf(array)"));
                    case "strlen" -> CompiledValue.Whole.unsigned(texts.length(at, one(arguments)));
                    case "strcap" -> CompiledValue.Whole.signed(one(arguments).limit() + 1L);
                    case "strncmp" -> {
                        List<CompiledValue> all = lowering.expressions.values(
                                arguments.require(3, 3, "strncmp(a, b, length)").from(0));
                        Term length = Expressions.whole(arguments.get(2), all.getLast())
                                .number();
                        // bpftrace gives 1 or 0 where C gives an order.
                        yield CompiledValue.Whole.signed(
                                texts.agree(at, text(arguments, all, 0), text(arguments, all, 1), length)
                                        .not());
                    }
                    case "startswith", "strcontains", "strstr", "str_concat" -> {
                        List<CompiledValue> all = lowering.expressions.values(arguments
                                .require(2, 2, name + "(string, string)")
                                .from(0));
                        CompiledValue.Text first = text(arguments, all, 0);
                        CompiledValue.Text second = text(arguments, all, 1);
                        yield switch (name) {
                            case "startswith" ->
                                CompiledValue.Whole.truth(texts.agree(at, first, second, texts.length(at, second)));
                            case "strcontains" ->
                                CompiledValue.Whole.truth(texts.search(at, first, second)
                                        .apply(Operator.LESS_SIGNED, 0)
                                        .not());
                            case "strstr" -> CompiledValue.Whole.signed(texts.search(at, first, second));
                            default -> texts.joined(at, first, second);
                        };
                    }
                    default -> null;
                });
    }

    private CompiledValue.Text one(Arguments arguments) {
        return text(arguments, List.of(lowering.expressions.value(arguments.only("string"))), 0);
    }

    /** An argument as a string, which a number of 64 bits or a pointer can be the address of. */
    private CompiledValue.Text text(Arguments arguments, List<CompiledValue> values, int index) {
        CompiledValue value = values.get(index);
        Syntax source = arguments.get(index);
        boolean isAddress = value instanceof CompiledValue.Whole whole
                && !whole.isConstant()
                && whole.type().size() == Long.BYTES;
        return isAddress || value instanceof CompiledValue.Foreign
                ? lowering.texts.read(source, value, Characters.UNBOUNDED, lowering.findings.textLimit)
                : lowering.texts.text(source.at(), value);
    }

    private CompiledValue string(Arguments arguments) {
        Expressions expressions = lowering.expressions;
        Syntax source = arguments.get(0);
        List<CompiledValue> both = lowering.effects.inOrder(
                source.at(),
                List.of(
                        () -> new ScriptParameters(lowering).asText(source).orElseGet(() -> expressions.value(source)),
                        () -> arguments
                                .optional(1)
                                .map(expressions::whole)
                                .orElse(CompiledValue.Whole.signed(Characters.UNBOUNDED))));
        CompiledValue given = both.getFirst();
        Term length = ((CompiledValue.Whole) both.getLast()).number();
        if (Texts.isText(given) && arguments.count() == 1) {
            return given;
        }
        if (given instanceof CompiledValue.Text text
                && text.literal().isPresent()
                && length instanceof Term.Constant(long most)) {
            CompiledValue.Text part =
                    CompiledValue.Text.of(text.literal().get().substring(0, Math.clamp(most, 0, text.limit())));
            return text.isOwn() ? part : part.foreign();
        }
        if (given instanceof CompiledValue.Foreign(Operand(Type.Array array, Storage _)) && array.size() > 0) {
            length = Term.choice(length.apply(Operator.LESS, array.size()), length, Term.of(array.size()));
        }
        return lowering.texts.read(source, given, length, limited(length, lowering.findings.textLimit));
    }

    private static int limited(Term length, int limit) {
        return length instanceof Term.Constant(long most) && most >= 0 ? (int) Math.min(most, limit) : limit;
    }

    private CompiledValue buffer(Arguments arguments) {
        Syntax source = arguments.get(0);
        CompiledValue given = lowering.expressions.find(source);
        Term address = lowering.texts.addressOf(source, given);
        Term length = arguments
                .optional(1)
                .map(syntax -> lowering.expressions.whole(syntax).number())
                .or(() -> given instanceof CompiledValue.Foreign(Operand(Type.Array array, Storage _))
                        ? Optional.of(Term.of(array.size()))
                        : Optional.empty())
                .orElseThrow(() -> new ExpressionException(
                        source.at(), "only an array has a length of its own; write buf(pointer, length)"));
        int limit = limited(length, Math.min(lowering.findings.textLimit + 1, Abi.MAX_TEXT));
        int place = lowering.layout.word(source.at());
        Term kept = Steps.fetch(place);
        return new CompiledValue.Compound(
                new ValueKind.Buffer(limit),
                Steps.keep(place, length),
                List.of(
                        CompiledValue.Whole.unsigned(CompiledValue.Text.least(kept, limit)),
                        new CompiledValue.Text(new Characters.InMemory(address, kept, Characters.Form.BUFFER), limit)));
    }
}
