package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Arithmetic;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Functions;
import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.sys.ByteStrings;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;

/** A probe hit's expressions. They are a filter's, with bpftrace's names and its rules for signs, and with the script's own values. */
final class Expressions {
    final SymbolTable findings;
    final Builtins builtins;
    final ScratchLayout layout = new ScratchLayout();
    final ScratchVariables variables;
    final MapAccess maps;

    private final Compiler compiler;
    private final ValueFunctions functions;

    Expressions(ProbeHit hit, SymbolTable findings) {
        this.findings = findings;
        this.builtins = new Builtins(hit, findings);
        this.variables = new ScratchVariables(hit.variables(), findings, layout);
        this.compiler = new Compiler(new ProbeHitNames(hit, findings.kernel), syntax -> Optional.of(meaning(syntax)));
        this.maps = new MapAccess(this);
        this.functions = new ValueFunctions(this);
    }

    /** Either what only a script has, or what the target has, which may be a structure or an array. */
    private sealed interface Found {
        record Own(CompiledValue value) implements Found {}

        record Foreign(Meaning meaning) implements Found {}
    }

    private Found find(Syntax syntax) {
        if (syntax instanceof Syntax.Member member) {
            return member(member);
        }
        if (syntax instanceof Syntax.Unary unary && unary.operator().equals("*")) {
            return new Found.Foreign(pointee(unary));
        }
        Optional<CompiledValue> own =
                switch (syntax) {
                    case Syntax.Numeral number -> Optional.of(CompiledValue.Whole.signed(Term.of(number.value())));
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

    /** An expression's value, in the form that a filter's expressions use. */
    Meaning meaning(Syntax syntax) {
        return meaning(syntax, find(syntax));
    }

    private static Meaning meaning(Syntax syntax, Found found) {
        return switch (found) {
            case Found.Foreign(Meaning meaning) -> meaning;
            case Found.Own(CompiledValue.Whole whole) -> whole.operand();
            case Found.Own(CompiledValue.Text text) -> text.limited();
            case Found.Own(CompiledValue other) ->
                throw new ExpressionException(
                        syntax.at(), "this is " + other.kind().description() + ", which can only be stored or printed");
        };
    }

    /** Compiles an expression. An array of characters becomes a string, as does a string of Go, Rust or C++. */
    CompiledValue value(Syntax syntax) {
        return switch (find(syntax)) {
            case Found.Own(CompiledValue value) -> value;
            case Found.Foreign(Characters.Literal(ByteString bytes)) -> literal(syntax, bytes);
            case Found.Foreign(Characters characters) -> new CompiledValue.Text(characters, findings.textLimit);
            case Found.Foreign(Operand operand)
            when operand.type().isScalar() -> new CompiledValue.Whole(operand.type(), operand.value());
            case Found.Foreign(Operand operand) ->
                new CompiledValue.Text(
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

    static CompiledValue.Text literal(Syntax syntax, ByteString bytes) {
        if (bytes.size() > Abi.MAX_TEXT) {
            throw new ExpressionException(syntax.at(), "this string is over " + Abi.MAX_TEXT + " bytes; shorten it");
        }
        return CompiledValue.Text.of(ByteStrings.split(bytes, 0).getFirst());
    }

    List<CompiledValue> values(List<Syntax> all) {
        return all.stream().map(this::value).toList();
    }

    /** Compiles an expression that must be a number. An array stands for its address. */
    CompiledValue.Whole whole(Syntax syntax) {
        Found found = find(syntax);
        if (found instanceof Found.Own(CompiledValue.Whole whole)) {
            return whole;
        }
        Operand operand = Compiler.scalar(syntax, meaning(syntax, found));
        return new CompiledValue.Whole(operand.type(), operand.value());
    }

    long constant(Syntax syntax) {
        if (whole(syntax).number() instanceof Term.Constant(long value)) {
            return value;
        }
        throw new ExpressionException(
                syntax.at(), "this has to be known before the script runs; give a number or a parameter");
    }

    ByteString quoted(Syntax syntax) {
        if (value(syntax) instanceof CompiledValue.Text(Characters.Literal(ByteString bytes), int _, boolean _)) {
            return bytes;
        }
        throw new ExpressionException(
                syntax.at(), "this has to be known before the script runs; give a string in quotes");
    }

    /** Compiles a condition. A string holds if it is not empty. */
    Term condition(Syntax syntax) {
        return switch (meaning(syntax)) {
            case Characters text -> new Term.TextOrder(text, new Characters.Literal(ByteString.EMPTY), 1);
            case Operand operand -> Compiler.scalar(syntax, operand).value();
        };
    }

    private static CompiledValue tuple(List<CompiledValue> parts) {
        return new CompiledValue.Compound(
                new ValueKind.Tuple(parts.stream().map(CompiledValue::kind).toList()), Steps.NOTHING, parts);
    }

    private Found member(Syntax.Member member) {
        if (member.owner() instanceof Syntax.Name owner && owner.name().equals("args")) {
            return new Found.Foreign(builtins.field(owner, member));
        }
        if (member.owner() instanceof Syntax.Numeral) {
            throw new ExpressionException(member.owner().at(), "expressions work on whole numbers; round it");
        }
        Found owner = find(member.owner());
        if (!(owner
                instanceof
                Found.Own(CompiledValue.Compound(ValueKind.Tuple _, Term before, List<CompiledValue> parts)))) {
            return new Found.Foreign(Compiler.member(member, meaning(member.owner(), owner)));
        }
        if (!member.name().matches("\\d{1,4}") || Integer.parseInt(member.name()) >= parts.size()) {
            throw new ExpressionException(
                    member.at(), "the tuple has no such field; it has .0 to ." + (parts.size() - 1));
        }
        return new Found.Own(parts.get(Integer.parseInt(member.name())).after(before));
    }

    private CompiledValue increment(Syntax.Increment increment) {
        CompiledValue.Whole before =
                switch (increment.target()) {
                    case Syntax.MapItem item -> maps.addAndGive(item, increment.amount());
                    case Syntax.Variable variable -> {
                        CompiledValue.Whole old = whole(variable);
                        int place = layout.reserve(increment.at(), Long.BYTES);
                        CompiledValue.Whole kept = new CompiledValue.Whole(old.type(), Steps.fetch(place));
                        yield kept.after(Steps.inTurn(
                                Steps.keep(place, old.number()), variables.assign(variable, stepped(increment, kept))));
                    }
                    default ->
                        throw new ExpressionException(
                                increment.at(), "only a variable or a map can be counted up or down");
                };
        CompiledValue.Whole once =
                new CompiledValue.Whole(before.type(), new Term.Once(increment.at(), before.number()));
        return increment.isPrefix() ? stepped(increment, once) : once;
    }

    private static CompiledValue.Whole stepped(Syntax.Increment increment, CompiledValue.Whole value) {
        return arithmetic(
                new Syntax.Binary(increment.at(), "+", increment, increment),
                value,
                CompiledValue.Whole.signed(Term.of(increment.amount())));
    }

    private CompiledValue conditional(Syntax.Conditional conditional) {
        Term condition = condition(conditional.condition());
        CompiledValue then = value(conditional.then());
        CompiledValue otherwise = value(conditional.otherwise());
        if (then instanceof CompiledValue.Whole first && otherwise instanceof CompiledValue.Whole second) {
            return new CompiledValue.Whole(
                    first.widened().type(), Term.choice(condition, first.number(), second.number()));
        }
        ValueKind kind = then.kind()
                .with(otherwise.kind())
                .orElseThrow(() -> new ExpressionException(
                        conditional.at(),
                        "this gives " + then.kind().description() + " or "
                                + otherwise.kind().description() + "; make them the same"));
        int place = layout.reserve(conditional.at(), kind.size());
        return ScratchLayout.load(kind, place)
                .after(Term.choice(
                        condition,
                        ScratchLayout.store(then, kind, place),
                        ScratchLayout.store(otherwise, kind, place)));
    }

    /** Compiles a dereference. Any number can be the address of another. */
    private Operand pointee(Syntax.Unary unary) {
        CompiledValue.Whole address = whole(unary.operand());
        return Compiler.pointee(
                unary,
                (address.type() instanceof Type.Pointer ? address : CompiledValue.Whole.unsigned(address.number()))
                        .operand());
    }

    private Optional<CompiledValue> unary(Syntax.Unary unary) {
        if (unary.operator().equals("&")) {
            return Optional.empty();
        }
        if (unary.operator().equals("!")) {
            return Optional.of(
                    CompiledValue.Whole.signed(condition(unary.operand()).not()));
        }
        CompiledValue.Whole operand = whole(unary.operand());
        Term result =
                switch (unary.operator()) {
                    case "-" -> Term.of(0).apply(Operator.SUBTRACT, operand.number());
                    case "~" -> operand.number().apply(Operator.XOR, -1);
                    default -> operand.number();
                };
        Type type = operand.type().equals(CTypes.BOOL) ? CTypes.LONG : operand.type();
        return Optional.of(
                new CompiledValue.Whole(type, Operand.of(type, result).value()));
    }

    private Optional<CompiledValue> binary(Syntax.Binary binary) {
        if (binary.operator().equals("&&") || binary.operator().equals("||")) {
            Term left = condition(binary.left());
            Term right = condition(binary.right()).not().not();
            return Optional.of(CompiledValue.Whole.signed(
                    binary.operator().equals("&&")
                            ? Term.choice(left, right, Term.of(0))
                            : Term.choice(left, Term.of(1), right)));
        }
        if (!binary.operator().equals("==") && !binary.operator().equals("!=")) {
            return Optional.of(arithmetic(binary, whole(binary.left()), whole(binary.right())));
        }
        Term equal = equality(binary, value(binary.left()), value(binary.right()));
        return Optional.of(CompiledValue.Whole.signed(binary.operator().equals("==") ? equal : equal.not()));
    }

    private Term equality(Syntax.Binary binary, CompiledValue left, CompiledValue right) {
        if (left instanceof CompiledValue.Whole first && right instanceof CompiledValue.Whole second) {
            return first.number().apply(Operator.EQUAL, second.number());
        }
        if (left instanceof CompiledValue.Text first && right instanceof CompiledValue.Text second) {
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

    /**
     * The characters of {@code text} to compare. Against a string in quotes, a string of the target's is read as far as
     * the quoted one goes, up to {@code most} bytes.
     */
    Characters compared(Syntax comparison, CompiledValue.Text text, CompiledValue.Text other, int most) {
        if (!(other.characters() instanceof Characters.Literal(ByteString bytes)) || text.isOwn()) {
            return text.limited();
        }
        if (text.characters() instanceof Characters.InMemory held
                && held.length().equals(Term.of(findings.textLimit))
                && Math.min(bytes.size(), most) > findings.textLimit) {
            throw new ExpressionException(
                    comparison.at(),
                    "a string that is kept has up to " + findings.textLimit + " bytes, so it can never equal one of "
                            + bytes.size() + "; compare str() itself, or raise " + Setting.SCRIPT_STRING_LIMIT);
        }
        return new CompiledValue.Text(text.characters(), Math.max(text.limit(), bytes.size() + 1)).limited();
    }

    /** Applies a binary operator. The result is signed only if both operands are, and a shift brings in zeros. */
    static CompiledValue.Whole arithmetic(Syntax.Binary binary, CompiledValue.Whole left, CompiledValue.Whole right) {
        CompiledValue.Whole first = left.widened();
        CompiledValue.Whole second = right.widened();
        Operand result = Arithmetic.apply(binary, first.operand(), second.operand());
        boolean isSigned = first.type().signed() && second.type().signed();
        Term number = binary.operator().equals(">>")
                ? first.number().apply(Operator.SHIFT_RIGHT, second.number())
                : result.value();
        return binary.operator().matches("<<|>>")
                ? new CompiledValue.Whole(isSigned ? CTypes.LONG : CTypes.UNTYPED, number)
                : new CompiledValue.Whole(result.type(), number).widened();
    }
}
