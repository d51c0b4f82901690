package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Config;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Compiles {@code @map = count()} and the other functions that only a map can be assigned. */
record Aggregates(Lowering lowering) {
    static final Set<String> NAMES = Set.of("count", "sum", "min", "max", "avg", "stats", "hist", "lhist", "tseries");

    private static final int MOST_BUCKETS = 1000;
    private static final int MOST_BITS = 5;

    static boolean has(String function) {
        return NAMES.contains(function);
    }

    Term assign(MapAccess.Target target, Syntax.Call call) {
        Arguments arguments = new Arguments(call);
        Aggregation aggregation = aggregationOf(arguments);
        List<CompiledValue> all = lowering.maps.withKeys(
                () -> arguments
                        .optional(0)
                        .map(lowering.expressions::whole)
                        .orElse(CompiledValue.Whole.unsigned(Term.of(1)))
                        .widened(),
                target);
        CompiledValue.Whole value = (CompiledValue.Whole) all.getFirst();
        boolean counts = aggregation == Aggregation.Simple.COUNT || aggregation instanceof Aggregation.Histogram;
        MapAccess.Entry entry = lowering.maps.entry(
                target,
                all.subList(1, all.size()),
                aggregation,
                counts ? ValueKind.Whole.WORD : kindOf(target.name(), value));
        int at = target.item().at();
        int bucket = entry.key() + entry.map().afterKeys();
        return switch (aggregation) {
            case Aggregation.Histogram histogram ->
                update(
                        at,
                        entry,
                        histogram,
                        Steps.inTurn(
                                Steps.keep(bucket, value.number()),
                                Steps.keep(
                                        bucket,
                                        bucketOf(
                                                at,
                                                Steps.fetch(bucket),
                                                value.type().signed(),
                                                histogram))),
                        Term.of(1));
            case Aggregation.Series series -> inSeries(at, entry, series, value.number());
            default -> update(at, entry, aggregation, Steps.NOTHING, value.number());
        };
    }

    private Aggregation aggregationOf(Arguments arguments) {
        String function = arguments.call().function();
        return switch (function) {
            case "hist" -> {
                arguments.require(1, 2, "hist(value) or hist(value, bits)");
                yield new Aggregation.Logarithmic(
                        arguments.count() == 1 ? 0 : (int) within(arguments.get(1), 0, MOST_BITS));
            }
            case "lhist" -> linear(arguments.require(4, 4, "lhist(value, min, max, step)"));
            case "tseries" ->
                series(arguments.require(
                        3, 4, "tseries(value, interval, intervals) or tseries(value, interval, intervals, \"sum\")"));
            default -> {
                int count = function.equals("count") ? 0 : 1;
                arguments.require(count, count, function + (count == 0 ? "()" : "(value)"));
                yield Aggregation.Simple.valueOf(function.toUpperCase(Locale.ROOT));
            }
        };
    }

    private long within(Syntax syntax, long least, long most) {
        long value = lowering.expressions.constant(syntax);
        if (value < least || value > most) {
            throw new ExpressionException(syntax.at(), "give a number from " + least + " to " + most);
        }
        return value;
    }

    private Aggregation.Linear linear(Arguments arguments) {
        long min = lowering.expressions.constant(arguments.get(1));
        long max = lowering.expressions.constant(arguments.get(2));
        long step = lowering.expressions.constant(arguments.get(3));
        if (max <= min || max - min < 0 || step <= 0 || (max - min) / step < 1 || (max - min) / step > MOST_BUCKETS) {
            throw new ExpressionException(
                    arguments.get(3).at(), "give a min, a max and a step that make 1 to " + MOST_BUCKETS + " buckets");
        }
        return new Aggregation.Linear(min, max, step);
    }

    private Aggregation series(Arguments arguments) {
        Optional<String> each = arguments
                .optional(3)
                .map(syntax -> lowering.expressions.quoted(syntax).toStringUtf8());
        if (each.isPresent() && !each.get().matches("avg|max|min|sum")) {
            throw new ExpressionException(arguments.get(3).at(), "give \"avg\", \"max\", \"min\" or \"sum\"");
        }
        return new Aggregation.Series(
                within(arguments.get(1), 1, Long.MAX_VALUE),
                (int) within(arguments.get(2), 1, Config.MOST_MAP_KEYS),
                each.<Aggregation>map(name -> Aggregation.Simple.valueOf(name.toUpperCase(Locale.ROOT)))
                        .orElse(MapAccess.PLAIN));
    }

    /** The kind of an aggregate: unsigned if one of the map's values is and none can be negative, in any order. */
    private ValueKind kindOf(String map, CompiledValue.Whole value) {
        SymbolTable findings = lowering.findings;
        if (!value.type().signed()) {
            findings.note(findings.unsigned, map);
        } else if (!(value.number() instanceof Term.Constant(long number) && number >= 0)) {
            findings.note(findings.negative, map);
        }
        return new ValueKind.Whole(
                findings.unsigned.contains(map) && !findings.negative.contains(map) ? CTypes.UNTYPED : CTypes.LONG);
    }

