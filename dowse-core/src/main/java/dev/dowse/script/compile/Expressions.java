package dev.dowse.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.expr.Arithmetic;
import dev.dowse.expr.CTypes;
import dev.dowse.expr.Characters;
import dev.dowse.expr.Compiler;
import dev.dowse.expr.ExpressionException;
import dev.dowse.expr.Functions;
import dev.dowse.expr.Meaning;
import dev.dowse.expr.Operand;
import dev.dowse.expr.Operator;
import dev.dowse.expr.Syntax;
import dev.dowse.expr.Term;
import dev.dowse.expr.Type;
import dev.dowse.script.model.Kind;
import java.util.List;
import java.util.Optional;

/** A firing's expressions. They are a filter's, with bpftrace's names and its rules for signs, and with the script's own values. */
final class Expressions {
    final Findings findings;
    final Builtins builtins;
    final Layout layout = new Layout();
    final Variables variables;
    final MapAccess maps;

    private final Compiler compiler;
    private final ValueFunctions functions;

    Expressions(Firing firing, Findings findings) {
        this.findings = findings;
        this.builtins = new Builtins(firing, findings);
        this.variables = new Variables(firing.variables(), findings, layout);
        this.compiler = new Compiler(new FiringNames(firing, findings.kernel), syntax -> Optional.of(meaning(syntax)));
        this.maps = new MapAccess(this);
        this.functions = new ValueFunctions(this);
    }

    /** Either what only a script has, or what the target has, which may be a structure or an array. */
    private sealed interface Found {
        record Own(Value value) implements Found {}

        record Foreign(Meaning meaning) implements Found {}
    }

    private Found find(Syntax syntax) {
        if (syntax instanceof Syntax.Member member) {
            return member(member);
        }
        if (syntax instanceof Syntax.Unary unary && unary.operator().equals("*")) {
            return new Found.Foreign(pointee(unary));
        }
        Optional<Value> own =
                switch (syntax) {
                    case Syntax.Numeral number -> Optional.of(Value.Whole.signed(Term.of(number.value())));
                    case Syntax.Name name -> builtins.named(name);
                    case Syntax.Parameter parameter -> Optional.of(builtins.parameter(parameter));
                    case Syntax.Variable variable -> Optional.of(variables.read(variable));
                    case Syntax.MapItem item -> Optional.of(maps.read(item));
                    case Syntax.Tuple tuple -> Optional.of(tuple(values(tuple.items())));
                    case Syntax.Increment increment -> Optional.of(increment(increment));
                    case Syntax.Call call -> functions.call(call);
                    case Syntax.Conditional conditional -> Optional.of(conditional(conditional));
                    case Syntax.Unary unary -> unary(unary);
                    case Syntax.Binary binary -> binary(binary);
                    case Syntax.Builtin register ->
                        throw new ExpressionException(
                                register.at(), "a register is named as in reg(\"di\"); write it so");
                    default -> Optional.empty();
                };
        return own.<Found>map(Found.Own::new).orElseGet(() -> new Found.Foreign(compiler.usualMeaning(syntax)));
    }

    /** As a filter's expressions see it. */
    Meaning meaning(Syntax syntax) {
        return meaning(syntax, find(syntax));
    }

    private static Meaning meaning(Syntax syntax, Found found) {
        return switch (found) {
            case Found.Foreign(Meaning meaning) -> meaning;
            case Found.Own(Value.Whole whole) -> whole.operand();
            case Found.Own(Value.Text text) -> text.limited();
            case Found.Own(Value other) ->
                throw new ExpressionException(
                        syntax.at(), "this is " + other.kind().description() + ", which can only be stored or printed");
        };
    }

    /** An array of characters is a string, and so is one of another language. */
    Value value(Syntax syntax) {
        return switch (find(syntax)) {
            case Found.Own(Value value) -> value;
            case Found.Foreign(Characters.Literal(String bytes)) -> literal(syntax, bytes);
            case Found.Foreign(Characters characters) -> new Value.Text(characters, findings.textLimit);
            case Found.Foreign(Operand operand)
            when operand.type().isScalar() -> new Value.Whole(operand.type(), operand.value());
            case Found.Foreign(Operand operand) ->
                new Value.Text(
                        Characters.in(operand)
                                .orElseThrow(
                                        () -> new ExpressionException(
                                                syntax.at(),
                                                "this " + operand.type().name()
                                                        + " is neither a whole number nor a string; name a field or an element of it")),
                        operand.type() instanceof Type.Array array && array.count() > 0
                                ? (int) Math.min(array.count(), Abi.MAX_TEXT)
                                : findings.textLimit);
        };
    }

