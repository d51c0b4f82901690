package dev.dowse.binary.dwarf;

import dev.dowse.linux.sys.Die;
import dev.dowse.linux.sys.DwarfLines;
import dev.dowse.linux.sys.Libdw;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A compilation unit: its language, its line table and the names at its top level. */
public final class Unit {
    public enum Language {
        C,
        CPP,
        RUST,
        GO,
        /** Functions in assembly have no types. */
        ASSEMBLY
    }

    private final Libdw.Unit entries;
    private final Language language;
    private @Nullable List<DwarfLines.Row> rows;
    private @Nullable NavigableMap<Long, List<DwarfLines.Row>> rowsByAddress;
    private @Nullable Map<Integer, List<DwarfLines.Row>> rowsByLine;
    private @Nullable Declarations declarations;
    private @Nullable Boolean marksStatements;
    private @Nullable Boolean hasTypes;

    Unit(Libdw.Unit entries) {
        this.entries = entries;
        this.language = languageOf(Dw.number(entries.root(), Dw.AT_LANGUAGE));
    }

    static Language languageOf(int code) {
        return switch (code) {
            case 0x01, 0x02, 0x0c, 0x1d, 0x2c -> Language.C;
            case 0x16 -> Language.GO;
            case 0x1c -> Language.RUST;
            case 0x8001 -> Language.ASSEMBLY;
            default -> Language.CPP;
        };
    }

    Die root() {
        return entries.root();
    }

    List<Die.Range> ranges() {
        return entries.skeleton().ranges();
    }

    Language language() {
        return language;
    }

    /** Whether the unit describes types, which it does not if it was compiled for line tables only. */
    boolean hasTypes() {
        if (hasTypes == null) {
            hasTypes = language == Language.GO
                    || root().children().stream()
                            .anyMatch(die -> die.tag() == Dw.TAG_BASE || die.tag() == Dw.TAG_IMPORTED_UNIT);
        }
        return hasTypes;
    }

    /**
     * Whether dwz or GCC's link-time optimiser made this unit, and so one unit's code can be of another's functions.
     */
    boolean isShared() {
        Die first = root().child();
        return root().text(Dw.AT_NAME).equals("<artificial>") || (first != null && first.tag() == Dw.TAG_IMPORTED_UNIT);
    }

    boolean isFromGcc() {
        return root().text(Dw.AT_PRODUCER).startsWith("GNU ");
    }

    /** Optimising, GCC marks the start of each copy of each statement, and only that, as a statement. The row of the
     * statement's first instruction then follows at the same address, which is rare otherwise. */
    boolean marksStatements() {
        if (marksStatements == null) {
            marksStatements = isFromGcc()
                    && rows().stream()
                                    .filter(row -> row.view() > 0 && !row.isStatement())
                                    .count()
                            > rows().size() / 50;
        }
        return marksStatements;
    }

    /** A name from its line table, made absolute if that can be done. */
    String path(String file) {
        String folder = entries.skeleton().text(Dw.AT_COMP_DIR);
        boolean isWhole = file.startsWith("/") || folder.isEmpty() || file.startsWith(folder + "/");
        Deque<String> parts = new ArrayDeque<>();
        for (String part : (isWhole ? file : folder + "/" + file).split("/", -1)) {
            boolean climbs =
                    part.equals("..") && !parts.isEmpty() && !Set.of("", "..").contains(parts.getLast());
            if (climbs) {
                parts.removeLast();
            } else if (!part.equals(".") && (!part.isEmpty() || parts.isEmpty())) {
                parts.add(part);
            }
        }
        return String.join("/", parts);
    }

    List<String> files() {
        return DwarfLines.files(entries.skeleton());
    }

    List<DwarfLines.Row> rows() {
        if (rows == null) {
            rows = DwarfLines.rows(entries.skeleton(), this::path).stream()
                    .filter(row -> !row.ends())
                    .toList();
        }
        return rows;
    }

    NavigableMap<Long, List<DwarfLines.Row>> rowsByAddress() {
        if (rowsByAddress == null) {
            rowsByAddress = rows().stream()
                    .collect(Collectors.groupingBy(DwarfLines.Row::address, TreeMap::new, Collectors.toList()));
        }
        return rowsByAddress;
    }

    /** The rows that start a statement on a line of this number, in any file. */
    List<DwarfLines.Row> statementsOn(int line) {
        return rowsOn(line).filter(DwarfLines.Row::isStatement).toList();
    }

    /** The rows on a line of this number, in any file, that start no statement. */
    List<DwarfLines.Row> continuationsOn(int line) {
        return rowsOn(line).filter(row -> !row.isStatement()).toList();
    }

    private Stream<DwarfLines.Row> rowsOn(int line) {
        if (rowsByLine == null) {
            rowsByLine = rows().stream().collect(Collectors.groupingBy(DwarfLines.Row::line));
        }
        return rowsByLine.getOrDefault(line, List.of()).stream();
    }

    /** The row that an instruction belongs to. */
    Optional<DwarfLines.Row> rowAt(long address) {
        return Optional.ofNullable(rowsByAddress().floorEntry(address))
                .map(entry -> entry.getValue().getLast());
    }

    Declarations declarations() {
        if (declarations == null) {
            declarations = new Declarations(root(), language);
        }
        return declarations;
    }
}
