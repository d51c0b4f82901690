package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.Payload;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.Template;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.Statement;
import dev.dowse.language.script.syntax.Trees;
import dev.dowse.linux.sys.ByteStrings;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** The functions that are called for what they do. Most send a record, and leave the rest to the tracer. */
record Procedures(Lowering lowering) {
    static final List<String> NAMES =
            List.of("printf", "cat", "warnf", "errorf", "fail", "print", "time", "join", "clear", "zero", "exit");

    private static final int MOST_JOINED = 16;

    /** Compiles a call; empty if it is not of a procedure. {@code following} are the statements after it, in its block. */
    Optional<Term> call(Syntax.Call call, List<Statement> following) {
        Arguments arguments = new Arguments(call);
        String name = call.function();
        return Optional.ofNullable(
                switch (name) {
                    case "printf", "cat", "warnf", "errorf", "fail" ->
                        formatted(arguments.require(1, Integer.MAX_VALUE, name + "(\"format\", values...)"));
                    case "print" ->
                        print(arguments.require(1, 3, "print(value) or print(@map, top, divisor)"), following);
                    case "time" -> time(arguments.require(0, 1, "time() or time(\"%H:%M:%S\")"));
                    case "join" -> join(arguments.require(1, 2, "join(array) or join(array, \"separator\")"));
                    case "delete" -> lowering.maps.delete(arguments, false);
                    case "clear" -> onMap(arguments.only("@map"), map -> send(new Action.Clear(map), map, 1));
                    case "zero" ->
                        onMap(
                                arguments.only("@map"),
                                map -> Steps.inTurn(
                                        lowering.maps.visit(Abi.STEP_MAP_ZERO, map, map.keySize(), 0),
                                        send(new Action.Zero(map), map, 0)));
                    case "exit" ->
                        Steps.step(
                                Abi.STEP_EXIT,
                                0,
                                arguments
                                        .require(0, 1, "exit() or exit(status)")
                                        .optional(0)
                                        .map(status -> lowering.expressions
                                                .whole(status)
                                                .number()
                                                .extended(Byte.SIZE, false))
                                        .orElse(Term.of(0)));
                    default -> null;
                });
    }

    private Term onMap(Syntax argument, Function<ScriptMap, Term> action) {
        return lowering.maps.whole(argument).map(action).orElse(Steps.NOTHING);
    }

    /** Sends values in a record, laid out as {@link Payload} says. */
    private Term send(int at, Function<Payload, Action> action, List<CompiledValue> values) {
        List<ValueKind> kinds = values.stream().map(CompiledValue::kind).toList();
        List<Term> each = new ArrayList<>();
        int place = ScratchLayout.RECORD;
        for (CompiledValue value : values) {
            boolean isAppended = Payload.isAppended(value.kind());
            each.add(
                    isAppended
                            ? lowering.texts.append(at, (CompiledValue.Text) value)
                            : ScratchValues.store(value, value.kind(), place));
            place += isAppended ? 0 : value.kind().size();
        }
        Payload payload = new Payload(kinds, each.stream().anyMatch(Failures::canComeFrom));
        if (payload.mostBytes() > Abi.SCRIPT_RECORD) {
            throw lowering.findings.tooLarge(at, "these values are too large together; print fewer at once");
        }
        Term storing = Steps.inTurn(IntStream.range(0, each.size())
                .mapToObj(i -> payload.hasFailures()
                        ? Failures.keptAt(payload.failures() + i * Long.BYTES, each.get(i))
                        : each.get(i))
                .toList());
        int id = lowering.findings.idOf(action.apply(payload));
        return kinds.stream().anyMatch(Payload::isAppended)
                ? Steps.inTurn(Steps.keep(Abi.SCRIPT_CURSOR, Term.of(payload.texts())), storing, Steps.sendAppended(id))
                : Steps.inTurn(storing, Steps.send(id, payload.texts()));
    }

    private Term send(Action action, ScriptMap map, int advance) {
        return send(0, _ -> action, List.of(CompiledValue.Whole.unsigned(Steps.generation(map, advance))));
    }

