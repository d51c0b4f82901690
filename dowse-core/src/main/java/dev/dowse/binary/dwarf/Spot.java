package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.DwarfLocation;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A moment in the code, as the source sees it.
 *
 * @param instance the function whose variables are in reach; empty if that is not known
 * @param view which of the statements that start at the address; {@link #LAST_VIEW} for the instruction itself
 * @param line 0 unless the spot is a line's
 * @param loops the jumps to its address that close a loop which starts after it
 */
public record Spot(Optional<Instance> instance, long address, int view, int line, Set<Long> loops) {
    static final int LAST_VIEW = Integer.MAX_VALUE;

    public Spot(Optional<Instance> instance, long address, int view, int line) {
        this(instance, address, view, line, Set.of());
    }

    /** The first instruction of a function with code of its own. */
    public static Spot entry(DebugInfo info, long address) {
        return new Spot(info.functionAt(address).filter(function -> function.entry() == address), address, 0, 0);
    }

    public static Spot instruction(DebugInfo info, long address) {
        return new Spot(
                info.functionAt(address)
                        .map(function -> function.chainAt(address).getLast()),
                address,
                LAST_VIEW,
                0);
    }

    /** Whether no instruction of the function with code of its own has run yet. */
    boolean isEntry() {
        return instance.isPresent() && instance.get().outermost().entry() == address;
    }

    /** Whether it is the very start of a function with code of its own. */
    public boolean isFunctionEntry() {
        return isEntry() && view == 0 && !instance.orElseThrow().isInlined();
    }

    /** The expression that holds here. */
    Optional<DwarfLocation> choose(List<DwarfLocation> locations) {
        return locations.stream().filter(this::isWithin).findFirst();
    }

    /**
     * For a parameter as its function begins: the first expression at the address, even one that holds for no
     * instruction.
     */
    Optional<DwarfLocation> chooseFirst(List<DwarfLocation> locations) {
        return locations.stream()
                .filter(location -> location.start() == address && isFunctionEntry())
                .findFirst()
                .or(() -> choose(locations));
    }

    private boolean isWithin(DwarfLocation location) {
        if (location.isEverywhere()) {
            return true;
        }
        if (location.startView() == DwarfLocation.NO_VIEW) {
            return address >= location.start() && address < location.end();
        }
        return (address > location.start() || (address == location.start() && view >= location.startView()))
                && (address < location.end() || (address == location.end() && view < location.endView()));
    }
}
