package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.syntax.Construct;
import dev.dowse.language.script.syntax.Statement;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Lowers loops. Nothing here bounds them: the BPF programs end a script whose loops run for too long. */
record Loops(Lowering lowering) {
    private static final int MOST_UNROLLED = 100;
    private static final long MOST_LISTED = 1 << 28;

    Term skip(Statement.Skip skip) {
        LexicalScope.Exits exits = lowering.scope()
                .exits
                .orElseThrow(() ->
                        new ExpressionException(skip.at(), "this is in no loop; to leave the clause, write return"));
        return new Term.Leave(skip.endsLoop() ? exits.ofLoop() : exits.ofTurn());
    }

    Term loop(Statement.Loop loop) {
        LexicalScope.Exits exits = new LexicalScope.Exits(lowering.label(), lowering.label());
        LexicalScope scope = lowering.scope().loop(loop.at(), exits);
        Term leave = new Term.Leave(exits.ofLoop());
        Supplier<Term> body = () -> new Term.Labelled(
                exits.ofTurn(),
                lowering.statements.block(loop.body(), scope.block(loop.body().at())));
        Term opening = lowering.variables.open(loop.at(), scope);
        Term all =
                switch (loop) {
                    case Statement.Unroll unroll -> unrolled(unroll, body);
                    case Statement.While(int at, Syntax condition, Construct.Block _) ->
                        repeated(at, lowering.effects.statement(() -> test(condition, leave)), body.get());
                    case Statement.OverRange range -> overRange(range, scope, leave, body);
                    case Statement.OverMap each -> overMap(each, scope, leave, body);
                };
        return new Term.Labelled(exits.ofLoop(), Steps.inTurn(opening, all));
    }

    private Term repeated(int at, Term... turn) {
        return new Term.Loop(lowering.scope().inScript(at), Steps.inTurn(turn));
    }

    /** A condition that fails ends the loop. */
    private Term test(Syntax syntax, Term leave) {
        Term condition = lowering.statements.guard(syntax.at(), () -> lowering.expressions.condition(syntax));
        return Term.choice(
                Failures.predicate(condition),
                Steps.NOTHING,
                Failures.canComeFrom(condition) ? Steps.inTurn(Failures.CLEAR, leave) : leave);
    }

    private Term unrolled(Statement.Unroll loop, Supplier<Term> body) {
        long count = lowering.expressions.constant(loop.count());
        if (count < 1 || count > MOST_UNROLLED) {
            throw new ExpressionException(
                    loop.count().at(), "give a number from 1 to " + MOST_UNROLLED + ", or write a for loop");
        }
        return Steps.inTurn(Stream.generate(body).limit(count).toList());
    }

    private Term declared(Construct.Variable variable, LexicalScope scope, CompiledValue value) {
        return lowering.in(
                scope, () -> lowering.variables.declare(variable, Optional.empty(), Optional.of(() -> value)));
    }

    /** The bounds are computed once, and the loop's own count is not the variable, which the body may change. */
    private Term overRange(Statement.OverRange loop, LexicalScope scope, Term leave, Supplier<Term> body) {
        List<CompiledValue.Whole> bounds = lowering.expressions.wholes(loop.start(), loop.end());
        boolean isSigned =
                bounds.stream().anyMatch(bound -> bound.widened().type().signed());
        int next = lowering.layout.word(loop.at());
        int end = lowering.layout.word(loop.at());
        Term bounding = Steps.inTurn(
                Steps.keep(next, bounds.getFirst().number()),
                Steps.keep(end, bounds.getLast().number()));
        Term all = repeated(
                loop.at(),
                Term.choice(
                        Steps.fetch(next).apply(isSigned ? Operator.LESS_SIGNED : Operator.LESS, Steps.fetch(end)),
                        Steps.NOTHING,
                        leave),
                declared(
                        loop.variable(),
                        scope,
                        new CompiledValue.Whole(isSigned ? CTypes.LONG : CTypes.UNTYPED, Steps.fetch(next))),
                Steps.increase(next, 1),
                body.get());
        return Steps.inTurn(
                bounding, Failures.canComeFrom(bounding) ? Term.choice(Failures.ANY, Failures.CLEAR, all) : all);
    }

    /** Goes through a copy of the map's keys, and passes over those whose entries have gone since. */
    private Term overMap(Statement.OverMap loop, LexicalScope scope, Term leave, Supplier<Term> body) {
        ScriptMap map = lowering.maps.listed(loop.map());
        if (map.keys().isEmpty()) {
            throw new ExpressionException(loop.map().at(), map.name() + " has no keys to go through; read it as it is");
        }
        long start = lowering.listed;
        long size = (long) lowering.findings.tables.capacityOf(map) * map.keySize();
        if (start + size > MOST_LISTED) {
            throw new ExpressionException(
                    loop.map().at(), "this map has too many keys to go through; lower " + Setting.MAP_KEYS);
        }
        lowering.findings.tables.noteList(
                (int) (start + size), lowering.hit.point().hasThread());
        int next = lowering.layout.word(loop.at());
        int end = lowering.layout.word(loop.at());
        int key = lowering.layout.reserve(loop.at(), map.keySize());
        MapAccess.Entry entry = lowering.maps.entryAt(map, key, Steps.NOTHING);
        List<CompiledValue> keys = ScratchValues.load(map.keys(), key + ScriptMap.FIRST_KEY);
        CompiledValue pair = CompiledValue.Compound.tuple(
                List.of(
                        keys.size() == 1 ? keys.getFirst() : CompiledValue.Compound.tuple(keys, List.of()),
                        lowering.maps.read(loop.map().at(), entry)),
                List.of());
        lowering.listed += size;
        try {
            Term count = lowering.maps.visit(Abi.STEP_MAP_LIST, map, map.keySize(), 0, Term.of(start));
            return Steps.inTurn(
                    Steps.keep(
                            end, count.apply(Operator.MULTIPLY, map.keySize()).plus(start)),
                    Steps.keep(next, Term.of(start)),
                    repeated(
                            loop.at(),
                            Term.choice(Steps.fetch(next).apply(Operator.LESS, Steps.fetch(end)), Steps.NOTHING, leave),
                            new Term.Operation(Abi.STEP_LISTED_KEY, 0, key, map.keySize(), List.of(Steps.fetch(next))),
                            Steps.increase(next, map.keySize()),
                            Term.choice(
                                    entry.exists(),
                                    Steps.inTurn(
                                            Failures.contained(declared(loop.variable(), scope, pair)), body.get()),
                                    Steps.NOTHING)));
        } finally {
            lowering.listed = start;
        }
    }
}
