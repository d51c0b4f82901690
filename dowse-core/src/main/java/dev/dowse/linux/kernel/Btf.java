package dev.dowse.linux.kernel;

import dev.dowse.linux.sys.Memory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The entries of the kernel's own BTF, read in place. Id 0 is void. */
public final class Btf {
    private static final Path FILE = Path.of("/sys/kernel/btf/vmlinux");
    private static final int HEAD = 12;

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

        private static final List<Kind> ALL = List.of(values());

        private final int once;
        private final int each;

        Kind(int once, int each) {
            this.once = once;
            this.each = each;
        }
    }

    private final ByteBuffer data;
    private final int strings;
    private int[] positions = new int[1 << 17];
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

    private Btf(ByteBuffer data) {
        this.data = data;
        int header = data.getInt(4);
        int first = header + data.getInt(8);
        this.strings = header + data.getInt(16);
        for (int at = first; at < first + data.getInt(12) && (data.get(at + 7) & 0x7f) < Kind.ALL.size(); count++) {
            if (count == positions.length) {
                positions = Arrays.copyOf(positions, 2 * count);
            }
            positions[count] = at;
            Kind kind = Kind.ALL.get(data.get(at + 7) & 0x7f);
            at += HEAD + kind.once + kind.each * data.getChar(at + 4);
        }
    }

    public IntStream ids() {
        return IntStream.range(1, count);
    }

    public Kind kind(int id) {
        return id <= 0 || id >= count ? Kind.VOID : Kind.ALL.get(data.get(positions[id] + 7) & 0x7f);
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
