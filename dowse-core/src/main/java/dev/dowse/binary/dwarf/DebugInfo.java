package dev.dowse.binary.dwarf;

import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.Libdw;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The DWARF of one file; it may be empty. It is valid while that file is open. */
public final class DebugInfo {
    private final ObjectFile file;
    private final List<Unit> units = new ArrayList<>();
    private final List<String> missingFiles = new ArrayList<>();
    private final Map<Die, Subprogram> functions = new LinkedHashMap<>();
    private final NavigableMap<Long, Instance> byAddress = new TreeMap<>();
    private final Set<Unit> unscanned = new LinkedHashSet<>();
    private @Nullable NavigableMap<Long, Unit> unitsByAddress;
    private @Nullable Map<String, List<Definition>> definitions;
    private @Nullable Boolean hasSharedUnits;
    private final Set<String> namesWithoutCode = new HashSet<>();
    private final Types types = new Types(this);

    private record Definition(Die die, Unit unit) {}

    public DebugInfo(ObjectFile file) {
        this.file = file;
        for (Libdw.Unit entries : file.dwarf().map(Libdw::units).orElse(List.of())) {
            if (entries.missing()) {
                Die skeleton = entries.skeleton();
                missingFiles.add(skeleton.text(skeleton.has(Dw.AT_DWO_NAME) ? Dw.AT_DWO_NAME : Dw.AT_GNU_DWO_NAME));
            }
            units.add(new Unit(entries));
        }
        unscanned.addAll(units);
    }

    private void scanAll() {
        List.copyOf(unscanned).forEach(this::scan);
    }

    /** Scans only the unit that holds an address, which is all that a look-up by address needs. */
    private void scanAround(long address) {
        if (unitsByAddress == null) {
            unitsByAddress = new TreeMap<>();
            for (Unit unit : units) {
                for (Die.Range range : unit.ranges()) {
                    if (range.start() > 1 && range.end() > range.start()) {
                        unitsByAddress.putIfAbsent(range.start(), unit);
                    }
                }
            }
        }
        Optional.ofNullable(unitsByAddress.floorEntry(address))
                .map(Map.Entry::getValue)
                .ifPresent(this::scan);
    }

    private void scan(Unit unit) {
        if (!unscanned.remove(unit)) {
            return;
        }
        if (unit.language() == Unit.Language.ASSEMBLY) {
            unit.root().children().forEach(function -> addFunction(function, unit));
        } else {
            scan(unit.root(), unit, null, unit.language() == Unit.Language.RUST, 0);
        }
    }

    /** Notes only which functions are inlined into which, since the copies are too many to keep. */
    private void scan(Die parent, Unit unit, @Nullable Instance around, boolean entersTypes, int depth) {
        for (Die die = depth < Dw.MAX_DEPTH ? parent.child() : null; die != null; die = die.sibling()) {
            int tag = die.tag();
            if (tag == Dw.TAG_INLINED && around != null) {
                subprogramOf(die, unit).foundIn(around);
                scan(die, unit, around, false, depth + 1);
            } else if (tag == Dw.TAG_SUBPROGRAM && !die.hasOwn(Dw.AT_DECLARATION)) {
                // GCC defines a lambda within its class, and that within a function.
                scan(die, unit, addFunction(die, unit), true, depth + 1);
            } else if (tag == Dw.TAG_BLOCK || tag == Dw.TAG_NAMESPACE || (entersTypes && Dw.isAggregate(tag))) {
                scan(die, unit, around, entersTypes, depth + 1);
            }
        }
    }

    /**
     * Adds a function; null if it has no code. A function that the linker dropped is left at address 0, or at its
     * twin's from another unit.
     */
    private @Nullable Instance addFunction(Die die, Unit unit) {
        List<Die.Range> ranges = die.hasOwn(Dw.AT_LOW_PC) || die.hasOwn(Dw.AT_RANGES) ? die.ranges() : List.of();
        long start = ranges.isEmpty() ? 0 : ranges.getFirst().start();
        if (start <= 1 || file.elf().codeOffset(start).isEmpty() || byAddress.containsKey(start)) {
            if (unit.language() == Unit.Language.C && !die.has(Dw.AT_INLINE)) {
                namesWithoutCode.add(die.text(Dw.AT_NAME));
            }
            return null;
        }
        Instance instance = new Instance(this, die, unit, null);
        instance.function().foundIn(instance);
        ranges.stream()
                .filter(range -> range.end() > range.start())
                .forEach(range -> byAddress.put(range.start(), instance));
        return instance;
    }

