package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads and changes a script's maps, and finds their types from how they are used. */
record MapAccess(Lowering lowering) {
    static final Aggregation PLAIN = new Aggregation.None();

    /** An entry as it was typed, with the scope of its names. */
    record Target(Construct.MapItem item, String name, LexicalScope scope) {}

    /** An entry, whose key is at a place once {@code keying} has run. */
    record Entry(ScriptMap map, int table, int key, Term keying) {
        Term step(int code, int flags, Term... operands) {
            return Steps.onMap(code, flags, map, table, key, 0, operands);
        }

        /** A step that copies between the entry's value and a place. */
        Term transfer(int code, int flags, int place) {
            return Steps.onMap(code, flags, map, table, key, place);
        }

        Term exists() {
            return step(
                    Abi.STEP_MAP_HAS, map.isPlain() && map.value() instanceof ValueKind.Whole ? Abi.STEP_TALLIES : 0);
        }
    }

    private SymbolTable findings() {
        return lowering.findings;
    }

    String nameOf(Construct.MapItem item) {
        return lowering.scope()
                .find(item.name())
                .map(given -> ((LexicalScope.MapName) given).name())
                .orElse(item.name());
    }

    Target target(Construct.MapItem item) {
        return new Target(item, nameOf(item), lowering.scope());
    }

    /** The map, or the entry of one, that an argument names. */
    Optional<Target> targetOf(Syntax argument) {
        LexicalScope.Argument given = lowering.macros.origin(argument);
        return given.syntax() instanceof Construct.MapItem item
                ? Optional.of(lowering.in(given.scope(), () -> target(item)))
                : Optional.empty();
    }

    /** Compiles an assignment to a map, and notes it even if it has a mistake. */
    <T> T assigning(Construct.MapItem item, Supplier<T> assignment) {
        findings().note(findings().assigned, nameOf(item));
        try {
            return assignment.get();
        } catch (ExpressionException e) {
            if (findings().isFinal(e)) {
                findings().spoilt.add(nameOf(item));
            }
            throw e;
        }
    }

    private boolean isPresumed(String name) {
        return findings().presumes
                && !findings().maps.containsKey(name)
                && findings().assigned.contains(name)
                && !(findings().isChecking && findings().spoilt.contains(name));
    }

    /** A map as a whole; empty if it is only assigned to where the script cannot run, and so has no type. */
    Optional<ScriptMap> whole(Syntax argument) {
        Target target = targetOf(argument)
                .filter(found -> found.item().keys().isEmpty())
                .orElseThrow(() -> new ExpressionException(
                        argument.at(),
                        "this takes a whole map; name one without a key, or remove an entry with delete()"));
        return isPresumed(target.name()) ? Optional.empty() : Optional.of(known(target));
    }

    private ScriptMap known(Target target) {
        int at = target.item().at();
        if (findings().spoilt.contains(target.name()) && !findings().maps.containsKey(target.name())) {
            throw findings().unchecked(at);
        }
        return Optional.ofNullable(findings().maps.get(target.name()))
                .orElseThrow(() -> findings().assigned.contains(target.name())
                        ? findings().consequence(at, "the type of " + target.name() + " is not known")
                        : new ExpressionException(
                                at, "nothing is ever assigned to " + target.name() + "; check its name"));
    }

    /** A map of which the BPF programs go through the keys. */
    ScriptMap listed(Syntax argument) {
        ScriptMap map = whole(argument)
                .orElseThrow(() -> findings().consequence(argument.at(), "the type of this map is not known"));
        requireFindable(argument.at(), map);
        return map;
    }

    /** A step on every entry of a map. */
    Term visit(int code, ScriptMap map, int keySize, int action, Term... operands) {
        findings().note(findings().visited, map.name());
        return Steps.visit(code, map, findings().tables.indexOf(map), keySize, action, operands);
    }

    /** Compiles a value and then an entry's keys. A tuple as the only key stands for its parts. */
    List<CompiledValue> withKeys(Supplier<CompiledValue> value, Target target) {
        return lowering.effects.inOrder(
                target.item().at(),
                Stream.concat(
                                Stream.of(value),
                                target.item().keys().stream()
                                        .<Supplier<CompiledValue>>map(key -> () ->
                                                lowering.in(target.scope(), () -> lowering.expressions.value(key))))
                        .toList());
    }

    private Entry existing(Target target) {
        return existing(
                target,
                withKeys(() -> CompiledValue.Whole.signed(0), target).stream()
                        .skip(1)
                        .toList());
    }

    private Entry existing(Target target, List<CompiledValue> keys) {
        Entry entry = isPresumed(target.name())
                ? entry(target, keys, PLAIN, new ValueKind.Whole(CTypes.LONG))
                : entry(target, keys, known(target).aggregation(), known(target).value());
        requireFindable(target.item().at(), entry.map());
        return entry;
    }

