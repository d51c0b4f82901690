package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Functions;
import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.plan.place.Suggestions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The functions that give a value. */
final class ValueFunctions {
    private static final List<String> NAMES = List.of(
            "printf",
            "print",
            "str",
            "buf",
            "time",
            "strftime",
            "join",
            "usym",
            "ksym",
            "strncmp",
            "exit",
            "count",
            "sum",
            "avg",
            "min",
            "max",
            "stats",
            "hist",
            "lhist",
            "delete",
            "clear",
            "zero",
            "cat",
            "kaddr",
            "ntop",
            "bswap",
            "reg",
            "ustack",
            "kstack");

    private final Expressions expressions;
    private final SymbolTable findings;

    ValueFunctions(Expressions expressions) {
        this.expressions = expressions;
        this.findings = expressions.findings;
    }

    /** Compiles a call; empty if the function is the same as in a filter. */
    Optional<CompiledValue> call(Syntax.Call call) {
        Arguments arguments = new Arguments(call);
        String name = call.function();
        return Optional.ofNullable(
                switch (name) {
                    case "str" -> string(arguments.require(1, 2, "str(pointer) or str(pointer, length)"));
                    case "buf" -> buffer(arguments.require(1, 2, "buf(pointer, length) or buf(array)"));
                    case "strncmp" -> differs(arguments.require(3, 3, "strncmp(a, b, length)"));
                    case "strftime" -> moment(arguments.require(2, 2, "strftime(\"%H:%M:%S\", nsecs)"));
                    case "usym", "ksym" ->
                        symbol(arguments.require(1, 1, name + "(address)").get(0), name.equals("usym"));
                    case "ustack", "kstack" ->
                        stack(arguments.require(
                                0, 2, name + "(limit), " + name + "(perf) or " + name + "(perf, limit)"));
                    case "kaddr" ->
                        address(arguments.require(1, 1, "kaddr(\"name\")").get(0));
                    case "ntop" -> ipAddress(arguments.require(1, 2, "ntop(address) or ntop(family, address)"));
                    case "bswap" ->
                        swapped(expressions.whole(
                                arguments.require(1, 1, "bswap(number)").get(0)));
                    case "uptr", "kptr" ->
                        expressions.whole(
                                arguments.require(1, 1, name + "(pointer)").get(0));
                    case "reg", "startswith" -> null;
                    default -> throw new ExpressionException(call.at(), refusal(name));
                });
    }

    private static String refusal(String name) {
        if (MapAccess.aggregates(name)) {
            return name + "() can only be assigned to a map; write @name = " + name + "(...)";
        }
        return switch (name) {
            case "system", "signal", "override", "unwatch", "skboutput" ->
                name + "() is refused, since a script only watches; act on its output";
            case "uaddr",
                    "cgroupid",
                    "cgroup_path",
                    "macaddr",
                    "pton",
                    "path",
                    "strerror",
                    "strcontains",
                    "len",
                    "has_key",
                    "nsecs" -> name + "() is not supported; the manual lists the functions";
            default ->
                NAMES.contains(name)
                        ? name + "() gives no value; make it a statement of its own"
                        : "there is no function " + name + "; "
                                + Suggestions.orElse(name, NAMES, "the manual lists them");
        };
    }

    private CompiledValue string(Arguments arguments) {
        Syntax source = arguments.get(0);
        CompiledValue given = source instanceof Syntax.Parameter(int _, int number) && number > 0
                ? CompiledValue.Text.encoding(findings.script.parameter(number).orElse(""))
                : expressions.value(source);
        if (source instanceof Syntax.Binary sum && sum.left() instanceof Syntax.Parameter) {
            throw new ExpressionException(
                    sum.at(), "a part of a parameter cannot be taken; give the part as a parameter");
        }
        Optional<Term> length =
                arguments.optional(1).map(syntax -> expressions.whole(syntax).number());
        if (given instanceof CompiledValue.Text(Characters.Literal(ByteString bytes), int _, boolean isOwn)) {
            CompiledValue.Text part = Expressions.literal(
                    source,
                    bytes.substring(
                            0,
                            Math.clamp(
                                    arguments
                                            .optional(1)
                                            .map(expressions::constant)
                                            .orElse(Long.MAX_VALUE),
                                    0,
                                    bytes.size())));
            return isOwn ? part : part.foreign();
        }
        if (given instanceof CompiledValue.Text && length.isEmpty()) {
            return given;
        }
        int limit = length.orElse(null) instanceof Term.Constant(long most) && most >= 0
                ? (int) Math.min(most, findings.textLimit)
                : findings.textLimit;
        return held(source, given, length.orElse(Characters.UNBOUNDED), Characters.Form.TERMINATED, limit);
    }

