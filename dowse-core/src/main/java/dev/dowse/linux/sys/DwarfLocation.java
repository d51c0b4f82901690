package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libdw.LIBDW;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A location expression, and where it holds. An expression that is not in a list holds everywhere.
 *
 * <p>A view counts the line table's rows at one address. By it GCC tells apart the statements that have no instruction
 * between them. Without views, both are {@link #NO_VIEW}.
 */
public record DwarfLocation(long start, long startView, long end, long endView, List<Operation> operations) {
    public static final int NO_VIEW = -1;

    private static final int OPERATION_SIZE = 32;
    private static final int AT_LOCATION = 0x02;
    private static final int AT_GNU_LOCVIEWS = 0x2137;
    private static final int FORM_BLOCK1 = 0x0a;
    private static final int FORM_SECTION_OFFSET = 0x17;
    private static final int FORM_EXPRESSION = 0x18;
    private static final int FORM_LIST_INDEX = 0x22;
    private static final int LIST_HEADER = 12;
    private static final int MAX_NESTING = 2;

    /**
     * One {@code DW_OP}. An index into a table has been replaced by what it stands for.
     *
     * @param offset where it is in its expression, in bytes
     * @param inner of an entry value
     * @param data of an implicit value
     * @param type of a typed operation
     */
    public record Operation(
            int code,
            long first,
            long second,
            long offset,
            List<Operation> inner,
            ByteBuffer data,
            @Nullable Die type) {}

    public boolean isEverywhere() {
        return start == 0 && end == -1;
    }

    static List<DwarfLocation> of(Die die, int name) {
        Libdw dw = die.owner();
        ByteBuffer views = name == AT_LOCATION ? views(die) : ByteBuffer.allocate(0);
        if (die.find(name) == 0) {
            return List.of();
        }
        // The attribute is copied, since reading the operations uses the lent memory again.
        long attribute = dw.base + Libdw.OTHER_ATTRIBUTE;
        dw.memory.put(Libdw.OTHER_ATTRIBUTE, dw.memory, Libdw.ATTRIBUTE, 24);
        // Go writes an expression as a short block, which libdw refuses in DWARF 4. Under 128 bytes the two are alike.
        if (die.formFound() == FORM_BLOCK1
                && dw.view(dw.memory.getLong(Libdw.ATTRIBUTE + 8), 1).get(0) >= 0) {
            dw.memory.putInt(Libdw.OTHER_ATTRIBUTE + 4, FORM_EXPRESSION);
        }
        List<DwarfLocation> locations = new ArrayList<>();
        long next = 0;
        while ((next = LIBDW.call(
                        "dwarf_getlocations",
                        attribute,
                        next,
                        dw.word(3),
                        dw.word(4),
                        dw.word(5),
                        dw.word(6),
                        dw.word(7)))
                > 0) {
            long start = dw.wordValue(4);
            long end = dw.wordValue(5);
            List<Operation> operations = operations(die, attribute, dw.wordValue(6), dw.wordValue(7), 0);
            locations.add(new DwarfLocation(start, nextView(views), end, nextView(views), operations));
        }
        return locations;
    }

    private static ByteBuffer views(Die die) {
        Libdw dw = die.owner();
        // libdw does not know which section this attribute points into, and so refuses to read it.
        if (!die.hasOwn(AT_GNU_LOCVIEWS) || die.formFound() != FORM_SECTION_OFFSET) {
            return ByteBuffer.allocate(0);
        }
        long offset =
                dw.view(dw.memory.getLong(Libdw.ATTRIBUTE + 8), Integer.BYTES).getInt(0);
        // In a .dwo file, where lists go by index, GCC counts from the end of the section's header.
        offset += die.hasOwn(AT_LOCATION) && die.formFound() == FORM_LIST_INDEX ? LIST_HEADER : 0;
        ByteBuffer section = dw.locationSection(die.unit());
        return section.duplicate().position(Math.clamp(offset, 0, section.limit()));
    }

    private static long nextView(ByteBuffer views) {
        long number = 0;
        for (int shift = 0; views.hasRemaining() && shift < Long.SIZE; shift += 7) {
            int part = views.get();
            number |= (part & 0x7fL) << shift;
            if (part >= 0) {
                return number;
            }
        }
        return NO_VIEW;
    }

    /** Reads operations as they are, with no index replaced, which is enough for an unwind rule. */
    static List<Operation> plain(ByteBuffer array) {
        List<Operation> operations = new ArrayList<>();
        for (int at = 0; at < array.limit(); at += OPERATION_SIZE) {
            operations.add(new Operation(
                    array.get(at) & 0xff,
                    array.getLong(at + 8),
                    array.getLong(at + 16),
                    array.getLong(at + 24),
                    List.of(),
                    ByteBuffer.allocate(0),
                    null));
        }
        return operations;
    }

    static long sizeOf(long operations) {
        return operations * OPERATION_SIZE;
    }

    private static List<Operation> operations(Die die, long attribute, long array, long count, int depth) {
        List<Operation> operations = plain(die.owner().view(array, sizeOf(count)));
        for (int i = 0; i < operations.size() && depth < MAX_NESTING; i++) {
            operations.set(i, resolved(die, attribute, array + sizeOf(i), operations.get(i), depth));
        }
        return operations;
    }

    private static Operation resolved(Die die, long attribute, long address, Operation op, int depth) {
        Libdw dw = die.owner();
        long result = dw.base + Libdw.ATTRIBUTE;
        int code = op.code();
        long first = op.first();
        List<Operation> inner = List.of();
        ByteBuffer data = op.data();
        Die type = null;
        switch (code) {
            case 0xa1, 0xfb, 0xa2, 0xfc -> { // addrx and constx, and their GNU forms
                boolean isAddress = code == 0xa1 || code == 0xfb;
                boolean found = (int) LIBDW.call("dwarf_getlocation_attr", attribute, address, result) == 0
                        && (int) LIBDW.call(isAddress ? "dwarf_formaddr" : "dwarf_formudata", result, dw.word(0)) == 0;
                first = dw.wordValue(0);
                code = !found ? 0 : isAddress ? 0x03 : 0x0e;
            }
            case 0xa3, 0xf3 -> { // entry_value
                if ((int) LIBDW.call("dwarf_getlocation_attr", attribute, address, result) == 0
                        && (int) LIBDW.call("dwarf_getlocation", result, dw.word(0), dw.word(1)) == 0) {
                    inner = operations(die, attribute, dw.wordValue(0), dw.wordValue(1), depth + 1);
                }
            }
            case 0x9e -> { // implicit_value
                if ((int) LIBDW.call("dwarf_getlocation_implicit_value", attribute, address, dw.word(0)) == 0) {
                    data = ByteBuffer.wrap(die.blockFound());
                }
            }
            case 0xa8, 0xf7 -> { // convert
                long target = dw.base + Libdw.OTHER_DIE;
                if (first != 0 && (int) LIBDW.call("dwarf_getlocation_die", attribute, address, target) == 0) {
                    type = new Die(dw, Libdw.OTHER_DIE);
                }
            }
            default -> {}
        }
        return new Operation(code, first, op.second(), op.offset(), inner, data, type);
    }
}
