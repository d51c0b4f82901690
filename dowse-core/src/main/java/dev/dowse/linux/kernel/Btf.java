package dev.dowse.linux.kernel;

import dev.dowse.linux.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The entries of BTF, read in place. Id 0 is void. */
public final class Btf {
    private static final Path FILE = Path.of("/sys/kernel/btf/vmlinux");
    static final int HEAD = 12;

    /**
     * The kinds of entry in the format's order, with the bytes that follow an entry's head: once, and for each of its
     * parts.
     */
    public enum Kind {
        VOID(0, 0),
        INT(4, 0),
        POINTER(0, 0),
        ARRAY(12, 0),
        STRUCT(0, 12),
        UNION(0, 12),
        ENUM(0, 8),
        FORWARD(0, 0),
        TYPEDEF(0, 0),
        VOLATILE(0, 0),
        CONST(0, 0),
        RESTRICT(0, 0),
        FUNCTION(0, 0),
        PROTOTYPE(0, 8),
        VARIABLE(4, 0),
        SECTION(0, 12),
        FLOAT(0, 0),
        DECLARATION_TAG(4, 0),
        TYPE_TAG(0, 0),
        ENUM64(0, 12);

        private static final Kind[] ALL = values();

        private final int once;
        final int each;

        Kind(int once, int each) {
            this.once = once;
            this.each = each;
        }
    }

    private final ByteBuffer data;
    private final int strings;
    private int[] positions = new int[1 << 17];
    private final BitSet structures = new BitSet();
    private int count = 1;

    /**
     * Reads the kernel's BTF; empty where it has none. From the first entry of a kind that is newer than dowse, all
     * entries are taken for void.
     */
    public static Optional<Btf> read() {
        try {
            return Optional.of(new Btf(ByteBuffer.wrap(Files.readAllBytes(FILE)).order(ByteOrder.nativeOrder())));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Reads any BTF, such as that of a BPF object. */
    public Btf(ByteBuffer data) {
        this.data = data;
        int header = data.getInt(4);
        int first = header + data.getInt(8);
        this.strings = header + data.getInt(16);
        int end = first + data.getInt(12);
        int[] words = new int[(end - first) / Integer.BYTES];
        data.slice(first, end - first).order(data.order()).asIntBuffer().get(words);
        for (int at = 0; at < words.length && (words[at + 1] >> 24 & 0x7f) < Kind.ALL.length; count++) {
            if (count == positions.length) {
                positions = Arrays.copyOf(positions, 2 * count);
            }
            positions[count] = first + at * Integer.BYTES;
            Kind kind = Kind.ALL[words[at + 1] >> 24 & 0x7f];
            if (kind == Kind.STRUCT && words[at] != 0) {
                structures.set(count);
            }
            at += (HEAD + kind.once + kind.each * (char) words[at + 1]) / Integer.BYTES;
        }
    }

    /** The ids of the structures that have one of some names. */
    public List<Integer> structures(Set<String> names) {
        // Few of the others begin alike, and so need to be read.
        BitSet beginnings = new BitSet();
        names.forEach(name -> beginnings.set(name.charAt(0) << Byte.SIZE | name.charAt(1)));
        List<Integer> found = new ArrayList<>();
        for (int id = structures.nextSetBit(0); id >= 0; id = structures.nextSetBit(id + 1)) {
            int at = strings + data.getInt(positions[id]);
            if (beginnings.get((data.get(at) << Byte.SIZE | data.get(at + 1)) & 0xffff) && names.contains(name(id))) {
                found.add(id);
            }
        }
        return found;
    }

    /** An entry with all its parts. */
    ByteBuffer copyOf(int id) {
        byte[] entry = new byte[HEAD + kind(id).once + kind(id).each * parts(id)];
        data.get(positions[id], entry);
        return ByteBuffer.wrap(entry).order(data.order());
    }

    public IntStream ids() {
        return IntStream.range(1, count);
    }

    public Kind kind(int id) {
        return id <= 0 || id >= count ? Kind.VOID : Kind.ALL[data.get(positions[id] + 7) & 0x7f];
    }

    /**
     * An entry's kind flag: a structure has bit fields, an enumeration is signed, or a forward declaration is of a
     * union.
     */
    public boolean isFlagged(int id) {
        return data.get(positions[id] + 7) < 0;
    }

    public String name(int id) {
        return text(data.getInt(positions[id]));
    }

    /** An entry's size or the id that it refers to, depending on its kind. */
    public int sizeOrType(int id) {
        return data.getInt(positions[id] + 8);
    }

    public int parts(int id) {
        return data.getChar(positions[id] + 4);
    }

    /** A 32-bit word of one of an entry's parts; or with {@code part} 0, of what follows its head. */
    public int word(int id, int part, int index) {
        return data.getInt(positions[id] + HEAD + part * kind(id).each + index * Integer.BYTES);
    }

    public String text(int offset) {
        return Memory.stringIn(data, strings + offset);
    }
}
