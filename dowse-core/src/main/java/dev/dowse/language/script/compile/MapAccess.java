package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads and changes a script's maps, and finds their types from how they are used. */
final class MapAccess {
    private static final int MAX_BUCKETS = 1000;
    private static final Aggregation PLAIN = new Aggregation.None();

    private final Expressions expressions;
    private final SymbolTable findings;

    /** An entry, whose key is at a place once {@code keying} has run. */
    private record Entry(ScriptMap map, int key, Term keying) {
        Term step(int code, int flags, Term... operands) {
            return Steps.onMap(code, flags, map, key, operands);
        }
    }

    MapAccess(Expressions expressions) {
        this.expressions = expressions;
        this.findings = expressions.findings;
    }

    static boolean aggregates(String function) {
        return Set.of("count", "sum", "min", "max", "avg", "stats", "hist", "lhist")
                .contains(function);
    }

    ScriptMap whole(Syntax.MapItem item) {
        if (findings.assigned.contains(item.name()) && !findings.maps.containsKey(item.name())) {
            findings.consequences.add(item.at());
        }
        return Optional.ofNullable(findings.maps.get(item.name()))
                .orElseThrow(() -> new ExpressionException(
                        item.at(), "nothing is ever assigned to " + item.name() + "; check its name"));
    }

    private Entry entry(Syntax.MapItem item) {
        if (findings.presumes && findings.assigned.contains(item.name()) && !findings.maps.containsKey(item.name())) {
            return entry(item, PLAIN, new ValueKind.Whole(CTypes.LONG));
        }
        ScriptMap map = whole(item);
        return entry(item, map.aggregation(), map.value());
    }

    private Entry entry(Syntax.MapItem item, Aggregation aggregation, ValueKind value) {
        List<CompiledValue> keys = expressions.values(item.keys());
        ScriptMap map = reconciled(item, keys.stream().map(CompiledValue::kind).toList(), aggregation, value);
        if (map.keySize() > Abi.SCRIPT_KEY || map.valueSize() > Abi.MAX_TEXT + Long.BYTES) {
            throw new ExpressionException(
                    item.at(),
                    "a key can take " + Abi.SCRIPT_KEY + " bytes and a value " + Abi.MAX_TEXT + ", but those of "
                            + item.name() + " take " + map.keySize() + " and " + map.valueSize()
                            + "; give str() a length");
        }
        findings.note(findings.maps, item.name(), map);
        int key = expressions.layout.reserve(item.at(), map.keySize());
        return new Entry(map, key, ScratchLayout.store(keys, map.keys(), key + ScriptMap.FIRST_KEY));
    }

    private ScriptMap reconciled(Syntax.MapItem item, List<ValueKind> keys, Aggregation aggregation, ValueKind value) {
        String name = item.name();
        ScriptMap known = findings.maps.get(name);
        if (known == null && findings.maps.size() == Abi.SCRIPT_MAPS) {
            throw new ExpressionException(
                    item.at(), "a script can have " + Abi.SCRIPT_MAPS + " maps; join some, with a further key");
        }
        if (known == null) {
            return new ScriptMap(name, findings.maps.size(), keys, aggregation, value);
        }
        if (!known.aggregation().equals(aggregation)) {
            throw clash(item, "holds", known.aggregation().description(), aggregation.description());
        }
        return new ScriptMap(
                name,
                known.index(),
                ValueKind.together(known.keys(), keys)
                        .orElseThrow(() -> clash(item, "is keyed by", describe(known.keys()), describe(keys))),
                aggregation,
                (known.isPlain() ? known.value() : value)
                        .with(value)
                        .orElseThrow(() -> clash(item, "holds", known.value().description(), value.description())));
    }

    private static String describe(List<ValueKind> keys) {
        return keys.isEmpty()
                ? "nothing"
                : keys.stream().map(ValueKind::description).collect(Collectors.joining(", ", "[", "]"));
    }

    private static ExpressionException clash(Syntax.MapItem item, String verb, String elsewhere, String here) {
        return new ExpressionException(
                item.at(),
                item.name() + " " + verb + " " + elsewhere + " elsewhere, and " + here + " here; use another map");
    }

    /** Returns the entry, or throws if it is of a kind that the BPF programs cannot look up singly. */
    private static Entry findable(Syntax.MapItem item, Entry entry) {
        if (entry.map().hasStackInKey()) {
            throw new ExpressionException(
                    item.at(),
                    "an entry whose key is a stack can only be added to; use count(), sum(), hist(), ++ and the like");
        }
        if (entry.map().aggregation() instanceof Aggregation.Histogram) {
            throw new ExpressionException(
                    item.at(),
                    "a histogram can only be added to, printed or cleared as a whole; use print() or clear()");
        }
        return entry;
    }

