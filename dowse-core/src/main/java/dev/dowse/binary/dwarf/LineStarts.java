package dev.dowse.binary.dwarf;

import dev.dowse.arch.Flow;
import dev.dowse.arch.MachineCode;
import dev.dowse.linux.sys.DwarfLines;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Where source lines start to run. */
public final class LineStarts {
    private static final int ROWS_COMPARED = 3;

    private final DebugInfo info;
    private final MachineCode code;

    public LineStarts(DebugInfo info, MachineCode code) {
        this.info = info;
        this.code = code;
    }

    /** The source files with code whose paths end in a name, each with the units that have it. */
    public SortedMap<String, List<Unit>> files(Predicate<String> isWanted, String lastPart) {
        SortedMap<String, List<Unit>> found = new TreeMap<>();
        for (Unit unit : info.units()) {
            Set<String> paths = unit.files().stream()
                    .filter(file -> file.endsWith(lastPart))
                    .map(unit::path)
                    .filter(isWanted)
                    .collect(Collectors.toSet());
            for (String path : paths) {
                if (unit.rows().stream().anyMatch(row -> row.file().equals(path) && isLive(unit, row))) {
                    found.computeIfAbsent(path, key -> new ArrayList<>()).add(unit);
                }
            }
        }
        return found;
    }

    public Set<String> allFileNames() {
        return info.units().stream()
                .flatMap(unit -> unit.files().stream())
                .map(file -> file.substring(file.lastIndexOf('/') + 1))
                .collect(Collectors.toSet());
    }

    /** The rows of a function that the linker dropped stay in the table. */
    private boolean isLive(Unit unit, DwarfLines.Row row) {
        return row.isStatement()
                && row.line() > 0
                && info.functionAt(row.address())
                        .filter(function -> function.unit() == unit)
                        .isPresent();
    }

