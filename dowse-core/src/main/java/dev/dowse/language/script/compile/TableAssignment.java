package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.plan.Actions;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Which BPF table each map is in. Each has its own while there are enough; beyond that, maps with keys of one size share,
 * since a key starts with a generation that no other map has.
 */
final class TableAssignment {
    /** A map without keys still has an entry for each generation that the tracer has not yet removed. */
    private static final int FEW_KEYS = 256;

    private final SymbolTable findings;
    private final List<Actions.Table> tables = new ArrayList<>();
    private final Map<String, Integer> indexes = new HashMap<>();
    private int listSize;
    private boolean listsInThreads;

    TableAssignment(SymbolTable findings) {
        this.findings = findings;
    }

    /** Until the maps have been assigned, any table will do, since another pass follows. */
    int indexOf(ScriptMap map) {
        return indexes.getOrDefault(map.name(), 0);
    }

    int capacityOf(ScriptMap map) {
        return tables.isEmpty() ? 1 : tables.get(indexOf(map)).capacity();
    }

    /** Notes that loops over maps need a list of so many bytes, in the tracer's thread or in the target's. */
    void noteList(int size, boolean isInThreads) {
        listSize = Math.max(listSize, size);
        listsInThreads |= isInThreads;
    }

    Actions.KeyLists keyLists() {
        return new Actions.KeyLists(listSize, listsInThreads);
    }

    List<Actions.Table> tables() {
        return List.copyOf(tables);
    }

    List<Integer> tableOfEachMap() {
        return findings.maps.values().stream().map(this::indexOf).toList();
    }

    /** Maps without keys are the first to share, since none of them can take another's room. */
    void assign() {
        int excess = findings.maps.size() - Abi.SCRIPT_TABLES;
        for (ScriptMap map : findings.maps.values().stream()
                .sorted(Comparator.comparing(each -> each.keySize() > ScriptMap.FIRST_KEY))
                .toList()) {
            Actions.Table own = tableFor(map);
            int index = IntStream.range(0, excess > 0 ? tables.size() : 0)
                    .filter(i -> tables.get(i).canShareWith(own))
                    .findFirst()
                    .orElse(tables.size());
            if (index < tables.size()) {
                tables.set(index, tables.get(index).sharedWith(own));
                excess--;
            } else {
                tables.add(own);
            }
            indexes.put(map.name(), index);
        }
        if (tables.size() > Abi.SCRIPT_TABLES) {
            throw new ExpressionException(
                    0,
                    "a script's maps can be of " + Abi.SCRIPT_TABLES + " shapes; give more of them keys of one size");
        }
    }

    private Actions.Table tableFor(ScriptMap map) {
        String name = map.name();
        Optional<Program.MapDeclaration> declared =
                Optional.ofNullable(findings.program.maps().get(name));
        boolean isVisited = findings.visited.contains(name);
        boolean hasTombstones = map.value() instanceof ValueKind.Whole
                && declared.isEmpty()
                && !isVisited
                && findings.byThread.contains(name)
                && findings.deleted.contains(name)
                && !findings.exact.contains(name);
        int keys = declared.map(Program.MapDeclaration::keys)
                .orElse(findings.program.config().mapKeys());
        int least = map.aggregation() instanceof Aggregation.Series series ? 2 * series.intervals() + 2 : 0;
        return new Actions.Table(
                map.keySize(),
                map.valueSize(),
                (map.keySize() > ScriptMap.FIRST_KEY ? Math.max(keys, least) : FEW_KEYS)
                        + (hasTombstones ? Abi.MOST_TOMBSTONES : 0),
                !map.isPlain() && !findings.read.contains(name) && !isVisited,
                declared.filter(Program.MapDeclaration::evicts).isPresent(),
                hasTombstones,
                isVisited);
    }
}