    CompiledValue read(Syntax.MapItem item) {
        Entry entry = findable(item, entry(item));
        ScriptMap map = entry.map();
        findings.read.add(map.name());
        if (!(map.value() instanceof ValueKind.Whole(Type type))) {
            int place = expressions.layout.reserve(item.at(), map.valueSize());
            return ScratchLayout.load(map.value(), place)
                    .after(Steps.inTurn(entry.keying(), Steps.transfer(Abi.STEP_MAP_READ, 0, map, entry.key(), place)));
        }
        Term number = entry.step(Abi.STEP_MAP_NUMBER, 0);
        Term count = entry.step(Abi.STEP_MAP_NUMBER, Abi.STEP_TALLIES);
        if (map.aggregation() == Aggregation.Simple.STATS) {
            throw new ExpressionException(
                    item.at(), "stats() can only be printed; keep a count(), a sum() or an avg() to compute with");
        } else if (map.aggregation() == Aggregation.Simple.AVG) {
            number = Term.choice(
                    count, number.apply(type.signed() ? Operator.DIVIDE_SIGNED : Operator.DIVIDE, count), Term.of(0));
        } else if (map.aggregation() instanceof Aggregation.Simple simple && simple.isExtreme()) {
            number = Term.choice(count, number.apply(Operator.XOR, simple.bias(type.signed())), Term.of(0));
        }
        return new CompiledValue.Whole(type, number).after(entry.keying());
    }

    /** Assigns to an entry. The value is computed before the key, as in bpftrace. */
    Term assign(Syntax.MapItem item, CompiledValue value) {
        Entry entry = findable(
                item,
                entry(item, PLAIN, (value instanceof CompiledValue.Whole whole ? whole.widened() : value).kind()));
        ScriptMap map = entry.map();
        int place = expressions.layout.reserve(item.at(), map.valueSize());
        if (map.keySize() == ScriptMap.FIRST_KEY + Long.BYTES
                && entry.keying().contains(new Term.Input(Abi.INPUT_TID)::equals)) {
            findings.byThread.add(map.name());
        }
        Term storing = ScratchLayout.store(value, map.value(), place);
        boolean isInPlace = map.value() instanceof ValueKind.Whole && findings.visited.contains(map.name());
        Term writing = Steps.inTurn(
                map.value() instanceof ValueKind.Whole
                        ? Steps.keep(place + Abi.MapValue.COUNT, Term.of(0))
                        : Steps.NOTHING,
                Steps.transfer(Abi.STEP_MAP_WRITE, isInPlace ? Abi.STEP_IN_PLACE : 0, map, entry.key(), place));
        if (!Failures.canComeFrom(storing)) {
            return Steps.inTurn(storing, entry.keying(), writing);
        }
        // The entry's old value would pass for the one that could not be had.
        int failure = expressions.layout.reserve(item.at(), Long.BYTES);
        return Steps.inTurn(
                Failures.keptAt(failure, storing),
                entry.keying(),
                Term.choice(Steps.fetch(failure), entry.step(Abi.STEP_MAP_DELETE, 0), writing));
    }

    Term delete(Syntax.MapItem item) {
        Entry entry = findable(item, entry(item));
        findings.deleted.add(item.name());
        return Steps.inTurn(entry.keying(), entry.step(Abi.STEP_MAP_DELETE, 0));
    }

    /** Adds to an entry in one step, so that no other CPU's addition is lost. A pointer moves by its target's size. */
    Term add(Syntax.MapItem item, CompiledValue.Whole amount) {
        findings.added.add(item.name());
        Entry entry = entry(item, PLAIN, amount.widened().kind());
        return aggregate(item, entry, Steps.NOTHING, scaled(item, entry.map(), amount.number()));
    }

    /** Adds to an entry, and gives the number that it held before. */
    CompiledValue.Whole addAndGive(Syntax.MapItem item, int amount) {
        findings.assigned.add(item.name());
        findings.added.add(item.name());
        Entry entry = findable(item, entry(item, PLAIN, new ValueKind.Whole(CTypes.LONG)));
        Term step = entry.step(Abi.STEP_MAP_ADD, Abi.STEP_GIVES, scaled(item, entry.map(), Term.of(amount)));
        return new CompiledValue.Whole(((ValueKind.Whole) entry.map().value()).type(), step).after(entry.keying());
    }

    private static Term scaled(Syntax.MapItem item, ScriptMap map, Term amount) {
        CompiledValue.Whole zero = new CompiledValue.Whole(((ValueKind.Whole) map.value()).type(), Term.of(0));
        return zero.type() instanceof Type.Pointer
                ? Expressions.arithmetic(
                                new Syntax.Binary(item.at(), "+", item, item), zero, CompiledValue.Whole.signed(amount))
                        .number()
                : amount;
    }