    public NavigableSet<Integer> lines(String file, List<Unit> units) {
        return units.stream()
                .flatMap(unit -> unit.rows().stream().filter(row -> row.file().equals(file) && isLive(unit, row)))
                .map(DwarfLines.Row::line)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The spots where a line starts. One of them is reached each time that the line runs. */
    public List<Spot> spots(String file, int line, List<Unit> units) {
        List<Spot> spots = new ArrayList<>();
        for (Unit unit : units) {
            Map<Instance, List<DwarfLines.Row>> byCopy = new LinkedHashMap<>();
            for (DwarfLines.Row row : unit.statementsOn(line)) {
                if (row.file().equals(file) && isLive(unit, row)) {
                    Instance function = info.functionAt(row.address()).orElseThrow();
                    Instance copy = unit.marksStatements()
                            ? function
                            : function.chainAt(row.address()).getLast();
                    byCopy.computeIfAbsent(copy, key -> new ArrayList<>()).add(row);
                }
            }
            if (unit.marksStatements()) {
                int column = byCopy.values().stream()
                        .flatMap(List::stream)
                        .mapToInt(DwarfLines.Row::column)
                        .min()
                        .orElse(0);
                byCopy.forEach((function, rows) -> spots.addAll(marked(function, rows, column)));
            } else {
                if (!byCopy.isEmpty()) {
                    continuations(unit, file, line).forEach(byCopy::putIfAbsent);
                }
                byCopy.forEach((copy, rows) -> spots.addAll(unmarked(copy, rows)));
            }
        }
        return spots;
    }

    /** Clang starts no new statement where one inlined copy of a line follows another. */
    private Map<Instance, List<DwarfLines.Row>> continuations(Unit unit, String file, int line) {
        Map<Instance, List<DwarfLines.Row>> byCopy = new LinkedHashMap<>();
        for (DwarfLines.Row row : unit.continuationsOn(line)) {
            info.functionAt(row.address())
                    .filter(function -> function.unit() == unit && row.file().equals(file))
                    .map(function -> function.chainAt(row.address()).getLast())
                    .filter(Instance::isInlined)
                    .ifPresent(copy ->
                            byCopy.computeIfAbsent(copy, _ -> new ArrayList<>()).add(row));
        }
        return byCopy;
    }

    /**
     * Counts the copies without any of these spots, among the functions that LLVM has inlined. A line can run there
     * unseen.
     */
    public long copiesWithout(List<Spot> spots) {
        Set<Instance> probed =
                spots.stream().flatMap(spot -> spot.instance().stream()).collect(Collectors.toSet());
        return probed.stream()
                .filter(copy -> copy.outermost().isOptimisedByLlvm())
                .map(Instance::function)
                .distinct()
                .flatMap(function -> function.inlinedCopies().stream())
                .filter(copy -> !probed.contains(copy))
                .count();
    }

    /**
     * Each copy of the line's first statement. The statements of a macro all have one column, and only its first
     * counts.
     */
    private List<Spot> marked(Instance function, List<DwarfLines.Row> rows, int column) {
        List<Spot> spots = new ArrayList<>();
        for (DwarfLines.Row row : rows) {
            Optional<Instance> owner = owner(function, row);
            int firstLine = owner.map(found -> found.function().line()).orElse(0);
            boolean startsRest = owner.filter(Instance::isRestOfParent).isPresent() && row.line() == firstLine;
            if (row.column() == column
                    && !startsRest
                    && (rows.size() == 1 || !continuesLine(function, row, firstLine))) {
                spots.add(new Spot(owner, row.address(), row.view(), row.line()));
            }
        }
        return spots;
    }

    /** The copy of the function that a statement is in, which need not be that of the instruction at its mark. */
    private static Optional<Instance> owner(Instance function, DwarfLines.Row row) {
        return function.within(instance -> instance.touches(row.address()))
                .filter(instance -> instance.function().line() <= row.line()
                        && instance.function().file().equals(row.file())
                        && (instance.callLine() != row.line() || instance.isRestOfParent())
                        && (instance.entry() != row.address()
                                || instance.entryView() <= row.view()
                                || !instance.isInlined()))
                .reduce((outer, inner) ->
                        inner.function().line() >= outer.function().line() ? inner : outer)
                .or(() -> Optional.of(function)
                        .filter(only -> only.function().file().isEmpty()));
    }

    /** Whether the statement before a row's is on the same line, by every way there. Inlined callees do not count. */
    private boolean continuesLine(Instance function, DwarfLines.Row row, int firstLine) {
        Function<Long, Optional<DwarfLines.Row>> lastMark =
                address -> function.unit().rowsByAddress().getOrDefault(address, List.of()).reversed().stream()
                        .filter(other -> other.isStatement()
                                && other.file().equals(row.file())
                                && other.line() >= firstLine
                                && (address != row.address() || other.view() < row.view()))
                        .findFirst();
        Flow flow = code.body(function.entry()).flow();
        Set<Long> before = Flow.search(
                row.address(),
                flow::predecessors,
                address -> lastMark.apply(address).isPresent());
        // A loop with no other statement in it runs the line again.
        boolean loops = lastMark.apply(row.address()).isEmpty()
                && before.stream()
                        .anyMatch(at -> lastMark.apply(at).isEmpty()
                                && flow.predecessors(at).contains(row.address()));
        return !loops
                && before.stream()
                        .allMatch(address -> lastMark.apply(address)
                                .map(other -> other.line() == row.line())
                                .orElse(address != function.entry()
                                        && !flow.predecessors(address).isEmpty()));
    }

    private List<Spot> unmarked(Instance copy, List<DwarfLines.Row> rows) {
        return first(copy, rows.stream().map(DwarfLines.Row::address).toList()).stream()
                .map(address -> new Spot(
                        Optional.of(copy),
                        address,
                        address == copy.outermost().entry() ? 0 : Spot.LAST_VIEW,
                        rows.getFirst().line()))
                .toList();
    }

    /**
     * Unlike optimising GCC, other compilers mark every stretch of a line's instructions, so the flow has to tell which
     * stretches start a run of the line.
     */
    List<Long> first(Instance copy, List<Long> pieces) {
        if (pieces.size() == 1) {
            return pieces;
        }
        Unit unit = copy.unit();
        BiPredicate<Long, Long> isCopy = (a, b) -> copy.outermost().isOptimisedByLlvm()
                && code.areAlike(a, b)
                && positionsFrom(unit, a).equals(positionsFrom(unit, b));
        return code.body(copy.outermost().entry()).flow().firstOf(pieces, isCopy);
    }

    /**
     * The lines and columns of a stretch of code. Pieces of one statement can share theirs, but not what follows them.
     */
    private static List<List<Integer>> positionsFrom(Unit unit, long address) {
        return unit.rowsByAddress().tailMap(address).values().stream()
                .map(rows -> List.of(rows.getLast().line(), rows.getLast().column()))
                .limit(ROWS_COMPARED)
                .toList();
    }
}
