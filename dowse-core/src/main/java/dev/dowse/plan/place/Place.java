package dev.dowse.plan.place;

import dev.dowse.binary.dwarf.Spot;
import dev.dowse.binary.elf.Marker;
import java.util.Optional;

/**
 * An instruction that a probe is for.
 *
 * @param name what its events are called
 * @param source where it is in the source, for a line
 */
public record Place(Kind kind, String name, Spot spot, Optional<Source> source, Optional<Marker> marker) {
    public enum Kind {
        /** The first instruction of a function. */
        ENTRY,
        INLINED,
        LINE,
        /** One exact instruction, each time that it runs. */
        INSTRUCTION,
        MARKER
    }

    public record Source(String file, int line, Optional<String> function) {}

    static Place of(Kind kind, String name, Spot spot) {
        return new Place(kind, name, spot, Optional.empty(), Optional.empty());
    }

    public long address() {
        return spot.address();
    }
}
