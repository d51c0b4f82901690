package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Construct;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * A probe hit's {@code $variables}. Each keeps its kind. One belongs to the block that first assigns to it, unless it is
 * read after that block: then it is the whole frame's, and zero or empty until it is assigned to.
 */
final class ScratchVariables {
    /** What has been learnt of a variable. {@code isDoubtful} says that its value may have failed. */
    record Facts(ValueKind kind, boolean isFixed, boolean isDoubtful) {}

    /** What has been learnt of one hit's variables, by their scopes' ids. */
    record Knowledge(Map<String, Map<String, Facts>> facts, Map<String, Set<String>> hoisted) {
        Knowledge() {
            this(new HashMap<>(), new HashMap<>());
        }
    }

    private final Lowering lowering;
    private final SymbolTable findings;
    private final Knowledge known;

    /** The variables whose assignment had a mistake, so that their uses are not to be blamed. */
    private final Set<LexicalScope.Local> spoilt = new HashSet<>();

    ScratchVariables(Lowering lowering) {
        this.lowering = lowering;
        this.findings = lowering.findings;
        this.known = findings.variablesOf(lowering.hit);
    }

    private Map<String, Facts> factsIn(LexicalScope scope) {
        return known.facts().computeIfAbsent(scope.id, _ -> new LinkedHashMap<>());
    }

    private Set<String> hoistedIn(LexicalScope frame) {
        return known.hoisted().computeIfAbsent(frame.id, _ -> new LinkedHashSet<>());
    }

    /** Gives room to the variables that an earlier pass has found in a scope, since they outlast a statement. */
    Term open(int at, LexicalScope scope) {
        factsIn(scope)
                .forEach((name, facts) -> scope.places.put(
                        name, lowering.effects.cell(at, facts.kind()).place()));
        return scope.frame != scope
                ? Steps.NOTHING
                : Steps.inTurn(hoistedIn(scope).stream()
                        .map(name -> cleared(bind(scope, name)))
                        .toList());
    }

    private static LexicalScope.Local bind(LexicalScope scope, String name) {
        LexicalScope.Local local = new LexicalScope.Local(scope, name);
        scope.names.put(name, local);
        return local;
    }

    private Optional<Facts> factsOf(LexicalScope.Local local) {
        return Optional.ofNullable(factsIn(local.owner()).get(local.name()));
    }

    /** If a variable has no room yet, any place will do, since another pass follows. */
    private static Effects.Cell cellOf(LexicalScope.Local local, Facts facts) {
        return new Effects.Cell(facts.kind(), local.owner().places.getOrDefault(local.name(), Abi.SCRIPT_VARIABLES));
    }

    private Term cleared(LexicalScope.Local local) {
        return factsOf(local)
                .map(facts -> ScratchValues.clear(
                        facts.kind().size() + (facts.isDoubtful() ? Long.BYTES : 0),
                        cellOf(local, facts).place()))
                .orElse(Steps.NOTHING);
    }

    private Optional<LexicalScope.Local> find(Construct.Variable variable) {
        return lowering.scope().find(variable.name()).map(LexicalScope.Local.class::cast);
    }

    LexicalScope.Local visible(Construct.Variable variable) {
        return find(variable).orElseThrow(() -> {
            LexicalScope frame = lowering.scope().frame;
            if (frame.implicit.contains(variable.name())) {
                findings.note(hoistedIn(frame), variable.name());
            }
            return new ExpressionException(
                    variable.at(),
                    variable.name() + " has no value yet; assign to it first, in this "
                            + (frame.calls == 0 ? "clause" : "macro"));
        });
    }

    private Facts factsFor(Construct.Variable variable) {
        LexicalScope.Local local = visible(variable);
        if (factsOf(local).isEmpty() && spoilt.contains(local)) {
            throw findings.unchecked(variable.at());
        }
        if (factsOf(local).isEmpty() && findings.presumes) {
            note(local, new Facts(new ValueKind.Whole(CTypes.LONG), false, false));
        }
        return factsOf(local)
                .orElseThrow(
                        () -> findings.consequence(variable.at(), "the type of " + variable.name() + " is not known"));
    }

    private void note(LexicalScope.Local local, Facts facts) {
        findings.note(factsIn(local.owner()), local.name(), facts);
    }

    CompiledValue read(Construct.Variable variable) {
        Facts facts = factsFor(variable);
        return cellOf(visible(variable), facts).read(facts.isDoubtful());
    }

