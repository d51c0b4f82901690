package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import java.util.List;
import java.util.stream.Stream;

/** The functions of the language, and comparing texts. */
final class Functions {
    private final Compiler compiler;

    Functions(Compiler compiler) {
        this.compiler = compiler;
    }

    Meaning call(Syntax.Call call) {
        List<Syntax> arguments = call.arguments();
        return switch (call.function() + "/" + arguments.size()) {
            case "str/1" -> text(arguments.getFirst());
            case "str/2" -> bounded(call, Characters.Form.TERMINATED);
            case "buf/2" -> bounded(call, Characters.Form.BUFFER);
            case "startswith/2" -> {
                if (!(text(arguments.get(1)) instanceof Characters.Literal prefix)) {
                    throw new ExpressionException(
                            arguments.get(1).at(), "a prefix has to be a string in quotes; give one");
                }
                Term order = order(
                        call, text(arguments.getFirst()), prefix, prefix.bytes().size());
                yield Operand.of(CTypes.BOOL, order.not());
            }
            case "strncmp/3" -> {
                if (!(compiler.scalar(arguments.get(2)).value() instanceof Term.Constant(long length))
                        || length < 0
                        || length > Abi.COMPARED_TEXT) {
                    throw new ExpressionException(
                            arguments.get(2).at(), "give a number from 0 to " + Abi.COMPARED_TEXT);
                }
                yield Operand.of(
                        CTypes.LONG, order(call, text(arguments.get(0)), text(arguments.get(1)), (int) length));
            }
            case "reg/1" -> register(arguments.getFirst());
            default ->
                throw new ExpressionException(
                        call.at(),
                        "there is no function " + call.function() + " of " + arguments.size()
                                + (arguments.size() == 1 ? " argument" : " arguments")
                                + "; use str(p), str(p, n), buf(p, n), startswith(a, b) or strncmp(a, b, n)");
        };
    }

    /** The register that reg() names. bpftrace leaves the "r" off a register's name. */
    private Operand register(Syntax name) {
        String text = name instanceof Syntax.Text(int _, ByteString given) ? given.toStringUtf8() : "";
        return compiler.register(
                name,
                List.of("r" + text, text),
                examples -> "this is not a register; write reg(\"" + examples.getFirst() + "\") or $"
                        + examples.getFirst());
    }

    private Characters text(Syntax syntax) {
        return text(syntax, compiler.meaning(syntax));
    }

    private static Characters text(Syntax syntax, Meaning meaning) {
        return switch (meaning) {
            case Characters characters -> characters;
            case Operand operand ->
                Characters.in(operand).orElseGet(() -> {
                    Operand address = Compiler.scalar(syntax, operand);
                    if (address.type().size() < Long.BYTES) {
                        throw new ExpressionException(
                                syntax.at(), "this " + address.type().name() + " is not a string; use a pointer");
                    }
                    return new Characters.InMemory(address.value(), Characters.UNBOUNDED, Characters.Form.TERMINATED);
                });
        };
    }

    private Characters bounded(Syntax.Call call, Characters.Form form) {
        Syntax start = call.arguments().getFirst();
        if (!(text(start) instanceof Characters.InMemory text)) {
            throw new ExpressionException(start.at(), call.function() + " reads from an address; give one");
        }
        Term length = compiler.scalar(call.arguments().get(1)).value();
        if (!text.length().equals(Characters.UNBOUNDED)) {
            length = Term.choice(length.apply(Operator.LESS_SIGNED, text.length()), length, text.length());
        }
        return new Characters.InMemory(text.address(), length, form == Characters.Form.BUFFER ? form : text.form());
    }

    /** Whether a value is a text. Pointers and arrays are not: they compare as addresses, except with a text. */
    static boolean isText(Meaning meaning) {
        return !(meaning instanceof Operand operand)
                || (operand.type() instanceof Type.Struct
                        && Characters.in(operand).isPresent());
    }

    /** Compares two texts, giving a term that is zero if they are equal. */
    static Term difference(Syntax.Binary binary, Meaning left, Meaning right) {
        for (Syntax side : List.of(binary.left(), binary.right())) {
            if (side instanceof Syntax.Numeral) {
                throw new ExpressionException(
                        side.at(), "this is a number, and is compared with text; put it in quotes");
            }
        }
        Characters first = text(binary.left(), left);
        Characters second = text(binary.right(), right);
        int length = Stream.of(first, second)
                .mapToInt(
                        text -> text instanceof Characters.Literal(ByteString bytes) ? bytes.size() : Abi.COMPARED_TEXT)
                .min()
                .orElseThrow();
        return order(binary, first, second, length + 1);
    }

    private static Term order(Syntax syntax, Characters left, Characters right, int length) {
        for (Characters text : List.of(left, right)) {
            if (text instanceof Characters.Literal(ByteString bytes) && bytes.size() >= Abi.COMPARED_TEXT) {
                throw new ExpressionException(
                        syntax.at(),
                        "only strings of under " + Abi.COMPARED_TEXT + " bytes can be compared; use a prefix");
            }
        }
        Term order = new Term.TextOrder(left, right, length);
        return Term.firstMissing(order.parts()).orElse(order);
    }
}
