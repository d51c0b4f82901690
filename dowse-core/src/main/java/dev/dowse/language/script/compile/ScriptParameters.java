package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.request.RequestException;
import java.util.Optional;
import java.util.regex.Pattern;

/** What a script is given on the command line: {@code $1} and on, and the options of {@code getopt()}. */
record ScriptParameters(Lowering lowering) {
    private static final Pattern INTEGER = Pattern.compile("-?(0[xX]\\p{XDigit}{1,16}|0[0-7]{0,21}|[1-9]\\d{0,19})");

    /** A positional parameter: a number if it looks like one, and otherwise a string. One that was not given is 0. */
    CompiledValue positional(Construct.Parameter parameter) {
        ScriptText script = lowering.findings.script;
        if (parameter.number() == 0) {
            return CompiledValue.Whole.signed(script.positional().size());
        }
        String given = script.parameter(parameter.number()).orElse("0");
        return numberIn(parameter.at(), given).orElseGet(() -> text(parameter.at(), given));
    }

    private static CompiledValue.Text text(int at, String given) {
        return Texts.literal(at, ByteString.copyFromUtf8(given));
    }

    private static Optional<CompiledValue> numberIn(int at, String given) {
        if (!INTEGER.matcher(given).matches()) {
            return Optional.empty();
        }
        try {
            long size = ((Syntax.Numeral) Syntax.parse(given.replace("-", ""))).value();
            return Optional.of(
                    given.startsWith("-") || size >= 0
                            ? CompiledValue.Whole.signed(given.startsWith("-") ? -size : size)
                            : CompiledValue.Whole.unsigned(Term.of(size)));
        } catch (ExpressionException e) {
            throw new ExpressionException(at, requireNonNull(e.getMessage()));
        }
    }

    /** What {@code str()} makes of {@code $1}, or of {@code $1 + 2}, which leaves out two bytes; empty for all else. */
    Optional<CompiledValue> asText(Syntax syntax) {
        if (syntax instanceof Syntax.Binary sum && sum.operator().equals("+")) {
            return asText(sum.left()).map(whole -> {
                ByteString bytes = ((CompiledValue.Text) whole).literal().orElseThrow();
                long skipped = lowering.expressions.constant(sum.right());
                if (skipped < 0 || skipped > bytes.size()) {
                    throw new ExpressionException(
                            sum.right().at(), "this is outside the parameter; give 0 to " + bytes.size());
                }
                return CompiledValue.Text.of(bytes.substring((int) skipped));
            });
        }
        return lowering.macros.origin(syntax).syntax() instanceof Construct.Parameter(int at, int number) && number > 0
                ? Optional.of(
                        text(at, lowering.findings.script.parameter(number).orElse("")))
                : Optional.empty();
    }

    /** Compiles getopt(). The option has the type of its usual value, and is a boolean without one. */
    CompiledValue option(Arguments arguments) {
        Expressions expressions = lowering.expressions;
        int at = arguments.call().at();
        String name = expressions.quoted(arguments.get(0)).toStringUtf8();
        CompiledValue usual = arguments.optional(1).map(expressions::value).orElse(CompiledValue.Whole.truth(false));
        if (!usual.isConstant() || usual instanceof CompiledValue.Compound) {
            throw new ExpressionException(arguments.get(1).at(), "give a number, a string in quotes, true or false");
        }
        boolean isFlag = usual instanceof CompiledValue.Whole whole && whole.hasName();
        String form = "--" + name + (isFlag ? "" : usual instanceof CompiledValue.Text ? "=TEXT" : "=NUMBER");
        lowering.findings.options.merge(
                name,
                form
                        + arguments
                                .optional(2)
                                .map(text -> " (" + expressions.quoted(text).toStringUtf8() + ")")
                                .orElse(""),
                (first, second) -> first.length() >= second.length() ? first : second);
        Optional<String> given = lowering.findings.script.options().get(name);
        if (given == null) {
            return usual;
        }
        Optional<CompiledValue> value = isFlag
                ? Optional.of(given.orElse("true"))
                        .filter(word -> word.matches("true|false|1|0"))
                        .map(word -> CompiledValue.Whole.truth(word.matches("true|1")))
                : given.flatMap(
                        word -> usual instanceof CompiledValue.Text ? Optional.of(text(at, word)) : numberIn(at, word));
        return value.orElseThrow(() -> new ExpressionException(
                at,
                "--" + name + given.map(word -> " cannot be '" + word + "'").orElse(" needs a value") + "; write "
                        + form));
    }

    /** The refusal of an option that no getopt() asks for, such as {@code --help}. It lists those that there are. */
    static Optional<RequestException> unknownOption(SymbolTable findings) {
        return findings.script.options().keySet().stream()
                .filter(name -> !findings.options.containsKey(name))
                .findFirst()
                .map(name -> new RequestException("the script has no option --" + name + "; it takes "
                        + (findings.options.isEmpty() ? "none" : String.join(", ", findings.options.values()))));
    }
}
