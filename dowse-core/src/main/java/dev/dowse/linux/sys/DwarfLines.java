package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libdw.LIBDW;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Reads the line table of a unit. */
public final class DwarfLines {
    /**
     * Says that the code from an address on comes from a place in the source.
     *
     * @param view how many rows come before it at this address
     * @param ends whether it only marks the end of the row before
     */
    public record Row(
            long address,
            int view,
            String file,
            int line,
            int column,
            boolean isStatement,
            boolean endsPrologue,
            boolean ends) {}

    private DwarfLines() {}

    /** The paths of a unit's files, as the table has them: some are relative to the unit's folder. */
    public static List<String> files(Die unit) {
        Libdw dw = unit.owner();
        if ((int) LIBDW.call("dwarf_getsrcfiles", unit.lend(), dw.word(0), dw.word(1)) != 0) {
            return List.of();
        }
        NativeLibrary.Bound source = LIBDW.bind("dwarf_filesrc");
        List<String> files = new ArrayList<>();
        for (long i = 0; i < dw.wordValue(1); i++) {
            long name = source.call(dw.wordValue(0), i, 0);
            files.add(name == 0 ? "" : Memory.stringAt(name));
        }
        return files;
    }

    /** A unit's rows, sorted by address. {@code paths} is applied once to each file's name. */
    public static List<Row> rows(Die unit, UnaryOperator<String> paths) {
        Libdw dw = unit.owner();
        if ((int) LIBDW.call("dwarf_getsrclines", unit.lend(), dw.word(0), dw.word(1)) != 0) {
            return List.of();
        }
        long table = dw.wordValue(0);
        long count = dw.wordValue(1);
        NativeLibrary.Bound one = LIBDW.bind("dwarf_onesrcline");
        NativeLibrary.Bound source = LIBDW.bind("dwarf_linesrc");
        List<NativeLibrary.Bound> fields = Stream.of(
                        "addr", "no", "col", "beginstatement", "prologueend", "endsequence")
                .map(field -> LIBDW.bind("dwarf_line" + field))
                .toList();
        Map<Long, String> files = new HashMap<>();
        List<Row> rows = new ArrayList<>();
        for (long i = 0; i < count; i++) {
            long row = one.call(table, i, 0);
            for (int field = 0; field < fields.size(); field++) {
                fields.get(field).call(row, dw.word(field), 0);
            }
            long address = dw.wordValue(0);
            Row before = rows.isEmpty() ? null : rows.getLast();
            rows.add(new Row(
                    address,
                    before != null && before.address() == address && !before.ends() ? before.view() + 1 : 0,
                    files.computeIfAbsent(
                            source.call(row, 0, 0), name -> name == 0 ? "" : paths.apply(Memory.stringAt(name))),
                    (int) dw.wordValue(1),
                    (int) dw.wordValue(2),
                    (byte) dw.wordValue(3) != 0,
                    (byte) dw.wordValue(4) != 0,
                    (byte) dw.wordValue(5) != 0));
        }
        return rows;
    }
}