    private Term bucketOf(int at, Term value, boolean isSigned, Aggregation.Histogram histogram) {
        Term bucket =
                switch (histogram) {
                    case Aggregation.Logarithmic(int bits)
                    when bits == 0 -> Steps.step(Abi.STEP_BIT_LENGTH, 0, value).plus(1);
                    case Aggregation.Logarithmic(int bits) -> {
                        int scale = lowering.layout.word(at);
                        yield Steps.inTurn(
                                Steps.keep(
                                        scale,
                                        Steps.step(
                                                Abi.STEP_BIT_LENGTH, 0, value.apply(Operator.SHIFT_RIGHT, bits + 1L))),
                                Steps.fetch(scale)
                                        .apply(Operator.SHIFT_LEFT, bits)
                                        .apply(Operator.ADD, value.apply(Operator.SHIFT_RIGHT, Steps.fetch(scale)))
                                        .plus(1));
                    }
                    case Aggregation.Linear(long min, long max, long step) ->
                        Term.choice(
                                value.apply(Operator.LESS_SIGNED, max),
                                value.plus(-min).apply(Operator.DIVIDE, step).plus(1),
                                Term.of(histogram.last()));
                };
        Term ofSigned = Term.choice(value.apply(Operator.LESS_SIGNED, histogram.start(1)), Term.of(0), bucket);
        return isSigned
                ? ofSigned
                : Term.choice(value.apply(Operator.LESS_SIGNED, 0), Term.of(histogram.last()), ofSigned);
    }

    /**
     * Each interval has an entry. So that old ones are removed, each place of a ring has one too, under a negative
     * number, which says what interval had that place last.
     */
    private Term inSeries(int at, MapAccess.Entry entry, Aggregation.Series series, Term number) {
        if (entry.map().hasUserStackInKey()) {
            throw new ExpressionException(at, "a time series cannot have a ustack as its key; use another key");
        }
        lowering.findings.read.add(entry.map().name());
        int bucket = entry.key() + entry.map().afterKeys();
        int now = lowering.layout.reserve(at, Abi.MapValue.BYTES);
        int value = lowering.layout.reserve(at, Abi.MapValue.BYTES);
        int last = lowering.layout.word(at);
        Term choosing = Steps.inTurn(
                ScratchValues.storeWords(List.of(number), Abi.MapValue.BYTES, value),
                ScratchValues.storeWords(
                        List.of(Steps.step(Abi.STEP_ASK, Abi.ASK_WALL_TIME)
                                .apply(Operator.DIVIDE, series.intervalNanos())),
                        Abi.MapValue.BYTES,
                        now),
                entry.keying(),
                Steps.keep(
                        bucket,
                        Steps.fetch(now)
                                .apply(Operator.REMAINDER, series.intervals())
                                .apply(Operator.XOR, -1)),
                Steps.keep(last, entry.step(Abi.STEP_MAP_NUMBER, 0)),
                Term.choice(
                        Steps.fetch(last).apply(Operator.LESS, Steps.fetch(now)),
                        Steps.inTurn(
                                entry.transfer(Abi.STEP_MAP_WRITE, 0, now),
                                Steps.keep(bucket, Steps.fetch(last)),
                                entry.step(Abi.STEP_MAP_DELETE, 0)),
                        Steps.NOTHING),
                Steps.keep(bucket, Steps.fetch(now)));
        return series.each() instanceof Aggregation.None
                ? Steps.inTurn(choosing, entry.transfer(Abi.STEP_MAP_WRITE, 0, value))
                : update(
                        at,
                        lowering.maps.entryAt(entry.map(), entry.key(), Steps.NOTHING),
                        series.each(),
                        choosing,
                        Steps.fetch(value));
    }

    /** Adds a number to an entry, or raises the entry to it. The tracer does that if the key has a stack that was copied. */
    Term update(int at, MapAccess.Entry entry, Aggregation how, Term choosingBucket, Term given) {
        ScriptMap map = entry.map();
        boolean raises = how instanceof Aggregation.Simple simple && simple.isExtreme();
        Term number = raises ? given.apply(Operator.XOR, ((Aggregation.Simple) how).bias(map.isSigned())) : given;
        int code = raises ? Abi.STEP_MAP_RAISE : Abi.STEP_MAP_ADD;
        int flags = raises || how == Aggregation.Simple.AVG || how == Aggregation.Simple.STATS ? Abi.STEP_TALLIES : 0;
        if (!map.hasUserStackInKey()) {
            return Steps.inTurn(choosingBucket, entry.keying(), entry.step(code, flags, number));
        }
        int place = lowering.layout.word(at);
        Term sending = Steps.inTurn(
                Steps.keep(entry.key(), Steps.generation(map, 0)),
                Steps.copy(ScratchLayout.RECORD, Steps.addressOf(entry.key()), map.keySize(), 0),
                Steps.keep(ScratchLayout.RECORD + map.keySize(), Steps.fetch(place)),
                Steps.send(lowering.findings.idOf(new Action.Update(map)), map.keySize() + Long.BYTES));
        return Steps.inTurn(
                Steps.keep(place, number),
                choosingBucket,
                entry.keying(),
                Term.choice(
                        copiedStacks(map.keys(), entry.key() + ScriptMap.FIRST_KEY),
                        Term.choice(Failures.ANY, Steps.NOTHING, sending),
                        entry.step(code, flags, Steps.fetch(place))));
    }

    /** A term that is not zero if one of the values at a place is a stack that had to be copied. */
    private static Term copiedStacks(List<ValueKind> kinds, int place) {
        Term any = Term.of(0);
        int at = place;
        for (ValueKind kind : kinds) {
            Term own = kind instanceof ValueKind.Frames frames && frames.isInUserCode()
                    ? Steps.fetch(at).apply(Operator.AND, Abi.ID_SINGLE_USE)
                    : copiedStacks(kind.parts(), at);
            any = any.equals(Term.of(0)) ? own : any.apply(Operator.OR, own);
            at += kind.size();
        }
        return any;
    }
}