    /** A string in memory, whose length is computed once, ahead of its address. */
    private CompiledValue.Text held(Syntax source, CompiledValue given, Term length, Characters.Form form, int limit) {
        Term address = addressOf(source, given);
        if (length instanceof Term.Constant) {
            return new CompiledValue.Text(new Characters.InMemory(address, length, form), limit);
        }
        int place = expressions.layout.reserve(source.at(), Long.BYTES);
        return new CompiledValue.Text(new Characters.InMemory(address, Steps.fetch(place), form), limit)
                .after(Steps.keep(place, length));
    }

    private Term addressOf(Syntax source, CompiledValue value) {
        return switch (value) {
            case CompiledValue.Whole whole -> whole.number();
            case CompiledValue.Text(Characters.InMemory text, int _, boolean _) -> text.address();
            case CompiledValue.Text text -> addressOf(source, expressions.layout.settled(source.at(), text));
            case CompiledValue.Compound other ->
                throw new ExpressionException(
                        source.at(), "this is " + other.kind().description() + "; give a pointer");
        };
    }

    private CompiledValue buffer(Arguments arguments) {
        Syntax source = arguments.get(0);
        Meaning meaning = expressions.meaning(source);
        Term address = meaning instanceof Operand
                ? Compiler.scalar(source, meaning).value()
                : addressOf(source, expressions.value(source));
        Term length = arguments
                .optional(1)
                .map(syntax -> expressions.whole(syntax).number())
                .or(() -> meaning instanceof Operand(Type.Array array, Storage _)
                        ? Optional.of(Term.of(array.size()))
                        : Optional.empty())
                .orElseThrow(() -> new ExpressionException(
                        source.at(), "only an array has a length of its own; write buf(pointer, length)"));
        int most = Math.min(findings.textLimit + 1, Abi.MAX_TEXT);
        int limit = length instanceof Term.Constant(long wanted) && wanted >= 0 ? (int) Math.min(wanted, most) : most;
        int place = expressions.layout.reserve(source.at(), Long.BYTES);
        Term kept = Steps.fetch(place);
        return new CompiledValue.Compound(
                new ValueKind.Buffer(limit),
                Steps.keep(place, length),
                List.of(
                        CompiledValue.Whole.unsigned(CompiledValue.Text.least(kept, limit)),
                        new CompiledValue.Text(new Characters.InMemory(address, kept, Characters.Form.BUFFER), limit)));
    }

    /** Compiles strncmp(), which gives 1 or 0 where C's gives an order. */
    private CompiledValue differs(Arguments arguments) {
        List<CompiledValue.Text> texts = Stream.of(arguments.get(0), arguments.get(1))
                .map(syntax -> {
                    if (expressions.value(syntax) instanceof CompiledValue.Text text) {
                        return text;
                    }
                    throw new ExpressionException(
                            syntax.at(), "this is not a string; read a pointer's string with str()");
                })
                .toList();
        long length = expressions.constant(arguments.get(2));
        if (length < 0 || length > Abi.COMPARED_TEXT) {
            throw new ExpressionException(arguments.get(2).at(), "give a number from 0 to " + Abi.COMPARED_TEXT);
        }
        return CompiledValue.Whole.signed(Functions.order(
                        arguments.call(),
                        expressions.compared(arguments.call(), texts.getFirst(), texts.getLast(), (int) length),
                        expressions.compared(arguments.call(), texts.getLast(), texts.getFirst(), (int) length),
                        (int) length)
                .not()
                .not());
    }

