package dev.dowse.dwarf;

import dev.dowse.sys.Die;
import dev.dowse.sys.DwarfLines;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Where the inlined copies of functions start to run. */
public final class InlinedEntries {
    private final DebugInfo info;
    private final Statements statements;

    public InlinedEntries(DebugInfo info, Statements statements) {
        this.info = info;
        this.statements = statements;
    }

    /** One of these is reached for each call that was inlined. */
    public List<Spot> of(Subprogram function) {
        List<Spot> spots = new ArrayList<>();
        Map<Unit, List<Instance>> byUnit = function.instances().stream()
                .filter(Instance::isInlined)
                .collect(Collectors.groupingBy(Instance::unit, LinkedHashMap::new, Collectors.toList()));
        byUnit.forEach((unit, copies) -> {
            List<Spot> marked = unit.marksStatements() ? marked(function, unit, copies) : List.of();
            spots.addAll(marked);
            Set<Instance> found =
                    marked.stream().flatMap(spot -> spot.instance().stream()).collect(Collectors.toSet());
            copies.stream()
                    .filter(copy -> !found.contains(copy) && !copy.isRestOfParent())
                    // One with no mark is a stray piece of another copy.
                    .filter(copy -> marked.isEmpty() || copy.die().hasOwn(Dw.AT_ENTRY_PC))
                    .filter(copy -> marked.stream().noneMatch(spot -> spot.address() == copy.entry()))
                    .forEach(copy -> spots.addAll(unmarked(copy)));
        });
        return spots;
    }

    /** An entry has room for one address, but GCC's line table marks each copy that unrolling made of it. */
    private List<Spot> marked(Subprogram function, Unit unit, List<Instance> copies) {
        List<Spot> spots = new ArrayList<>();
        for (DwarfLines.Row row : unit.statementsOn(function.line())) {
            Instance around = info.functionAt(row.address())
                    .filter(found -> found.unit() == unit)
                    .orElse(null);
            boolean isOwnEntry = around != null
                    && around.function() == function
                    && around.entry() == row.address()
                    && row.view() == 0;
            if (around == null
                    || isOwnEntry
                    || row.column() != function.column()
                    || !row.file().equals(function.file())) {
                continue;
            }
            Optional<Instance> copy = copies.stream()
                    .filter(other -> other.entry() == row.address() && other.entryView() == row.view())
                    .findFirst()
                    .or(() -> copies.stream()
                            .filter(other -> other.touches(row.address()))
                            .reduce((outer, inner) -> inner));
            // The instances of a template share their line and column, so a mark that no copy claims may be another's.
            boolean isOthers = copy.isEmpty()
                    && around.within(other -> other.touches(row.address()))
                            .anyMatch(other -> other.function() != function
                                    && other.function().line() == function.line()
                                    && other.function().file().equals(function.file()));
            if (!isOthers
                    && copy.filter(Instance::isRestOfParent).isEmpty()
                    && (copy.isPresent() || around.function() != function)) {
                spots.add(new Spot(copy, row.address(), row.view(), 0));
            }
        }
        return spots;
    }

    private List<Spot> unmarked(Instance copy) {
        boolean isGiven = copy.die().hasOwn(Dw.AT_ENTRY_PC);
        List<Long> starts = isGiven
                ? List.of(copy.entry())
                : copy.ranges().stream()
                        .filter(range -> range.end() > range.start())
                        .map(Die.Range::start)
                        .toList();
        return statements
                .first(copy, starts.stream().filter(copy.outermost()::contains).toList())
                .stream()
                .map(address -> new Spot(Optional.of(copy), address, isGiven ? copy.entryView() : 0, 0))
                .toList();
    }
}
