package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Term;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Consumer;

/** Lowers all of a script's hits again and again, until a pass learns nothing more of the types. */
final class TypeInference {
    /** The limit on passes: a map that is assigned a tuple of itself would grow for ever. */
    private static final int MAX_PASSES = 64;

    final SymbolTable findings;

    private final List<ProbeHit> hits;
    private final IdentityHashMap<ProbeHit, Term> terms = new IdentityHashMap<>();
    private final List<ExpressionException> mistakes = new ArrayList<>();

    TypeInference(SymbolTable findings, List<ProbeHit> hits) {
        this.findings = findings;
        this.hits = hits;
        try {
            findTypes();
            if (mistakes.isEmpty()) {
                findings.tables.assign();
                findings.learnsFrom(this::pass);
            }
        } catch (ExpressionException e) {
            mistakes.add(e);
        }
    }

    private void findTypes() {
        for (int passes = 0; passes < MAX_PASSES; passes++) {
            findings.isCramped = false;
            if (!findings.learnsFrom(this::pass)) {
                if (mistakes.isEmpty() || findings.presumes) {
                    return;
                }
                findings.presumes = true;
            }
        }
        throw new ExpressionException(
                0, "the types of the maps depend on each other without end; give each its value directly");
    }

    /** A probe that has not been found cannot run, so it is lowered only for the types of the maps that it assigns to. */
    private void pass() {
        mistakes.clear();
        for (ProbeHit hit : hits) {
            Consumer<ExpressionException> noting = hit.isFound() || findings.isChecking ? mistakes::add : _ -> {};
            try {
                terms.put(hit, new Lowering(hit, findings, noting).statements.whole());
            } catch (ExpressionException e) {
                noting.accept(e);
            }
        }
    }

    Term termOf(ProbeHit hit) {
        return requireNonNull(terms.get(hit));
    }

    /** The mistakes, without those that follow from others, or from a probe that could not be looked at. */
    List<ExpressionException> mistakes() {
        List<ExpressionException> causes = mistakes.stream()
                .filter(mistake -> !findings.isConsequence(mistake))
                .toList();
        boolean isExcused = findings.isChecking && !hits.stream().allMatch(ProbeHit::isFound);
        return causes.isEmpty() && !isExcused ? List.copyOf(mistakes) : causes;
    }
}
