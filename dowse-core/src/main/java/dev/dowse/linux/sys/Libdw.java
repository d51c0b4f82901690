package dev.dowse.linux.sys;

import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The DWARF of one ELF file, in libdw. It belongs to the thread that opened it, and must be closed before that file.
 */
public final class Libdw implements AutoCloseable {
    /** The first releases that read sections which zstd has compressed, and .dwp files. */
    public static final int WITH_ZSTD = 189;

    public static final int WITH_PACKAGES = 191;

    static final NativeLibrary LIBDW = NativeLibrary.withElfutils("libdw.so.1", "libdw1");

    private static final int UNIT_COMPILE = 1;
    private static final int UNIT_PARTIAL = 3;
    private static final int UNIT_SKELETON = 4;
    private static final int SECTION_OF_LOCATIONS = 5;
    private static final int AT_COMP_DIR = 0x1b;
    private static final int AT_DWO_NAME = 0x76;
    private static final int AT_GNU_DWO_NAME = 0x2130;

    // Where things are in the memory that is lent to libdw.
    static final int DIE = 0;
    static final int OTHER_DIE = 32;
    static final int ATTRIBUTE = 64;
    static final int OTHER_ATTRIBUTE = 96;
    static final int WORDS = 128;

    final ByteBuffer memory = Memory.allocate(WORDS + 8 * Long.BYTES);
    final long base = Memory.addressOf(memory);
    final Calls calls = new Calls();

    private final Arena lifetime = Arena.ofConfined();
    private final Map<Long, ByteBuffer> locationSections = new HashMap<>();
    private final long dwarf;

    /** The functions that a walk over all entries needs, looked up once. */
    static final class Calls {
        final NativeLibrary.Bound tag = LIBDW.bind("dwarf_tag");
        final NativeLibrary.Bound child = LIBDW.bind("dwarf_child");
        final NativeLibrary.Bound sibling = LIBDW.bind("dwarf_siblingof");
        final NativeLibrary.Bound attribute = LIBDW.bind("dwarf_attr");
        final NativeLibrary.Bound inherited = LIBDW.bind("dwarf_attr_integrate");
        final NativeLibrary.Bound reference = LIBDW.bind("dwarf_formref_die");
        final NativeLibrary.Bound string = LIBDW.bind("dwarf_formstring");
        final NativeLibrary.Bound unsigned = LIBDW.bind("dwarf_formudata");
        final NativeLibrary.Bound ranges = LIBDW.bind("dwarf_ranges");
    }

    /**
     * What was compiled together.
     *
     * @param root in the .dwo file, if the unit is split and that was found
     * @param skeleton the entry that has the line table
     * @param missing whether it is split, and its .dwo file was not found or is of another build
     */
    public record Unit(Die root, Die skeleton, boolean missing) {}

    private Libdw(long dwarf) {
        this.dwarf = dwarf;
    }

    /** The release of elfutils, such as 188 for 0.188. */
    public static int release() {
        return Integer.parseInt(Memory.stringAt(LIBDW.call("dwfl_version", 0)).substring("0.".length()));
    }

    /** Empty if this elfutils is at least that release; otherwise what to tell the user of something that needs it. */
    public static Optional<String> lack(int needed) {
        return release() >= needed
                ? Optional.empty()
                : Optional.of("needs elfutils 0." + needed + ", and this is 0." + release()
                        + "; use dowse's archive, which has a newer one");
    }

    /** Opens a file's DWARF; empty if it has none that can be read. */
    public static Optional<Libdw> open(Libelf elf) {
        long dwarf = LIBDW.call("dwarf_begin_elf", elf.handle(), 0, null);
        return dwarf == 0 ? Optional.empty() : Optional.of(new Libdw(dwarf));
    }

    long handle() {
        return dwarf;
    }

    /** Uses the file that dwz moved shared entries to. It has to stay open for as long as this is. */
    public void useCommon(Libdw common) {
        LIBDW.call("dwarf_setalt", dwarf, common.dwarf);
    }

    /** A skeleton's names for its .dwo file, and for the folder in which that was made. */
    public record SplitPart(String name, String folder) {}

    /**
     * The names of the .dwo files. libdw opens them by itself, once {@link #units} is called; this method opens none.
     */
    public List<SplitPart> splitParts() {
        List<SplitPart> parts = new ArrayList<>();
        long unit = 0;
        while ((int) LIBDW.call("dwarf_get_units", dwarf, unit, word(0), null, word(1), base + DIE, null) == 0) {
            unit = wordValue(0);
            if ((byte) wordValue(1) == UNIT_SKELETON) {
                Die entry = new Die(this, DIE);
                parts.add(new SplitPart(
                        entry.ownText(entry.hasOwn(AT_DWO_NAME) ? AT_DWO_NAME : AT_GNU_DWO_NAME),
                        entry.ownText(AT_COMP_DIR)));
            }
        }
        return parts;
    }

    public List<Unit> units() {
        List<Unit> units = new ArrayList<>();
        long unit = 0;
        while ((int) LIBDW.call("dwarf_get_units", dwarf, unit, word(0), null, word(1), base + DIE, base + OTHER_DIE)
                == 0) {
            unit = wordValue(0);
            int type = (byte) wordValue(1);
            if (type == UNIT_COMPILE || type == UNIT_PARTIAL || type == UNIT_SKELETON) {
                Die entry = new Die(this, DIE);
                boolean found = type == UNIT_SKELETON && memory.getLong(OTHER_DIE) != 0;
                units.add(new Unit(found ? new Die(this, OTHER_DIE) : entry, entry, type == UNIT_SKELETON && !found));
            }
        }
        return units;
    }

    /** The address of a place for a result. */
    long word(int index) {
        return base + WORDS + (long) index * Long.BYTES;
    }

    long wordValue(int index) {
        return memory.getLong(WORDS + index * Long.BYTES);
    }

    ByteBuffer view(long address, long size) {
        return size == 0 ? ByteBuffer.allocate(0) : Memory.view(address, size, lifetime);
    }

    /** The section that has a unit's location lists, uncompressed. */
    ByteBuffer locationSection(long unit) {
        return locationSections.computeIfAbsent(unit, key -> {
            LIBDW.call("dwarf_cu_info", unit, word(0), null, null, null, null, null);
            String name = (short) wordValue(0) >= 5 ? ".debug_loclists" : ".debug_loc";
            long elf = LIBDW.call("dwarf_getelf", LIBDW.call("dwarf_cu_getdwarf", unit));
            ByteBuffer whole = Libelf.loadedSection(elf, Set.of(name, name + ".dwo"), lifetime);
            // In a .dwp file, each unit has its own part.
            boolean isKnown = release() >= WITH_PACKAGES
                    && (int) LIBDW.call("dwarf_cu_dwp_section_info", unit, SECTION_OF_LOCATIONS, word(0), null) == 0;
            return whole.position(isKnown ? Math.clamp(wordValue(0), 0, whole.limit()) : 0)
                    .slice();
        });
    }

    @Override
    public void close() {
        lifetime.close();
        LIBDW.call("dwarf_end", dwarf);
    }
}
