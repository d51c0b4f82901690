package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.Template;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Statement;
import dev.dowse.linux.sys.ByteStrings;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;

/** The functions that are called for what they do. Most send a record, and leave the rest to the tracer. */
final class Procedures {
    private static final int MOST_JOINED = 16;

    /** The kind of each string of join(), sized with its NUL so that the most that can be joined fill a record. */
    private static final ValueKind.Text JOINED = new ValueKind.Text(Abi.SCRIPT_RECORD / MOST_JOINED - 1, false, false);

    private final Expressions expressions;

    Procedures(Expressions expressions) {
        this.expressions = expressions;
    }

    /**
     * Compiles a call; empty if it is not of a procedure. {@code following} are the statements after it, in its block.
     */
    Optional<Term> call(Syntax.Call call, List<Statement> following) {
        Arguments arguments = new Arguments(call);
        String name = call.function();
        return Optional.ofNullable(
                switch (name) {
                    case "printf", "cat" ->
                        printf(arguments.require(1, Integer.MAX_VALUE, name + "(\"format\", values...)"));
                    case "print" ->
                        print(arguments.require(1, 3, "print(value) or print(@map, top, divisor)"), following);
                    case "time" -> time(arguments.require(0, 1, "time() or time(\"%H:%M:%S\")"));
                    case "join" -> join(arguments.require(1, 2, "join(array) or join(array, \"separator\")"));
                    case "delete" -> delete(arguments.require(1, 2, "delete(@map[key])"));
                    case "clear", "zero" -> {
                        ScriptMap map = wholeMap(
                                arguments.require(1, 1, name + "(@map)").get(0));
                        yield name.equals("clear")
                                ? send(new Action.Clear(map), map, 1)
                                : Steps.inTurn(visit(Abi.STEP_MAP_ZERO, map, 0), send(new Action.Zero(map), map, 0));
                    }
                    case "exit" -> {
                        arguments.require(0, 0, "exit()");
                        yield Steps.step(Abi.STEP_EXIT, 0);
                    }
                    default -> null;
                });
    }

    /**
     * Sends an action's record. If one of the values can fail, they are followed by a word for each, which says whether
     * it has.
     */
    private Term send(int at, Action action, List<CompiledValue> values) {
        List<ValueKind> kinds = values.stream().map(CompiledValue::kind).toList();
        int size = ValueKind.sizeOf(kinds);
        Term storing = ScratchLayout.store(values, kinds, ScratchLayout.RECORD);
        if (Failures.canComeFrom(storing)) {
            List<Term> each = new ArrayList<>();
            for (int i = 0, place = ScratchLayout.RECORD;
                    i < values.size();
                    place += kinds.get(i++).size(), size += Long.BYTES) {
                each.add(Failures.keptAt(
                        ScratchLayout.RECORD + size, ScratchLayout.store(values.get(i), kinds.get(i), place)));
            }
            storing = Steps.inTurn(each);
        }
        if (size > Abi.SCRIPT_RECORD) {
            throw new ExpressionException(
                    at,
                    "these values are too large together; print fewer at once, or lower "
                            + Setting.SCRIPT_STRING_LIMIT);
        }
        return Steps.inTurn(storing, Steps.send(expressions.findings.idOf(action), size));
    }

    private Term send(Action action, ScriptMap map, int advance) {
        return send(0, action, List.of(CompiledValue.Whole.unsigned(Steps.generation(map, advance))));
    }

    private Term printf(Arguments arguments) {
        Syntax format = arguments.get(0);
        Template template = Template.parse(
                format.at(), format instanceof Syntax.Text text ? text.bytes() : expressions.quoted(format));
        List<CompiledValue> values = new ArrayList<>(expressions.values(arguments.from(1)));
        int wanted = template.conversions().size();
        if (values.size() != wanted) {
            throw new ExpressionException(
                    format.at(),
                    "the format takes " + wanted + (wanted == 1 ? " value" : " values") + ", and has " + values.size()
                            + "; make them agree");
        }
        List<Template.Conversion> conversions = new ArrayList<>(template.conversions());
        for (int i = 0; i < wanted; i++) {
            Template.Conversion conversion = conversions.get(i);
            requireFit(conversion, values.get(i).kind(), arguments.get(i + 1));
            // A character that the script spells out is not escaped, as one from the target is.
            if (conversion.letter().equals("c")
                    && values.get(i) instanceof CompiledValue.Whole(Type _, Term.Constant(long code))
                    && (byte) code != 0) {
                values.set(i, CompiledValue.Text.of(ByteStrings.of((byte) code)));
                conversions.set(i, new Template.Conversion(conversion.flags(), conversion.width(), -1, 0, "s"));
            }
        }
        boolean namesFile = arguments.call().function().equals("cat");
        return send(
                format.at(),
                new Action.Printf(
                        new Template(template.texts(), List.copyOf(conversions)),
                        values.stream().map(CompiledValue::kind).toList(),
                        namesFile),
                values);
    }

    private static void requireFit(Template.Conversion conversion, ValueKind kind, Syntax value) {
        boolean isNumber = kind instanceof ValueKind.Whole;
        boolean isBuffer = kind instanceof ValueKind.Buffer;
        if (conversion.takesNumber() != isNumber || conversion.takesBuffer() != isBuffer) {
            String advice = isBuffer
                    ? "use %r"
                    : !isNumber
                            ? "use %s"
                            : "use %d, or read what it points to with "
                                    + (conversion.takesBuffer() ? "buf()" : "str()");
            throw new ExpressionException(
                    value.at(), "%" + conversion.letter() + " cannot show " + kind.description() + "; " + advice);
        }
    }