    private Term formatted(Arguments arguments) {
        Syntax format = arguments.get(0);
        Template parsed = Template.parse(
                format.at(), format instanceof Syntax.Text text ? text.bytes() : lowering.expressions.quoted(format));
        List<CompiledValue> values = new ArrayList<>(lowering.expressions.values(arguments.from(1)));
        int wanted = parsed.conversions().size();
        if (values.size() != wanted) {
            throw new ExpressionException(
                    format.at(),
                    "the format takes " + wanted + (wanted == 1 ? " value" : " values") + ", and has " + values.size()
                            + "; make them agree");
        }
        List<Template.Conversion> conversions = new ArrayList<>(parsed.conversions());
        for (int i = 0; i < wanted; i++) {
            Template.Conversion conversion = conversions.get(i);
            requireFit(conversion, values.get(i), arguments.get(i + 1));
            // A character that the script spells out is not escaped, as one from the target is.
            if (conversion.letter().equals("c")
                    && values.get(i) instanceof CompiledValue.Whole(Type _, Term.Constant(long code))
                    && (byte) code != 0) {
                values.set(i, CompiledValue.Text.of(ByteStrings.of((byte) code)));
                conversions.set(i, new Template.Conversion(conversion.flags(), conversion.width(), -1, 0, "s"));
            }
        }
        Template template = new Template(parsed.texts(), List.copyOf(conversions));
        String name = arguments.call().function();
        int at = lowering.scope().inScript(arguments.call().at());
        return name.equals("fail")
                ? fail(arguments.call().at(), template, values)
                : send(
                        format.at(),
                        payload -> switch (name) {
                            case "printf" -> new Action.Printf(template, payload);
                            case "cat" -> new Action.Cat(template, payload);
                            default -> new Action.Report(at, name.equals("errorf"), template, payload);
                        },
                        values);
    }

    /** Refuses the script with its own message, unless the call is known never to run. */
    private Term fail(int at, Template template, List<CompiledValue> values) {
        if (lowering.isDead()) {
            return Steps.NOTHING;
        }
        StringBuilder message = new StringBuilder(template.texts().getFirst().toStringUtf8());
        for (int i = 0; i < values.size(); i++) {
            Template.Conversion conversion = template.conversions().get(i);
            ByteString shown =
                    switch (values.get(i)) {
                        case CompiledValue.Whole(Type _, Term.Constant(long number)) -> conversion.show(number);
                        case CompiledValue.Text text
                        when text.isConstant() -> conversion.show(text.literal().orElseThrow());
                        default ->
                            throw new ExpressionException(
                                    at, "fail() takes only values that are known before the script runs; use errorf()");
                    };
            message.append(shown.toStringUtf8())
                    .append(template.texts().get(i + 1).toStringUtf8());
        }
        throw new ExpressionException(at, message.toString().strip());
    }

    private static void requireFit(Template.Conversion conversion, CompiledValue value, Syntax source) {
        boolean isNumber = value instanceof CompiledValue.Whole;
        boolean isBuffer = value.kind() instanceof ValueKind.Buffer;
        boolean isName = value instanceof CompiledValue.Whole whole
                && whole.hasName()
                && conversion.letter().equals("s");
        if (!isName && (conversion.takesNumber() != isNumber || conversion.takesBuffer() != isBuffer)) {
            String advice = isBuffer
                    ? "use %r"
                    : !isNumber
                            ? "use %s"
                            : "use %d, or read what it points to with "
                                    + (conversion.takesBuffer() ? "buf()" : "str()");
            throw new ExpressionException(
                    source.at(),
                    "%" + conversion.letter() + " cannot show " + value.kind().description() + "; " + advice);
        }
    }

    private Term print(Arguments arguments, List<Statement> following) {
        Syntax first = arguments.get(0);
        if (lowering.maps
                .targetOf(first)
                .filter(target -> target.item().keys().isEmpty())
                .isPresent()) {
            return onMap(
                    first,
                    map -> printMap(
                            new Action.PrintMap(map, amount(arguments, 1), Math.max(1, amount(arguments, 2))),
                            following));
        }
        arguments.require(1, 1, "print(value); only a whole map has a top and a divisor");
        CompiledValue value = lowering.expressions.value(first);
        if (value.kind() instanceof ValueKind.Copy copy && copy.isByAddress()) {
            throw new ExpressionException(
                    first.at(),
                    "only 1 to " + Abi.MAX_TEXT + " bytes can be printed at once; name a field or an element");
        }
        return send(first.at(), Action.Print::new, List.of(value));
    }