    /** Compiles an aggregation: {@code @map = count()} and the like. */
    Term aggregate(Syntax.MapItem item, Syntax.Call call) {
        Arguments arguments = new Arguments(call);
        if (call.function().equals("count")) {
            arguments.require(0, 0, "count()");
            return aggregate(
                    item, entry(item, Aggregation.Simple.COUNT, ValueKind.Whole.WORD), Steps.NOTHING, Term.of(1));
        }
        boolean isLinear = call.function().equals("lhist");
        arguments.require(
                isLinear ? 4 : 1,
                isLinear ? 4 : 1,
                isLinear ? "lhist(value, min, max, step)" : call.function() + "(value)");
        CompiledValue.Whole value = expressions.whole(arguments.get(0)).widened();
        if (isLinear || call.function().equals("hist")) {
            Aggregation.Histogram histogram = isLinear ? linear(arguments) : new Aggregation.Logarithmic();
            Entry entry = entry(item, histogram, ValueKind.Whole.WORD);
            int bucket = entry.key() + entry.map().afterKeys();
            Term choosing = Steps.inTurn(
                    Steps.keep(bucket, value.number()),
                    Steps.keep(
                            bucket, bucketOf(Steps.fetch(bucket), value.type().signed(), histogram)));
            return aggregate(item, entry, choosing, Term.of(1));
        }
        Aggregation.Simple simple = Aggregation.Simple.valueOf(call.function().toUpperCase(Locale.ROOT));
        Entry entry = entry(item, simple, kindOfAggregate(item.name(), value));
        return aggregate(
                item,
                entry,
                Steps.NOTHING,
                simple.isExtreme()
                        ? value.number()
                                .apply(Operator.XOR, simple.bias(entry.map().isSigned()))
                        : value.number());
    }

    /** The kind of an aggregate: unsigned if one of the map's values is and none can be negative, in any order. */
    private ValueKind kindOfAggregate(String map, CompiledValue.Whole value) {
        if (!value.type().signed()) {
            findings.note(findings.unsigned, map);
        } else if (!(value.number() instanceof Term.Constant(long number) && number >= 0)) {
            findings.note(findings.negative, map);
        }
        return new ValueKind.Whole(
                findings.unsigned.contains(map) && !findings.negative.contains(map) ? CTypes.UNTYPED : CTypes.LONG);
    }

    private Aggregation.Linear linear(Arguments arguments) {
        long min = expressions.constant(arguments.get(1));
        long max = expressions.constant(arguments.get(2));
        long step = expressions.constant(arguments.get(3));
        if (max <= min || max - min < 0 || step <= 0 || (max - min) / step < 1 || (max - min) / step > MAX_BUCKETS) {
            throw new ExpressionException(
                    arguments.get(3).at(), "give a min, a max and a step that make 1 to " + MAX_BUCKETS + " buckets");
        }
        return new Aggregation.Linear(min, max, step);
    }

    private static Term bucketOf(Term value, boolean isSigned, Aggregation.Histogram histogram) {
        Term bucket =
                switch (histogram) {
                    case Aggregation.Logarithmic _ ->
                        Steps.step(Abi.STEP_BIT_LENGTH, 0, value).plus(1);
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

    private Term aggregate(Syntax.MapItem item, Entry entry, Term choosingBucket, Term number) {
        ScriptMap map = entry.map();
        int code = map.aggregation() instanceof Aggregation.Simple simple && simple.isExtreme()
                ? Abi.STEP_MAP_RAISE
                : Abi.STEP_MAP_ADD;
        boolean tallies = code == Abi.STEP_MAP_RAISE
                || map.aggregation() == Aggregation.Simple.AVG
                || map.aggregation() == Aggregation.Simple.STATS;
        int flags = tallies ? Abi.STEP_TALLIES : 0;
        Term copied = copiedStacks(map.keys(), entry.key() + ScriptMap.FIRST_KEY);
        if (copied.equals(Term.of(0))) {
            return Steps.inTurn(choosingBucket, entry.keying(), entry.step(code, flags, number));
        }
        int place = expressions.layout.reserve(item.at(), Long.BYTES);
        Characters.InMemory key =
                new Characters.InMemory(Steps.addressOf(entry.key()), Term.of(map.keySize()), Characters.Form.BUFFER);
        Term sending = Steps.inTurn(
                Steps.keep(entry.key(), Steps.generation(map, 0)),
                Steps.keepText(ScratchLayout.RECORD, key, map.keySize(), 0),
                Steps.keep(ScratchLayout.RECORD + map.keySize(), Steps.fetch(place)),
                Steps.send(findings.idOf(new Action.Update(map)), map.keySize() + Long.BYTES));
        return Steps.inTurn(
                Steps.keep(place, number),
                choosingBucket,
                entry.keying(),
                Term.choice(
                        copied,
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
