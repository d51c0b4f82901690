package dev.dowse.language.script.compile;

import dev.dowse.language.script.model.Action;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.kernel.KernelFunction;
import dev.dowse.plan.kernel.KernelTypes;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** What is learnt of a script as a whole, over several passes: a map can be read before the clause that gives it its type. */
final class SymbolTable {
    final ScriptText script;
    final OptionalInt command;
    final int textLimit;
    final KernelTypes kernel = new KernelTypes();
    final Map<String, ScriptMap> maps = new LinkedHashMap<>();

    /** The maps whose values the BPF programs read. */
    final Set<String> read = new HashSet<>();

    /** The maps that the BPF programs send or zero whole. */
    final Set<String> visited = new HashSet<>();

    /** The maps that aggregate an unsigned value, and those that aggregate one that can be negative. */
    final Set<String> unsigned = new HashSet<>();

    final Set<String> negative = new HashSet<>();

    /**
     * The maps that are assigned to under a thread's id, those that are added to, and those that lose single entries.
     */
    final Set<String> byThread = new HashSet<>();

    final Set<String> added = new HashSet<>();
    final Set<String> deleted = new HashSet<>();

    /** The maps that have been assigned to, or would have been had their value's type been known. */
    final Set<String> assigned = new HashSet<>();

    /** The places where an assigned map is used without a type, which is only the consequence of another mistake. */
    final Set<Integer> consequences = new HashSet<>();

    boolean namesCode;
    boolean namesUserCode;

    /** Whether a map whose type is still unknown is taken to hold numbers. */
    boolean presumes;

    private final Map<Action, Integer> actions = new LinkedHashMap<>();
    private final Map<String, Optional<Long>> addresses = new HashMap<>();
    private boolean hasChanged;

    SymbolTable(ScriptText script, OptionalInt command, int textLimit) {
        this.script = script;
        this.command = command;
        this.textLimit = textLimit;
    }

    /** Makes a pass; true if it has learnt something, so that what it made is out of date. */
    boolean learnsFrom(Runnable pass) {
        hasChanged = false;
        actions.clear();
        consequences.clear();
        pass.run();
        return hasChanged;
    }

    <T> T note(Map<String, T> known, String name, T now) {
        hasChanged |= !now.equals(known.put(name, now));
        return now;
    }

    void note(Set<String> known, String name) {
        hasChanged |= known.add(name);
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
