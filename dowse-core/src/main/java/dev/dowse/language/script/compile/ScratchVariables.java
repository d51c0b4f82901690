package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.ValueKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** A probe hit's {@code $variables}. Each keeps its kind, and is zero or empty until it is assigned to. */
final class ScratchVariables {
    private final Map<String, ValueKind> kinds;
    private final SymbolTable findings;
    private final Map<String, Integer> places = new HashMap<>();
    private final Set<String> assigned = new HashSet<>();

    /** The variables whose value may have failed. The word after each says whether it has. */
    private final Set<String> doubtful = new HashSet<>();

    private final List<Term> clearing = new ArrayList<>();
    private int branches;

    /** The variables that an earlier pass has found get their room now, since they outlast a statement. */
    ScratchVariables(Map<String, ValueKind> kinds, SymbolTable findings, ScratchLayout layout) {
        this.kinds = kinds;
        this.findings = findings;
        kinds.forEach((name, kind) -> places.put(name, layout.reserve(0, kind.size() + Long.BYTES)));
    }

    /** The place of a variable. If it has no room yet, any place will do, since another pass follows. */
    private int placeOf(Syntax.Variable variable) {
        return places.getOrDefault(variable.name(), ScratchLayout.RECORD);
    }

    CompiledValue read(Syntax.Variable variable) {
        if (!assigned.contains(variable.name())) {
            throw new ExpressionException(
                    variable.at(), variable.name() + " has no value yet; assign to it first, in this clause");
        }
        ValueKind kind = requireNonNull(kinds.get(variable.name()));
        CompiledValue value = ScratchLayout.load(kind, placeOf(variable));
        return doubtful.contains(variable.name())
                ? value.after(Failures.repeated(placeOf(variable) + kind.size()))
                : value;
    }

    Term assign(Syntax.Variable variable, CompiledValue value) {
        ValueKind known = kinds.getOrDefault(variable.name(), value.kind());
        ValueKind kind = known.with(value.kind())
                .orElseThrow(() -> new ExpressionException(
                        variable.at(),
                        variable.name() + " holds " + known.description() + ", and not "
                                + value.kind().description() + "; use another variable"));
        findings.note(kinds, variable.name(), kind);
        if (assigned.add(variable.name()) && branches > 0) {
            clearing.add(ScratchLayout.clear(kind, placeOf(variable)));
        }
        Term storing = ScratchLayout.store(value, kind, placeOf(variable));
        int failure = placeOf(variable) + kind.size();
        if (Failures.canComeFrom(storing) && doubtful.add(variable.name())) {
            clearing.add(Steps.keep(failure, Term.of(0)));
        }
        return doubtful.contains(variable.name()) ? Steps.inTurn(storing, Steps.keep(failure, Failures.ANY)) : storing;
    }

    /** Compiles statements that may not run. */
    Term inBranch(Supplier<Term> statements) {
        branches++;
        try {
            return statements.get();
        } finally {
            branches--;
        }
    }

    /** The statements that zero variables at the start, since the memory is left over from other hits. */
    Term clearing() {
        return Steps.inTurn(clearing);
    }
}