    private Term printMap(Action.PrintMap printing, List<Statement> following) {
        ScriptMap map = printing.map();
        if (isClearedNext(map.name(), following)) {
            return send(printing, map, 0);
        }
        Term sending = lowering.maps.visit(
                Abi.STEP_MAP_SEND, map, map.keySize(), lowering.findings.idOf(new Action.Entries(map)));
        return Steps.inTurn(
                Steps.keep(ScratchLayout.RECORD + Long.BYTES, sending),
                Steps.keep(ScratchLayout.RECORD, Steps.generation(map, 0)),
                Steps.send(lowering.findings.idOf(printing), 2 * Long.BYTES));
    }

    /**
     * Whether a clear() of the map comes before any other use. clear() leaves a map's old entries as they are until the
     * tracer has printed them, so they need not be sent.
     */
    private boolean isClearedNext(String map, List<Statement> following) {
        Predicate<Syntax> isOfMap = syntax -> lowering.maps
                .targetOf(syntax)
                .filter(target -> target.name().equals(map))
                .isPresent();
        for (Statement statement : following) {
            if (statement instanceof Statement.Evaluation(int _, Syntax.Call call)
                    && call.function().equals("clear")
                    && !lowering.macros.isMacro(call)
                    && call.arguments().stream().anyMatch(isOfMap)) {
                return true;
            }
            if (!(statement instanceof Statement.Assignment || statement instanceof Statement.Evaluation)
                    || Trees.partsOf(statement).flatMap(Trees::within).anyMatch(isOfMap.or(this::mayLeave))) {
                return false;
            }
        }
        return false;
    }

    /** Whether an expression may end the clause, or have statements that are not in sight. */
    private boolean mayLeave(Syntax syntax) {
        return syntax instanceof Construct.Block
                || (syntax instanceof Syntax.Call call && call.function().equals("exit"))
                || lowering.macros.isMacro(syntax)
                || lowering.macros.argumentOf(syntax).isPresent();
    }

    private long amount(Arguments arguments, int index) {
        long amount =
                arguments.optional(index).map(lowering.expressions::constant).orElse(0L);
        if (amount < 0) {
            throw new ExpressionException(arguments.get(index).at(), "this is negative; give 0 or more");
        }
        return amount;
    }

    private Term time(Arguments arguments) {
        int at = arguments.call().at();
        Timeform form = Timeform.of(
                at,
                arguments.optional(0).map(lowering.expressions::quoted).orElse(ByteString.copyFromUtf8("%H:%M:%S\n")));
        return send(at, _ -> new Action.Time(form), List.of());
    }

    private Term join(Arguments arguments) {
        int at = arguments.call().at();
        ByteString separator =
                arguments.optional(1).map(lowering.expressions::quoted).orElse(ByteString.copyFromUtf8(" "));
        int next = lowering.layout.word(at);
        int end = lowering.layout.word(at);
        int pointer = lowering.layout.word(at);
        Characters.InMemory text =
                new Characters.InMemory(Steps.fetch(pointer), Characters.UNBOUNDED, Characters.Form.TERMINATED);
        int label = lowering.label();
        Term leave = new Term.Leave(label);
        Term turn = Steps.inTurn(
                Steps.keep(pointer, Term.load(Steps.fetch(next), Long.BYTES)),
                Term.choice(Steps.fetch(pointer), Steps.NOTHING, leave),
                // A string that is left out counts as a text that is cut.
                Term.choice(
                        Steps.fetch(next).apply(Operator.EQUAL, Steps.fetch(end)),
                        Steps.inTurn(Steps.keepText(pointer, 0, text, 0, 0), leave),
                        Steps.keepText(
                                0, Abi.STEP_APPENDS, text, Abi.SCRIPT_RECORD / MOST_JOINED - Payload.AFTER_TEXT, 0)),
                Steps.increase(next, Long.BYTES));
        return Steps.inTurn(
                Steps.keep(next, lowering.expressions.whole(arguments.get(0)).number()),
                Steps.keep(end, Steps.fetch(next).plus(MOST_JOINED * Long.BYTES)),
                Steps.keep(Abi.SCRIPT_CURSOR, Term.of(ScratchLayout.RECORD)),
                new Term.Labelled(label, new Term.Loop(lowering.scope().inScript(at), turn)),
                Term.choice(
                        Failures.ANY,
                        Steps.sendAppended(lowering.findings.idOf(new Action.Join(separator, true))),
                        Steps.sendAppended(lowering.findings.idOf(new Action.Join(separator, false)))));
    }
}
