package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.kernel.KernelFunction;
import dev.dowse.plan.kernel.KernelTypes;
import dev.dowse.wording.Setting;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What is learnt of a script as a whole, over several passes: a map can be read before the clause that gives it its type. */
final class SymbolTable {
    final ScriptText script;
    final Program program;
    final OptionalInt command;
    final KernelTypes kernel;

    /** Whether the script is only being checked, so that a mistake has to be told from its consequences. */
    final boolean isChecking;

    /** The most bytes in a string. */
    final int textLimit;

    final Map<String, ScriptMap> maps = new LinkedHashMap<>();
    final TableAssignment tables = new TableAssignment(this);

    /** The maps whose values the BPF programs read. */
    final Set<String> read = new HashSet<>();

    /** The maps that the BPF programs go through whole. */
    final Set<String> visited = new HashSet<>();

    /** The maps that aggregate an unsigned value, and those that aggregate one that can be negative. */
    final Set<String> unsigned = new HashSet<>();

    final Set<String> negative = new HashSet<>();

    /** The maps that are assigned to under a thread's id, and those that lose single entries. */
    final Set<String> byThread = new HashSet<>();

    final Set<String> deleted = new HashSet<>();

    /** The maps with a use that a tombstone would mislead. */
    final Set<String> exact = new HashSet<>();

    /** The maps that have been assigned to, or would have been had their value's type been known. */
    final Set<String> assigned = new HashSet<>();

    /** The maps with an assignment that has a mistake of its own. */
    final Set<String> spoilt = new HashSet<>();

    /** What getopt() has been asked for, each with a line that describes it. */
    final Map<String, String> options = new TreeMap<>();

    boolean namesCode;
    boolean namesUserCode;

    /** Whether a map or a variable whose type is still unknown is taken to hold numbers. */
    boolean presumes;

    /** Whether something has been refused that might fit with shorter strings. */
    boolean isCramped;

    private final int textLimitInMaps;
    private final IdentityHashMap<ProbeHit, ScratchVariables.Knowledge> variables = new IdentityHashMap<>();
    private final Set<ExpressionException> consequences = new HashSet<>();
    private final Set<ExpressionException> unchecked = new HashSet<>();
    private final Map<Action, Integer> actions = new LinkedHashMap<>();
    private final Map<String, Optional<Long>> addresses = new HashMap<>();
    private boolean hasChanged;

    SymbolTable(
            ScriptCompiler.Subject subject,
            KernelTypes kernel,
            boolean isChecking,
            int textLimit,
            int textLimitInMaps) {
        this.script = subject.script();
        this.program = subject.program();
        this.command = subject.command();
        this.kernel = kernel;
        this.isChecking = isChecking;
        this.textLimit = textLimit;
        this.textLimitInMaps = textLimitInMaps;
    }

    /** Makes a pass; true if it has learnt something, so that what it made is out of date. */
    boolean learnsFrom(Runnable pass) {
        hasChanged = false;
        actions.clear();
        consequences.clear();
        unchecked.clear();
        pass.run();
        return hasChanged;
    }

    <T> void note(Map<String, T> known, String name, T now) {
        hasChanged |= !now.equals(known.put(name, now));
    }

    void note(Set<String> known, String name) {
        hasChanged |= known.add(name);
    }

    ScratchVariables.Knowledge variablesOf(ProbeHit hit) {
        return variables.computeIfAbsent(hit, _ -> new ScratchVariables.Knowledge());
    }

    /** The kind that a map keeps a value as. */
    ValueKind inMap(ValueKind kind) {
        return kind.withTextLimit(textLimit, textLimitInMaps);
    }

    /** Whether a string's most bytes are so many only because of the limit. */
    boolean isLimit(int bytes) {
        return bytes == textLimit || bytes == textLimitInMaps;
    }

    /** A mistake that only follows from another, or from a type that a later pass may find. */
    ExpressionException consequence(int at, String problem) {
        ExpressionException mistake =
                new ExpressionException(at, problem + "; assign a value to it that does not come from itself");
        consequences.add(mistake);
        return mistake;
    }

    /** Stands for what cannot be known of a probe that has not been found, or of a value that has a mistake. */
    ExpressionException unchecked(int at) {
        ExpressionException mistake = consequence(at, "this is not known");
        unchecked.add(mistake);
        return mistake;
    }

    boolean isConsequence(ExpressionException mistake) {
        return consequences.contains(mistake);
    }

    /** Whether no later pass can do away with a mistake. */
    boolean isFinal(ExpressionException mistake) {
        return !isConsequence(mistake) || unchecked.contains(mistake);
    }

    /** The same mistake at another place. */
    ExpressionException moved(ExpressionException mistake, int at) {
        ExpressionException moved = new ExpressionException(at, requireNonNull(mistake.getMessage()));
        Stream.of(consequences, unchecked)
                .filter(some -> some.contains(mistake))
                .forEach(some -> some.add(moved));
        return moved;
    }

    ExpressionException tooLarge(int at, String problem) {
        isCramped = true;
        return new ExpressionException(at, problem + ", or lower " + Setting.SCRIPT_STRING_LIMIT);
    }

    int idOf(Action action) {
        return actions.computeIfAbsent(action, _ -> actions.size());
    }

    List<Action> actions() {
        return List.copyOf(actions.keySet());
    }

    Optional<Long> addressInKernel(String symbol) {
        return addresses.computeIfAbsent(symbol, KernelFunction::addressOf);
    }
}