    static Value.Text literal(Syntax syntax, String bytes) {
        if (bytes.length() > Abi.MAX_TEXT) {
            throw new ExpressionException(syntax.at(), "this string is over " + Abi.MAX_TEXT + " bytes; shorten it");
        }
        return Value.Text.of(bytes.indexOf(0) < 0 ? bytes : bytes.substring(0, bytes.indexOf(0)));
    }

    List<Value> values(List<Syntax> all) {
        return all.stream().map(this::value).toList();
    }

    /** An array stands for its address. */
    Value.Whole whole(Syntax syntax) {
        Found found = find(syntax);
        if (found instanceof Found.Own(Value.Whole whole)) {
            return whole;
        }
        Operand operand = Compiler.scalar(syntax, meaning(syntax, found));
        return new Value.Whole(operand.type(), operand.value());
    }

    long constant(Syntax syntax) {
        if (whole(syntax).number() instanceof Term.Constant(long value)) {
            return value;
        }
        throw new ExpressionException(
                syntax.at(), "this has to be known before the script runs; give a number or a parameter");
    }

    String quoted(Syntax syntax) {
        if (value(syntax) instanceof Value.Text(Characters.Literal(String bytes), int _, boolean _)) {
            return bytes;
        }
        throw new ExpressionException(
                syntax.at(), "this has to be known before the script runs; give a string in quotes");
    }

    /** A string holds if it is not empty. */
    Term condition(Syntax syntax) {
        return switch (meaning(syntax)) {
            case Characters text -> new Term.TextOrder(text, new Characters.Literal(""), 1);
            case Operand operand -> Compiler.scalar(syntax, operand).value();
        };
    }

    private static Value tuple(List<Value> parts) {
        return new Value.Compound(new Kind.Tuple(parts.stream().map(Value::kind).toList()), Steps.NOTHING, parts);
    }

    private Found member(Syntax.Member member) {
        if (member.owner() instanceof Syntax.Name owner && owner.name().equals("args")) {
            return new Found.Foreign(builtins.field(owner, member));
        }
        if (member.owner() instanceof Syntax.Numeral) {
            throw new ExpressionException(member.owner().at(), "expressions work on whole numbers; round it");
        }
        Found owner = find(member.owner());
        if (!(owner instanceof Found.Own(Value.Compound(Kind.Tuple _, Term before, List<Value> parts)))) {
            return new Found.Foreign(Compiler.member(member, meaning(member.owner(), owner)));
        }
        if (!member.name().matches("\\d{1,4}") || Integer.parseInt(member.name()) >= parts.size()) {
            throw new ExpressionException(
                    member.at(), "the tuple has no such field; it has .0 to ." + (parts.size() - 1));
        }
        return new Found.Own(parts.get(Integer.parseInt(member.name())).after(before));
    }

    private Value increment(Syntax.Increment increment) {
        Value.Whole before =
                switch (increment.target()) {
                    case Syntax.MapItem item -> maps.addAndGive(item, increment.amount());
                    case Syntax.Variable variable -> {
                        Value.Whole old = whole(variable);
                        int place = layout.reserve(increment.at(), Long.BYTES);
                        Value.Whole kept = new Value.Whole(old.type(), Steps.fetch(place));
                        yield kept.after(Steps.inTurn(
                                Steps.keep(place, old.number()), variables.assign(variable, stepped(increment, kept))));
                    }
                    default ->
                        throw new ExpressionException(
                                increment.at(), "only a variable or a map can be counted up or down");
                };
        Value.Whole once = new Value.Whole(before.type(), new Term.Once(increment.at(), before.number()));
        return increment.isPrefix() ? stepped(increment, once) : once;
    }

    private static Value.Whole stepped(Syntax.Increment increment, Value.Whole value) {
        return arithmetic(
                new Syntax.Binary(increment.at(), "+", increment, increment),
                value,
                Value.Whole.signed(Term.of(increment.amount())));
    }

    private Value conditional(Syntax.Conditional conditional) {
        Term condition = condition(conditional.condition());
        Value then = value(conditional.then());
        Value otherwise = value(conditional.otherwise());
        if (then instanceof Value.Whole first && otherwise instanceof Value.Whole second) {
            return new Value.Whole(first.widened().type(), Term.choice(condition, first.number(), second.number()));
        }
        Kind kind = then.kind()
                .with(otherwise.kind())
                .orElseThrow(() -> new ExpressionException(
                        conditional.at(),
                        "this gives " + then.kind().description() + " or "
                                + otherwise.kind().description() + "; make them the same"));
        int place = layout.reserve(conditional.at(), kind.size());
        return Layout.load(kind, place)
                .after(Term.choice(condition, Layout.store(then, kind, place), Layout.store(otherwise, kind, place)));
    }

