package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLines;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One copy of a function in the code: on its own, or inlined into another. */
public final class Instance {
    private final DebugInfo info;
    private final Die die;
    private final Subprogram function;
    private final Unit unit;
    private final @Nullable Instance parent;
    private @Nullable List<Instance> children;
    private @Nullable Map<Subprogram, List<Instance>> copies;
    private @Nullable List<Die.Range> ranges;

    Instance(DebugInfo info, Die die, Unit unit, @Nullable Instance parent) {
        this.info = info;
        this.die = die;
        this.function = info.subprogramOf(die, unit);
        this.unit = unit;
        this.parent = parent;
    }

    Die die() {
        return die;
    }

    public Subprogram function() {
        return function;
    }

    Unit unit() {
        return unit;
    }

    /** The instance that this one is inlined into; null if it has code of its own. */
    @Nullable
    Instance parent() {
        return parent;
    }

    private List<Instance> children() {
        if (children == null) {
            children = new ArrayList<>(0);
            addChildren(die, children, 0);
        }
        return children;
    }

    private void addChildren(Die scope, List<Instance> found, int depth) {
        for (Die child : depth < Dw.MAX_DEPTH ? scope.children() : List.<Die>of()) {
            if (child.tag() == Dw.TAG_INLINED) {
                found.add(new Instance(info, child, unit, this));
            } else if (child.tag() == Dw.TAG_BLOCK) {
                addChildren(child, found, depth + 1);
            }
        }
    }

    boolean isInlined() {
        return parent != null;
    }

    /** The function with code of its own that this instance is inlined into, or else this instance. */
    public Instance outermost() {
        return parent == null ? this : parent.outermost();
    }

    List<Die.Range> ranges() {
        if (ranges == null) {
            ranges = die.ranges();
        }
        return ranges;
    }

    /** The address where this instance starts to run; negative if it has no code. */
    public long entry() {
        long base = ranges().isEmpty() ? -1 : ranges().getFirst().start();
        return die.ownAddress(Dw.AT_ENTRY_PC)
                .orElseGet(() -> base + (die.hasOwn(Dw.AT_ENTRY_PC) ? Dw.number(die, Dw.AT_ENTRY_PC) : 0));
    }

    /**
     * Where the prologue of a function with code of its own ends. GCC does not mark that, but starts its second
     * statement there.
     */
    long prologueEnd() {
        long entry = entry();
        List<DwarfLines.Row> rows =
                unit
                        .rowsByAddress()
                        .subMap(entry, Math.max(entry, ranges().getFirst().end()))
                        .values()
                        .stream()
                        .flatMap(List::stream)
                        .toList();
        return rows.stream()
                .filter(DwarfLines.Row::endsPrologue)
                .findFirst()
                .or(() -> rows.stream()
                        .filter(row -> row.isStatement() && row.address() > entry)
                        .findFirst())
                .map(DwarfLines.Row::address)
                .orElse(entry);
    }

    int entryView() {
        return Dw.number(die, Dw.AT_GNU_ENTRY_VIEW);
    }

    boolean contains(long address) {
        return ranges().stream().anyMatch(range -> range.contains(address));
    }

    /** A statement with no instruction of its own can be marked just outside its function's code. */
    boolean touches(long address) {
        return entry() == address
                || ranges().stream().anyMatch(range -> address >= range.start() && address <= range.end());
    }

    /** Clang describes a function's calls only when it optimises. Rust does not tell, and is taken to be optimised. */
    boolean isOptimisedByLlvm() {
        return unit.language() == Unit.Language.RUST
                || (!unit.isFromGcc() && (die.has(Dw.AT_CALL_ALL_CALLS) || die.has(Dw.AT_GNU_ALL_CALL_SITES)));
    }

    /** Whether this is a copy that GCC has made for the calls that it sees, with parameters of its own choosing. */
    boolean isClone() {
        return info.file().functions().startingAt(entry()).stream()
                .anyMatch(symbol -> symbol.name().contains(".isra")
                        || symbol.name().contains(".constprop")
                        || symbol.name().contains(".part"));
    }

    /** The source file of the call that was inlined; empty if it is not known. */
    String callFile() {
        String file = die.declaringFile(Dw.AT_CALL_FILE);
        return file.isEmpty() ? "" : unit.path(file);
    }

    int callLine() {
        return Dw.number(die, Dw.AT_CALL_LINE);
    }

    /** GCC splits a function and may inline the rest into it again. It gives the declaration as that call's place. */
    boolean isRestOfParent() {
        return parent != null
                && parent.function == function
                && (callLine() == 0
                        || (callLine() == function.line() && Dw.number(die, Dw.AT_CALL_COLUMN) == function.column()));
    }

    /**
     * This instance and the wanted ones inlined into it, outermost first. One that is not wanted hides those inlined
     * into it.
     */
    Stream<Instance> within(Predicate<Instance> isWanted) {
        List<Instance> found = new ArrayList<>();
        for (Deque<Instance> waiting = new ArrayDeque<>(List.of(this)); !waiting.isEmpty(); ) {
            found.add(waiting.pop());
            found.getLast().children().reversed().stream().filter(isWanted).forEach(waiting::push);
        }
        return found.stream();
    }

    /** The copies of a function that are inlined into this instance, at any depth. */
    List<Instance> copiesOf(Subprogram callee) {
        if (copies == null) {
            copies = within(any -> true).skip(1).collect(Collectors.groupingBy(Instance::function));
        }
        return copies.getOrDefault(callee, List.of());
    }

    /** The functions that an instruction belongs to, outermost first. */
    public List<Instance> chainAt(long address) {
        return within(instance -> instance.contains(address)).toList();
    }
}