    private Term print(Arguments arguments, List<Statement> following) {
        Syntax first = arguments.get(0);
        if (!(first instanceof Syntax.MapItem item && item.keys().isEmpty())) {
            arguments.require(1, 1, "print(value); only a whole map has a top and a divisor");
            CompiledValue value = expressions.value(first);
            return send(first.at(), new Action.Print(value.kind()), List.of(value));
        }
        ScriptMap map = wholeMap(first);
        Action printing = new Action.PrintMap(map, amount(arguments, 1), Math.max(1, amount(arguments, 2)));
        if (isClearedNext(map.name(), following)) {
            return send(printing, map, 0);
        }
        Term sending = visit(Abi.STEP_MAP_SEND, map, expressions.findings.idOf(new Action.Entries(map)));
        return Steps.inTurn(
                Steps.keep(ScratchLayout.RECORD + Long.BYTES, sending),
                Steps.keep(ScratchLayout.RECORD, Steps.generation(map, 0)),
                Steps.send(expressions.findings.idOf(printing), 2 * Long.BYTES));
    }

    private Term visit(int code, ScriptMap map, int action) {
        expressions.findings.note(expressions.findings.visited, map.name());
        return Steps.visit(code, map, action);
    }

    /**
     * Whether a clear() of the map comes before any other use. clear() leaves a map's old entries as they are until the
     * tracer has printed them, so they need not be sent.
     */
    private static boolean isClearedNext(String map, List<Statement> following) {
        for (Statement statement : following) {
            if (statement instanceof Statement.Evaluation(int _, Syntax.Call call) && clears(call, map)) {
                return true;
            }
            if (!leavesAlone(statement, map)) {
                return false;
            }
        }
        return false;
    }

    private static boolean clears(Syntax.Call call, String map) {
        return call.function().equals("clear") && call.arguments().stream().anyMatch(each -> isOf(each, map));
    }

    private static boolean isOf(Syntax syntax, String map) {
        return syntax instanceof Syntax.MapItem item && item.name().equals(map);
    }

    private static boolean leavesAlone(Statement statement, String map) {
        return switch (statement) {
            case Statement.Assignment assignment -> !isOf(assignment.target(), map);
            case Statement.Evaluation(int _, Syntax.Call call) ->
                !call.function().equals("exit") && call.arguments().stream().noneMatch(each -> isOf(each, map));
            case Statement.Evaluation _, Statement.Branch _, Statement.Return _ -> false;
        };
    }

    private long amount(Arguments arguments, int index) {
        long amount = arguments.optional(index).map(expressions::constant).orElse(0L);
        if (amount < 0) {
            throw new ExpressionException(arguments.get(index).at(), "this is negative; give 0 or more");
        }
        return amount;
    }

    private ScriptMap wholeMap(Syntax syntax) {
        if (syntax instanceof Syntax.MapItem item && item.keys().isEmpty()) {
            return expressions.maps.whole(item);
        }
        throw new ExpressionException(
                syntax.at(), "this takes a whole map; name one without a key, or remove an entry with delete()");
    }

    private Term time(Arguments arguments) {
        int at = arguments.call().at();
        return send(
                at,
                new Action.Time(Timeform.of(
                        at,
                        arguments.optional(0).map(expressions::quoted).orElse(ByteString.copyFromUtf8("%H:%M:%S\n")))),
                List.of());
    }

    /** Compiles delete(), in both forms: later versions of bpftrace write the key apart from the map. */
    private Term delete(Arguments arguments) {
        if (!(arguments.get(0) instanceof Syntax.MapItem item)
                || (arguments.count() == 2 && !item.keys().isEmpty())) {
            throw new ExpressionException(
                    arguments.get(0).at(), "this takes one entry of a map; write delete(@map[key])");
        }
        List<Syntax> keys = arguments
                .optional(1)
                .map(key -> key instanceof Syntax.Tuple tuple ? tuple.items() : List.of(key))
                .orElse(item.keys());
        return expressions.maps.delete(new Syntax.MapItem(item.at(), item.name(), keys));
    }

    private Term join(Arguments arguments) {
        int at = arguments.call().at();
        ByteString separator = arguments.optional(1).map(expressions::quoted).orElse(ByteString.copyFromUtf8(" "));
        int whole = expressions.findings.idOf(new Action.Join(separator, JOINED, false));
        int partial = expressions.findings.idOf(new Action.Join(separator, JOINED, true));
        IntFunction<Term> send = size -> Term.choice(Failures.ANY, Steps.send(partial, size), Steps.send(whole, size));
        int array = expressions.layout.reserve(at, Long.BYTES);
        int pointer = expressions.layout.reserve(at, Long.BYTES);
        Characters.InMemory text =
                new Characters.InMemory(Steps.fetch(pointer), Characters.UNBOUNDED, Characters.Form.TERMINATED);
        // A string that is left out counts as a text that is cut.
        Term rest = Steps.inTurn(Steps.keepText(pointer, text, 0, 0), send.apply(MOST_JOINED * JOINED.size()));
        for (int i = MOST_JOINED; i >= 0; i--) {
            int place = ScratchLayout.RECORD + i * JOINED.size();
            rest = Steps.inTurn(
                    Steps.keep(pointer, Term.load(Steps.fetch(array).plus((long) i * Long.BYTES), Long.BYTES)),
                    Term.choice(
                            Steps.fetch(pointer),
                            i == MOST_JOINED
                                    ? rest
                                    : Steps.inTurn(Steps.keepText(place, text, JOINED.limit(), Long.BYTES), rest),
                            send.apply(place)));
        }
        return Steps.inTurn(
                Steps.keep(array, expressions.whole(arguments.get(0)).number()), rest);
    }
}