    /** Any number can be the address of another. */
    private Operand pointee(Syntax.Unary unary) {
        Value.Whole address = whole(unary.operand());
        return Compiler.pointee(
                unary,
                (address.type() instanceof Type.Pointer ? address : Value.Whole.unsigned(address.number())).operand());
    }

    private Optional<Value> unary(Syntax.Unary unary) {
        if (unary.operator().equals("&")) {
            return Optional.empty();
        }
        if (unary.operator().equals("!")) {
            return Optional.of(Value.Whole.signed(condition(unary.operand()).not()));
        }
        Value.Whole operand = whole(unary.operand());
        Term result =
                switch (unary.operator()) {
                    case "-" -> Term.of(0).apply(Operator.SUBTRACT, operand.number());
                    case "~" -> operand.number().apply(Operator.XOR, -1);
                    default -> operand.number();
                };
        Type type = operand.type().equals(CTypes.BOOL) ? CTypes.LONG : operand.type();
        return Optional.of(new Value.Whole(type, Operand.of(type, result).value()));
    }

    private Optional<Value> binary(Syntax.Binary binary) {
        if (binary.operator().equals("&&") || binary.operator().equals("||")) {
            Term left = condition(binary.left());
            Term right = condition(binary.right()).not().not();
            return Optional.of(Value.Whole.signed(
                    binary.operator().equals("&&")
                            ? Term.choice(left, right, Term.of(0))
                            : Term.choice(left, Term.of(1), right)));
        }
        if (!binary.operator().equals("==") && !binary.operator().equals("!=")) {
            return Optional.of(arithmetic(binary, whole(binary.left()), whole(binary.right())));
        }
        Term equal = equality(binary, value(binary.left()), value(binary.right()));
        return Optional.of(Value.Whole.signed(binary.operator().equals("==") ? equal : equal.not()));
    }

    private Term equality(Syntax.Binary binary, Value left, Value right) {
        if (left instanceof Value.Whole first && right instanceof Value.Whole second) {
            return first.number().apply(Operator.EQUAL, second.number());
        }
        if (left instanceof Value.Text first && right instanceof Value.Text second) {
            return Functions.difference(
                            binary,
                            compared(binary, first, second, Integer.MAX_VALUE),
                            compared(binary, second, first, Integer.MAX_VALUE))
                    .not();
        }
        throw new ExpressionException(
                binary.at(),
                left.kind().description() + " cannot be compared with "
                        + right.kind().description()
                        + "; compare two numbers or two strings, and read a pointer's string with str()");
    }

    /** Beside a string in quotes, one of the target's is read as far as that goes, up to {@code most} bytes. */
    Characters compared(Syntax comparison, Value.Text text, Value.Text other, int most) {
        if (!(other.characters() instanceof Characters.Literal(String bytes)) || text.isOwn()) {
            return text.limited();
        }
        if (text.characters() instanceof Characters.InMemory held
                && held.length().equals(Term.of(findings.textLimit))
                && Math.min(bytes.length(), most) > findings.textLimit) {
            throw new ExpressionException(
                    comparison.at(),
                    "a string that is kept has up to " + findings.textLimit + " bytes, so it can never equal one of "
                            + bytes.length() + "; compare str() itself, or raise --string-limit");
        }
        return new Value.Text(text.characters(), Math.max(text.limit(), bytes.length() + 1)).limited();
    }

    /** The result is signed only if both are, and a shift brings in zeros. */
    static Value.Whole arithmetic(Syntax.Binary binary, Value.Whole left, Value.Whole right) {
        Value.Whole first = left.widened();
        Value.Whole second = right.widened();
        Operand result = Arithmetic.apply(binary, first.operand(), second.operand());
        boolean isSigned = first.type().signed() && second.type().signed();
        Term number = binary.operator().equals(">>")
                ? first.number().apply(Operator.SHIFT_RIGHT, second.number())
                : result.value();
        return binary.operator().matches("<<|>>")
                ? new Value.Whole(isSigned ? CTypes.LONG : CTypes.UNTYPED, number)
                : new Value.Whole(result.type(), number).widened();
    }
}
