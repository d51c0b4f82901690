package dev.dowse.linux.sys;

import static dev.dowse.linux.sys.Libdw.LIBDW;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A DWARF entry, valid while its {@link Libdw} is open. Attributes are looked for also in the entries that it is an
 * instance or a definition of, except by the methods that say "own".
 */
public final class Die {
    private static final int FORM_ADDRESS = 0x01;
    private static final Set<Integer> SIGNED_FORMS = Set.of(0x0d, 0x21);

    private final Libdw dw;
    private final long address;
    private final long unit;
    private long abbreviation;

    /** Addresses from {@code start} up to {@code end}. */
    public record Range(long start, long end) {
        public boolean contains(long address) {
            return address >= start && address < end;
        }
    }

    Die(Libdw dw, int at) {
        this.dw = dw;
        this.address = dw.memory.getLong(at);
        this.unit = dw.memory.getLong(at + 8);
        this.abbreviation = dw.memory.getLong(at + 16);
    }

    /** Lays the entry out for libdw, in a place that the next call uses again. */
    long lend() {
        dw.memory.putLong(Libdw.DIE, address).putLong(Libdw.DIE + 8, unit).putLong(Libdw.DIE + 16, abbreviation);
        return dw.base + Libdw.DIE;
    }

    Libdw owner() {
        return dw;
    }

    long unit() {
        return unit;
    }

    /** The entry's id, which grows with the entry's place in its unit. */
    long id() {
        return address;
    }

    public int tag() {
        int tag = (int) dw.calls.tag.call(lend(), 0, 0);
        abbreviation = dw.memory.getLong(Libdw.DIE + 16);
        return tag;
    }

    public @Nullable Die child() {
        return related(dw.calls.child);
    }

    public @Nullable Die sibling() {
        return related(dw.calls.sibling);
    }

    private @Nullable Die related(NativeLibrary.Bound step) {
        return (int) step.call(lend(), dw.base + Libdw.OTHER_DIE, 0) == 0 ? new Die(dw, Libdw.OTHER_DIE) : null;
    }

    public List<Die> children() {
        List<Die> children = new ArrayList<>();
        for (Die child = child(); child != null; child = child.sibling()) {
            children.add(child);
        }
        return children;
    }

    /** The root entry of this entry's unit. */
    public Die root() {
        long at = LIBDW.call("dwarf_diecu", lend(), dw.base + Libdw.OTHER_DIE, null, null);
        return at == 0 ? this : new Die(dw, Libdw.OTHER_DIE);
    }

    /** The address of an attribute in the lent memory; zero if there is none. */
    long find(int attribute) {
        return dw.calls.inherited.call(lend(), attribute, dw.base + Libdw.ATTRIBUTE);
    }

    private long findOwn(int attribute) {
        return dw.calls.attribute.call(lend(), attribute, dw.base + Libdw.ATTRIBUTE);
    }

    int formFound() {
        return dw.memory.getInt(Libdw.ATTRIBUTE + 4);
    }

    public boolean has(int attribute) {
        return find(attribute) != 0;
    }

    public boolean hasOwn(int attribute) {
        return findOwn(attribute) != 0;
    }

    public boolean flag(int attribute) {
        return (int) LIBDW.call("dwarf_formflag", find(attribute), dw.word(0)) == 0 && (byte) dw.wordValue(0) != 0;
    }

    /** An attribute's text; empty if there is none. */
    public String text(int attribute) {
        return textOf(find(attribute));
    }

    String ownText(int attribute) {
        return textOf(findOwn(attribute));
    }

    private String textOf(long attribute) {
        long text = dw.calls.string.call(attribute, 0, 0);
        return text == 0 ? "" : Memory.stringAt(text);
    }

    /** An attribute's number. Only the signed forms extend a sign. */
    public OptionalLong number(int attribute) {
        long found = find(attribute);
        if (found == 0) {
            return OptionalLong.empty();
        }
        long status = SIGNED_FORMS.contains(formFound())
                ? LIBDW.call("dwarf_formsdata", found, dw.word(0))
                : dw.calls.unsigned.call(found, dw.word(0), 0);
        return (int) status == 0 ? OptionalLong.of(dw.wordValue(0)) : OptionalLong.empty();
    }

    /** The address in one of the entry's own attributes; empty if that is missing, or is a constant. */
    public OptionalLong ownAddress(int attribute) {
        long found = findOwn(attribute);
        boolean isAddress = found != 0 && (formFound() == FORM_ADDRESS || formFound() >= 0x1b);
        return isAddress && (int) LIBDW.call("dwarf_formaddr", found, dw.word(0)) == 0
                ? OptionalLong.of(dw.wordValue(0))
                : OptionalLong.empty();
    }

    public Optional<byte[]> block(int attribute) {
        return (int) LIBDW.call("dwarf_formblock", find(attribute), dw.word(0)) == 0
                ? Optional.of(blockFound())
                : Optional.empty();
    }

    byte[] blockFound() {
        ByteBuffer view = dw.view(dw.wordValue(1), Math.min(dw.wordValue(0), Libc.PAGE_SIZE));
        byte[] bytes = new byte[view.limit()];
        view.get(0, bytes);
        return bytes;
    }

    public @Nullable Die reference(int attribute) {
        return follow(find(attribute));
    }

    public @Nullable Die ownReference(int attribute) {
        return follow(findOwn(attribute));
    }

    private @Nullable Die follow(long attribute) {
        return attribute == 0 || dw.calls.reference.call(attribute, dw.base + Libdw.OTHER_DIE, 0) == 0
                ? null
                : new Die(dw, Libdw.OTHER_DIE);
    }

    /** The code that the entry covers, in the order given. */
    public List<Range> ranges() {
        List<Range> ranges = new ArrayList<>(2);
        long next = 0;
        while ((next = dw.calls.ranges.call(lend(), next, dw.word(0), dw.word(1), dw.word(2))) > 0) {
            ranges.add(new Range(dw.wordValue(1), dw.wordValue(2)));
        }
        return ranges;
    }

    /** The path of the file that declares the entry, as its line table has it; empty if it is not known. */
    public String declaringFile(int attribute) {
        // dwarf_decl_file refuses file 0, which DWARF 5 allows.
        long found = find(attribute);
        long holder = dw.memory.getLong(Libdw.ATTRIBUTE + 16);
        if (found == 0 || (int) dw.calls.unsigned.call(found, dw.word(0), 0) != 0) {
            return "";
        }
        long index = dw.wordValue(0);
        long root = LIBDW.call("dwarf_cu_die", holder, dw.base + Libdw.OTHER_DIE, null, null, null, null, null, null);
        if (root == 0 || (int) LIBDW.call("dwarf_getsrcfiles", root, dw.word(0), null) != 0) {
            return "";
        }
        long name = LIBDW.call("dwarf_filesrc", dw.wordValue(0), index, null, null);
        return name == 0 ? "" : Memory.stringAt(name);
    }

    public List<DwarfLocation> locations(int attribute) {
        return DwarfLocation.of(this, attribute);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Die die && die.address == address;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(address);
    }
}