    /** The entry that a function is given as {@code @map, key} or as {@code @map[key]}. */
    Entry named(Arguments arguments, String form) {
        Target target = targetOf(arguments.get(0))
                .filter(found -> arguments.count() == 1 || found.item().keys().isEmpty())
                .orElseThrow(() ->
                        new ExpressionException(arguments.get(0).at(), "this takes one entry of a map; write " + form));
        return arguments.count() == 1
                ? existing(target)
                : existing(target, List.of(lowering.expressions.value(arguments.get(1))));
    }

    Entry entry(Target target, List<CompiledValue> given, Aggregation aggregation, ValueKind value) {
        int at = target.item().at();
        CompiledValue.Compound keys = given.size() == 1
                        && given.getFirst() instanceof CompiledValue.Compound tuple
                        && tuple.kind() instanceof ValueKind.Tuple(List<ValueKind> _, List<String> names)
                        && names.isEmpty()
                ? tuple
                : CompiledValue.Compound.tuple(given, List.of());
        ScriptMap map = reconciled(
                at,
                target.name(),
                findings().inMap(keys.kind()).parts(),
                aggregation,
                findings().inMap(value));
        if (map.keySize() > Abi.SCRIPT_KEY || map.valueSize() > Abi.MAX_TEXT + Long.BYTES) {
            throw findings()
                    .tooLarge(
                            at,
                            "a key can take " + Abi.SCRIPT_KEY + " bytes and a value " + Abi.MAX_TEXT
                                    + ", but those of "
                                    + map.name() + " take " + map.keySize() + " and " + map.valueSize()
                                    + "; give str() a length");
        }
        findings().note(findings().maps, map.name(), map);
        int key = lowering.layout.reserve(at, map.keySize());
        return entryAt(
                map,
                key,
                Steps.inTurn(
                        keys.before(), ScratchValues.storeKeys(keys.parts(), map.keys(), key + ScriptMap.FIRST_KEY)));
    }

    Entry entryAt(ScriptMap map, int key, Term keying) {
        return new Entry(map, findings().tables.indexOf(map), key, keying);
    }

    private ScriptMap reconciled(int at, String name, List<ValueKind> keys, Aggregation aggregation, ValueKind value) {
        ScriptMap known = findings().maps.get(name);
        if (known == null && findings().maps.size() == Abi.SCRIPT_MAPS) {
            throw new ExpressionException(
                    at, "a script can have " + Abi.SCRIPT_MAPS + " maps; join some, with a further key");
        }
        if (known == null) {
            return new ScriptMap(name, findings().maps.size(), keys, aggregation, value);
        }
        if (!known.aggregation().equals(aggregation)) {
            throw clash(at, name + " holds", known.aggregation().description(), aggregation.description());
        }
        return new ScriptMap(
                name,
                known.index(),
                ValueKind.together(known.keys(), keys)
                        .orElseThrow(() -> clash(at, name + " is keyed by", describe(known.keys()), describe(keys))),
                aggregation,
                (known.isPlain() ? known.value() : value)
                        .with(value)
                        .orElseThrow(
                                () -> clash(at, name + " holds", known.value().description(), value.description())));
    }

    private static String describe(List<ValueKind> keys) {
        return keys.isEmpty()
                ? "nothing"
                : keys.stream().map(ValueKind::description).collect(Collectors.joining(", ", "[", "]"));
    }

    private static ExpressionException clash(int at, String subject, String elsewhere, String here) {
        return new ExpressionException(
                at, subject + " " + elsewhere + " elsewhere, and " + here + " here; use another map");
    }

    /** Throws if the BPF programs cannot look up a map's entries singly. */
    private static void requireFindable(int at, ScriptMap map) {
        if (map.hasUserStackInKey()) {
            throw new ExpressionException(
                    at,
                    "an entry whose key is a ustack can only be added to; use count(), sum(), hist(), ++ and the like");
        }
        if (map.hasBuckets()) {
            throw new ExpressionException(
                    at,
                    (map.aggregation() instanceof Aggregation.Series ? "a time series" : "a histogram")
                            + " can only be added to, printed or cleared as a whole; use print() or clear()");
        }
    }

    CompiledValue read(Construct.MapItem item) {
        return read(item.at(), existing(target(item)));
    }

    CompiledValue read(int at, Entry entry) {
        ScriptMap map = entry.map();
        findings().read.add(map.name());
        if (!(map.value() instanceof ValueKind.Whole(Type type))) {
            int place = lowering.layout.reserve(at, map.valueSize());
            return ScratchValues.load(map.value(), place)
                    .after(Steps.inTurn(entry.keying(), entry.transfer(Abi.STEP_MAP_READ, 0, place)));
        }
        Term number = entry.step(Abi.STEP_MAP_NUMBER, 0);
        Term count = entry.step(Abi.STEP_MAP_NUMBER, Abi.STEP_TALLIES);
        if (map.aggregation() == Aggregation.Simple.STATS) {
            throw new ExpressionException(
                    at, "stats() can only be printed; keep a count(), a sum() or an avg() to compute with");
        } else if (map.aggregation() == Aggregation.Simple.AVG) {
            number = Term.choice(
                    count, number.apply(type.signed() ? Operator.DIVIDE_SIGNED : Operator.DIVIDE, count), Term.of(0));
        } else if (map.aggregation() instanceof Aggregation.Simple simple && simple.isExtreme()) {
            number = Term.choice(count, number.apply(Operator.XOR, simple.bias(type.signed())), Term.of(0));
        }
        return new CompiledValue.Whole(type, number).after(entry.keying());
    }

