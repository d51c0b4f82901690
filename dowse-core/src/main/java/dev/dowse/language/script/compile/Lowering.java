package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Term;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One pass over one probe hit: its state, and the parts that turn each kind of syntax into terms. */
final class Lowering {
    private static final int MAX_DEPTH = 400;

    /** Macros and {@code unroll} can multiply a script's size many times over. */
    private static final int MOST_EXPRESSIONS = 100_000;

    final ProbeHit hit;
    final SymbolTable findings;
    final ScratchLayout layout;
    final Effects effects;
    final ScratchVariables variables;
    final Statements statements;
    final Expressions expressions;
    final Macros macros;
    final MapAccess maps;
    final ScriptTypes types;
    final Texts texts;

    private LexicalScope scope = LexicalScope.ofClause();
    private int depth;
    private int compiled;
    private int labels;
    private int deadBranches;

    /** The bytes of the list of keys that the enclosing loops have. */
    long listed;

    /** A statement with a mistake is given to {@code mistakes} and left out, so that the others are still checked. */
    Lowering(ProbeHit hit, SymbolTable findings, Consumer<ExpressionException> mistakes) {
        this.hit = hit;
        this.findings = findings;
        this.layout = new ScratchLayout(findings);
        this.effects = new Effects(layout);
        this.variables = new ScratchVariables(this);
        this.statements = new Statements(this, mistakes);
        this.expressions = new Expressions(this);
        this.macros = new Macros(this);
        this.maps = new MapAccess(this);
        this.types = new ScriptTypes(this);
        this.texts = new Texts(this);
    }

    LexicalScope scope() {
        return scope;
    }

    <T> T in(LexicalScope other, Supplier<T> work) {
        LexicalScope outer = scope;
        scope = other;
        try {
            return work.get();
        } finally {
            scope = outer;
        }
    }

    /** Compiles a part of something, within the limits on size and depth. */
    <T> T part(int at, Supplier<T> work) {
        if (depth == MAX_DEPTH || ++compiled > MOST_EXPRESSIONS) {
            throw new ExpressionException(
                    at,
                    depth == MAX_DEPTH
                            ? "this is nested too deeply; use variables or a map"
                            : "there is too much to evaluate at one probe; use a loop, or ask for less");
        }
        depth++;
        try {
            return work.get();
        } finally {
            depth--;
        }
    }

    /** Gives a mistake after which no more of this hit is compiled, since that could take very long. */
    ExpressionException exhaust(int at, String problem) {
        compiled = MOST_EXPRESSIONS + 1;
        return new ExpressionException(at, problem);
    }

    boolean isExhausted() {
        return compiled > MOST_EXPRESSIONS;
    }

    int label() {
        return labels++;
    }

    /** Compiles what runs if a condition is not zero, or with {@code holds} false, if it is. */
    <T> T under(Term condition, boolean holds, Supplier<T> work) {
        int dead = condition instanceof Term.Constant(long value) && (value != 0) != holds ? 1 : 0;
        deadBranches += dead;
        try {
            return work.get();
        } finally {
            deadBranches -= dead;
        }
    }

    /** Whether what is being compiled is known never to run. */
    boolean isDead() {
        return deadBranches > 0;
    }
}