    CompiledValue.Whole addressOf(Construct.Variable variable) {
        Facts facts = factsFor(variable);
        Type type =
                switch (facts.kind()) {
                    case ValueKind.Whole(Type own) -> own;
                    case ValueKind.Copy copy when !copy.isByAddress() -> copy.type();
                    case ValueKind.Text _ -> ScriptTypes.CHARACTER;
                    default ->
                        throw new ExpressionException(
                                variable.at(), facts.kind().description() + " has no address; use the value itself");
                };
        return new CompiledValue.Whole(
                type.pointer(), Steps.addressOf(cellOf(visible(variable), facts).place()));
    }

    /** Compiles {@code $x = value}, which may declare the variable. */
    Term assign(Construct.Variable variable, Supplier<CompiledValue> value) {
        Optional<LexicalScope.Local> existing = find(variable);
        if (existing.isPresent()) {
            return store(variable, existing.get(), () -> apart(variable, value.get()));
        }
        lowering.scope().frame.implicit.add(variable.name());
        return declare(variable, Optional.empty(), Optional.of(value));
    }

    /** Makes a variable in the present scope, where its own value cannot name it yet. */
    Term declare(Construct.Variable variable, Optional<ValueKind> kind, Optional<Supplier<CompiledValue>> value) {
        LexicalScope scope = lowering.scope();
        if (scope.names.containsKey(variable.name()) && !hoistedIn(scope).contains(variable.name())) {
            throw new ExpressionException(
                    variable.at(), variable.name() + " exists already; leave out let, or use another name");
        }
        LexicalScope.Local local = new LexicalScope.Local(scope, variable.name());
        try {
            kind.ifPresent(fixed -> note(
                    local,
                    new Facts(
                            fixed,
                            true,
                            factsOf(local).filter(Facts::isDoubtful).isPresent())));
            return value.map(given -> store(variable, local, given)).orElseGet(() -> cleared(local));
        } finally {
            bind(scope, variable.name());
        }
    }

    /** A string or a compound value is written piece by piece, so it is copied aside: it may be read from the variable. */
    private CompiledValue apart(Construct.Variable variable, CompiledValue value) {
        return value instanceof CompiledValue.Whole || value.isConstant()
                ? value
                : lowering.layout.settled(variable.at(), value, value.kind());
    }

    private Term store(Construct.Variable variable, LexicalScope.Local local, Supplier<CompiledValue> source) {
        CompiledValue value;
        try {
            value = source.get();
        } catch (ExpressionException e) {
            if (findings.isFinal(e)) {
                spoilt.add(local);
            }
            throw e;
        }
        Facts before = factsOf(local).orElse(new Facts(value.kind(), false, false));
        ValueKind both = before.kind()
                .with(value.kind())
                .orElseThrow(() -> new ExpressionException(
                        variable.at(),
                        variable.name() + " holds " + before.kind().description() + ", and not "
                                + value.kind().description() + "; use another variable"));
        ValueKind kind = before.isFixed() ? before.kind() : both;
        Effects.Cell cell = cellOf(local, new Facts(kind, false, false));
        Term storing =
                ScratchValues.store(before.isFixed() ? fitted(variable, value, kind) : value, kind, cell.place());
        Facts after = new Facts(kind, before.isFixed(), before.isDoubtful() || Failures.canComeFrom(storing));
        note(local, after);
        return after.isDoubtful() ? Steps.inTurn(storing, Steps.keep(cell.failure(), Failures.ANY)) : storing;
    }

    /** A value for a variable whose type was declared. What is known not to fit is refused, and the rest is cut. */
    private static CompiledValue fitted(Construct.Variable variable, CompiledValue value, ValueKind kind) {
        CompiledValue fitted = value instanceof CompiledValue.Whole whole && kind instanceof ValueKind.Whole(Type type)
                ? Conversions.to(type, whole.number())
                : value;
        boolean fits =
                switch (value) {
                    case CompiledValue.Whole whole -> whole.number().equals(((CompiledValue.Whole) fitted).number());
                    case CompiledValue.Text text -> text.limit() <= ((ValueKind.Text) kind).limit();
                    default -> true;
                };
        if (value.isConstant() && !fits) {
            throw new ExpressionException(
                    variable.at(), "this value does not fit in " + variable.name() + "; declare it with a larger type");
        }
        return fitted;
    }
}