    /** Assigns to an entry. The value is computed before the key, as in bpftrace. */
    Term assign(Target target, Syntax source) {
        int at = target.item().at();
        List<CompiledValue> all = withKeys(() -> lowering.expressions.value(source), target);
        CompiledValue value = all.getFirst();
        Entry entry = entry(
                target,
                all.subList(1, all.size()),
                PLAIN,
                (value instanceof CompiledValue.Whole whole && !whole.hasName() ? whole.widened() : value).kind());
        ScriptMap map = entry.map();
        requireFindable(at, map);
        int place = lowering.layout.reserve(at, map.valueSize());
        if (map.keySize() == ScriptMap.FIRST_KEY + Long.BYTES
                && entry.keying().contains(new Term.Input(Abi.INPUT_TID)::equals)) {
            findings().byThread.add(map.name());
        }
        Term storing = ScratchValues.store(value, map.value(), place);
        boolean isNumber = map.value() instanceof ValueKind.Whole;
        boolean isInPlace = isNumber && findings().visited.contains(map.name());
        Term writing = Steps.inTurn(
                isNumber ? Steps.keep(place + Abi.MapValue.COUNT, Term.of(0)) : Steps.NOTHING,
                entry.transfer(Abi.STEP_MAP_WRITE, isInPlace ? Abi.STEP_IN_PLACE : 0, place));
        if (!Failures.canComeFrom(storing)) {
            return Steps.inTurn(storing, entry.keying(), writing);
        }
        // The entry's old value would pass for the one that could not be had.
        int failure = lowering.layout.word(at);
        return Steps.inTurn(
                Failures.keptAt(failure, storing),
                entry.keying(),
                Term.choice(Steps.fetch(failure), entry.step(Abi.STEP_MAP_DELETE, 0), writing));
    }

    /** Compiles delete(). With {@code gives}, the term is whether there was an entry, which a tombstone would hide. */
    Term delete(Arguments arguments, boolean gives) {
        String form = "delete(@map, key)";
        Entry entry = named(arguments.require(1, 2, form), form);
        (gives ? findings().exact : findings().deleted).add(entry.map().name());
        return Steps.inTurn(entry.keying(), entry.step(Abi.STEP_MAP_DELETE, gives ? Abi.STEP_GIVES : 0));
    }

    /** Adds to an entry in one step, so that no other CPU's addition is lost. A pointer moves by its target's size. */
    Term add(Construct.MapItem item, Syntax source, boolean subtracts) {
        Target target = target(item);
        findings().exact.add(target.name());
        List<CompiledValue> all =
                withKeys(() -> lowering.expressions.whole(source).widened(), target);
        CompiledValue.Whole amount = (CompiledValue.Whole) all.getFirst();
        Term number = subtracts ? Term.of(0).apply(Operator.SUBTRACT, amount.number()) : amount.number();
        Entry entry = entry(
                target,
                all.subList(1, all.size()),
                PLAIN,
                new ValueKind.Whole(amount.type().signed() ? CTypes.LONG : CTypes.UNTYPED));
        return new Aggregates(lowering)
                .update(item.at(), entry, PLAIN, Steps.NOTHING, scaled(item, entry.map(), number));
    }

    /** Adds to an entry, and gives the number that it held before. */
    CompiledValue.Whole addAndGive(Construct.MapItem item, int amount) {
        Target target = target(item);
        findings().exact.add(target.name());
        List<CompiledValue> all = assigning(item, () -> withKeys(() -> CompiledValue.Whole.signed(amount), target));
        Entry entry = entry(target, all.subList(1, all.size()), PLAIN, new ValueKind.Whole(CTypes.LONG));
        requireFindable(item.at(), entry.map());
        Term step = entry.step(Abi.STEP_MAP_ADD, Abi.STEP_GIVES, scaled(item, entry.map(), Term.of(amount)));
        return new CompiledValue.Whole(((ValueKind.Whole) entry.map().value()).type(), step).after(entry.keying());
    }

    private static Term scaled(Construct.MapItem item, ScriptMap map, Term amount) {
        CompiledValue.Whole zero = new CompiledValue.Whole(((ValueKind.Whole) map.value()).type(), Term.of(0));
        return zero.type() instanceof Type.Pointer
                ? Operators.arithmetic(
                                new Syntax.Binary(item.at(), "+", item, item), zero, CompiledValue.Whole.signed(amount))
                        .number()
                : amount;
    }
}