    Subprogram subprogramOf(Die instance, Unit unit) {
        Die direct = instance.ownReference(Dw.AT_ABSTRACT_ORIGIN);
        Subprogram function = direct == null ? null : functions.get(direct);
        return function != null
                ? function
                : functions.computeIfAbsent(Dw.origin(instance), origin -> new Subprogram(origin, unit));
    }

    ObjectFile file() {
        return file;
    }

    public boolean isEmpty() {
        return units.isEmpty();
    }

    /** The .dwo files that were not found, or are of another build. */
    public List<String> missingFiles() {
        return missingFiles;
    }

    /** Whether a C function of this name was compiled, and then dropped or merged with another. */
    public boolean hasFunctionWithoutCode(String name) {
        if (hasSharedUnits() || definitions().containsKey(name)) {
            functionsNamed(name::equals);
        }
        return namesWithoutCode.contains(name);
    }

    List<Unit> units() {
        return units;
    }

    Types types() {
        return types;
    }

    public Collection<Subprogram> functions() {
        scanAll();
        return functions.values();
    }

    /**
     * At least the functions whose unqualified names are wanted, with all their copies. No index tells where a function
     * is inlined, but most of the work is in the bodies of functions, and those matter only where such a name is
     * defined.
     */
    public Collection<Subprogram> functionsNamed(Predicate<String> isWanted) {
        if (hasSharedUnits()) {
            return functions();
        }
        List<Definition> found = definitions().entrySet().stream()
                .filter(named -> isWanted.test(named.getKey()))
                .flatMap(named -> named.getValue().stream())
                .toList();
        if (found.stream()
                .anyMatch(each -> each.die().has(Dw.AT_INLINE) && !each.unit().isFromGcc())) {
            return functions();
        }
        Set<Unit> definers = found.stream().map(Definition::unit).collect(Collectors.toSet());
        units.stream().filter(definers::contains).forEach(this::scan);
        return List.copyOf(functions.values());
    }

    private boolean hasSharedUnits() {
        if (hasSharedUnits == null) {
            hasSharedUnits = units.stream().anyMatch(Unit::isShared);
        }
        return hasSharedUnits;
    }

    /** The functions outside other functions, by their unqualified names, in the units that had not been scanned. */
    private Map<String, List<Definition>> definitions() {
        if (definitions == null) {
            definitions = new HashMap<>();
            for (Unit unit : unscanned) {
                findDefinitions(unit.root(), unit, definitions, 0);
            }
        }
        return definitions;
    }

    private static void findDefinitions(Die parent, Unit unit, Map<String, List<Definition>> found, int depth) {
        for (Die die = depth < Dw.MAX_DEPTH ? parent.child() : null; die != null; die = die.sibling()) {
            int tag = die.tag();
            if (tag == Dw.TAG_SUBPROGRAM && !die.hasOwn(Dw.AT_DECLARATION)) {
                found.computeIfAbsent(die.text(Dw.AT_NAME), _ -> new ArrayList<>(1))
                        .add(new Definition(die, unit));
            } else if (tag == Dw.TAG_NAMESPACE || (unit.language() == Unit.Language.RUST && Dw.isAggregate(tag))) {
                findDefinitions(die, unit, found, depth + 1);
            }
        }
    }

    /** The function with code of its own that holds an address. */
    public Optional<Instance> functionAt(long address) {
        if (!unscanned.isEmpty()) {
            scanAround(address);
        }
        return Optional.ofNullable(byAddress.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(instance -> instance.contains(address));
    }

    /** The declarations of a name, those of {@code first} first. Other units are only read as far as the stream is. */
    Stream<Declarations.Declared> declared(String name, @Nullable Unit first) {
        return Stream.concat(Stream.ofNullable(first), units.stream().filter(unit -> unit != first))
                .mapMulti((unit, found) -> unit.declarations().named(name).forEach(found));
    }
}
