package dev.dowse.binary.dwarf;

import static java.util.Objects.requireNonNull;

import dev.dowse.arch.FunctionBody;
import dev.dowse.arch.MachineCode;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLines;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Where the inlined copies of functions start to run. */
public final class InlinedEntries {
    private final DebugInfo info;
    private final MachineCode code;
    private final LineStarts statements;

    public InlinedEntries(DebugInfo info, MachineCode code, LineStarts statements) {
        this.code = code;
        this.info = info;
        this.statements = statements;
    }

    /** The spots where a function's inlined copies start. One of them is reached for each call that was inlined. */
    public List<Spot> of(Subprogram function) {
        List<Spot> spots = new ArrayList<>();
        Map<Unit, List<Instance>> byUnit = function.inlinedCopies().stream()
                .collect(Collectors.groupingBy(Instance::unit, LinkedHashMap::new, Collectors.toList()));
        byUnit.forEach((unit, copies) -> {
            List<Spot> marked = unit.marksStatements() ? marked(function, unit, copies) : List.of();
            spots.addAll(marked);
            Set<Instance> found =
                    marked.stream().flatMap(spot -> spot.instance().stream()).collect(Collectors.toSet());
            copies.stream()
                    .filter(copy -> !found.contains(copy) && !copy.isRestOfParent())
                    .filter(copy -> marked.stream().noneMatch(spot -> spot.address() == copy.entry()))
                    .forEach(copy -> spots.addAll(unmarked(copy)));
        });
        return spots;
    }

    /** A DWARF entry has room for one address, but GCC's line table marks each copy that unrolling made of it. */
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
                spots.add(copy.map(found -> spot(found, row.address(), row.view()))
                        .orElse(new Spot(copy, row.address(), row.view(), 0)));
            }
        }
        return spots;
    }

    private Spot spot(Instance copy, long address, int view) {
        FunctionBody body = code.body(copy.outermost().entry());
        Map<Long, Set<Long>> loops = body.jumpsInto(address, address).isEmpty()
                ? new HashMap<>()
                : body.flow().loopsAt(address);
        loops.values().removeIf(loop -> !isOwnLoop(copy, loop, address, view));
        return new Spot(Optional.of(copy), address, view, 0, loops.keySet());
    }

    /** A function can start with a loop, and a loop can start with a call. */
    private boolean isOwnLoop(Instance copy, Set<Long> loop, long head, int view) {
        Unit unit = copy.unit();
        if (!unit.marksStatements()) {
            // The test of a caller's loop is the caller's code.
            return loop.stream().filter(code::isTestOrCall).allMatch(copy::contains);
        }
        Subprogram callee = copy.function();
        Subprogram caller = requireNonNull(copy.parent()).function();
        Predicate<DwarfLines.Row> isCallers = row -> row.file().equals(caller.file())
                && row.line() >= caller.line()
                && (!row.file().equals(callee.file()) || row.line() < callee.line() || callee.line() <= caller.line());
        return loop.stream()
                .flatMap(at -> unit.rowsByAddress().getOrDefault(at, List.of()).stream())
                .filter(row -> row.isStatement() && (row.address() != head || row.view() > view))
                .noneMatch(isCallers);
    }

    private List<Spot> unmarked(Instance copy) {
        boolean isGiven = copy.die().hasOwn(Dw.AT_ENTRY_PC);
        List<Long> starts = isGiven ? List.of(copy.entry()) : starts(copy);
        return statements
                .first(copy, starts.stream().filter(copy.outermost()::contains).toList())
                .stream()
                .map(address -> spot(copy, address, isGiven ? copy.entryView() : 0))
                .toList();
    }

    /** An instruction with no line has been moved, perhaps out of a loop or ahead of a test. */
    private static List<Long> starts(Instance copy) {
        List<Die.Range> ranges = copy.ranges().stream()
                .filter(range -> range.end() > range.start())
                .toList();
        List<Long> unmoved = ranges.stream()
                .flatMap(range -> Stream.concat(
                                Stream.of(range.start()),
                                copy.unit().rowsByAddress().subMap(range.start(), range.end()).keySet().stream())
                        .filter(at -> copy.unit()
                                .rowAt(at)
                                .filter(row -> row.line() > 0)
                                .isPresent())
                        .limit(1))
                .toList();
        return unmoved.isEmpty() ? ranges.stream().map(Die.Range::start).toList() : unmoved;
    }
}