    private CompiledValue moment(Arguments arguments) {
        Timeform form = Timeform.of(arguments.get(0).at(), expressions.quoted(arguments.get(0)));
        return CompiledValue.Compound.of(
                new ValueKind.Moment(form), expressions.whole(arguments.get(1)).number());
    }

    private CompiledValue symbol(Syntax source, boolean isInUserCode) {
        findings.namesCode = true;
        findings.namesUserCode |= isInUserCode;
        Term address = expressions.whole(source).number();
        if (!isInUserCode) {
            return CompiledValue.Compound.of(new ValueKind.Symbol(false), address);
        }
        if (!expressions.builtins.hit().point().hasThread()) {
            throw new ExpressionException(
                    source.at(),
                    "this runs in dowse, and not in the address's process; call usym() in the probe that has it");
        }
        int place = expressions.layout.reserve(source.at(), Long.BYTES);
        return CompiledValue.Compound.of(
                        new ValueKind.Symbol(true),
                        Steps.fetch(place),
                        Steps.step(Abi.STEP_IDENTIFY, 0, Steps.fetch(place)))
                .after(Steps.keep(place, address));
    }

    private CompiledValue stack(Arguments arguments) {
        ValueKind.Frames.Style style = ValueKind.Frames.Style.BPFTRACE;
        int limit = Integer.MAX_VALUE;
        for (Syntax argument : arguments.from(0)) {
            if (argument instanceof Syntax.Name(int _, String name) && name.matches("bpftrace|perf|raw")) {
                style = ValueKind.Frames.Style.valueOf(name.toUpperCase(Locale.ROOT));
            } else {
                limit = Math.clamp(expressions.constant(argument), 0, Integer.MAX_VALUE);
            }
        }
        return expressions.builtins.stack(
                arguments.call().at(),
                new ValueKind.Frames(arguments.call().function().equals("ustack"), limit, style));
    }

    private CompiledValue address(Syntax name) {
        String symbol = expressions.quoted(name).toStringUtf8();
        return CompiledValue.Whole.unsigned(Term.of(findings.addressInKernel(symbol)
                .orElseThrow(() -> new ExpressionException(
                        name.at(), "/proc/kallsyms has no address for '" + symbol + "'; check the name"))));
    }

    /** Compiles ntop(). A number is an IPv4 address, and an array is one of either kind. */
    private CompiledValue ipAddress(Arguments arguments) {
        Syntax source = arguments.get(arguments.count() - 1);
        Meaning meaning = expressions.meaning(source);
        long size = meaning instanceof Operand(Type.Array array, Storage _) ? array.size() : 0;
        if (size != 0 && size != Integer.BYTES && size != 2 * Long.BYTES) {
            throw new ExpressionException(source.at(), "this array has " + size + " bytes; give one of 4 or 16");
        }
        Term family = arguments.count() == 2
                ? expressions.whole(arguments.get(0)).number()
                : Term.of(size > Integer.BYTES ? ValueKind.IpAddress.IPV6 : ValueKind.IpAddress.IPV4);
        Term number = Compiler.scalar(source, meaning).value();
        return CompiledValue.Compound.of(
                new ValueKind.IpAddress(),
                family,
                size == 0 ? number.extended(Integer.SIZE, false) : Term.load(number, (int) Math.min(size, Long.BYTES)),
                size > Long.BYTES ? Term.load(number.plus(Long.BYTES), Long.BYTES) : Term.of(0));
    }

    private CompiledValue swapped(CompiledValue.Whole value) {
        int size = (int) value.type().size();
        int place = expressions.layout.reserve(0, Long.BYTES);
        Term swapped = Term.of(0);
        for (int i = 0; i < size; i++) {
            Term next = Steps.fetch(place)
                    .apply(Operator.SHIFT_RIGHT, (long) i * Byte.SIZE)
                    .extended(Byte.SIZE, false);
            swapped = swapped.apply(Operator.SHIFT_LEFT, Byte.SIZE).apply(Operator.OR, next);
        }
        return new CompiledValue.Whole(CTypes.whole("uint" + size * Byte.SIZE, size, false), swapped)
                .after(Steps.keep(place, value.number()));
    }
}
