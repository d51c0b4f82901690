package dev.dowse.linux.kernel;

import dev.dowse.linux.kernel.Btf.Kind;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** BTF with only some entries, and with what they hold by value. It has ids of its own, and its pointers are to void. */
public final class BtfExcerpt {
    private static final int HEADER_SIZE = 24;
    private static final int MAGIC_AND_VERSION = 0x01eb9f;
    private static final int SIZE_OR_TYPE = 8;

    private final Btf whole;

    /** The entries' ids in the whole, in their new order. */
    private final List<Integer> taken = new ArrayList<>();

    private final Map<Integer, Integer> newIds = new HashMap<>(Map.of(0, 0));
    private final ByteArrayOutputStream entries = new ByteArrayOutputStream();
    private final ByteArrayOutputStream names = new ByteArrayOutputStream();

    private BtfExcerpt(Btf whole) {
        this.whole = whole;
        names.write(0);
    }

    public static byte[] of(Btf whole, List<Integer> ids) {
        BtfExcerpt excerpt = new BtfExcerpt(whole);
        ids.forEach(excerpt::take);
        for (int i = 0; i < excerpt.taken.size(); i++) {
            excerpt.write(excerpt.taken.get(i));
        }
        int size = excerpt.entries.size();
        return ByteBuffer.allocate(HEADER_SIZE + size + excerpt.names.size())
                .order(ByteOrder.nativeOrder())
                .putInt(MAGIC_AND_VERSION)
                .putInt(HEADER_SIZE)
                .putInt(0)
                .putInt(size)
                .putInt(size)
                .putInt(excerpt.names.size())
                .put(excerpt.entries.toByteArray())
                .put(excerpt.names.toByteArray())
                .array();
    }

    private int take(int id) {
        return newIds.computeIfAbsent(id, _ -> {
            taken.add(id);
            return taken.size();
        });
    }

    private void write(int id) {
        ByteBuffer entry = whole.copyOf(id);
        Kind kind = whole.kind(id);
        moveName(entry, 0);
        switch (kind) {
            case POINTER -> entry.putInt(SIZE_OR_TYPE, 0);
            case TYPEDEF, VOLATILE, CONST, RESTRICT, TYPE_TAG -> moveType(entry, SIZE_OR_TYPE);
            case ARRAY -> {
                moveType(entry, Btf.HEAD);
                moveType(entry, Btf.HEAD + Integer.BYTES);
            }
            default -> {
                for (int at = Btf.HEAD; kind.each > 0 && at < entry.limit(); at += kind.each) {
                    moveName(entry, at);
                    if (kind == Kind.STRUCT || kind == Kind.UNION) {
                        moveType(entry, at + Integer.BYTES);
                    }
                }
            }
        }
        entries.writeBytes(entry.array());
    }

    private void moveType(ByteBuffer entry, int at) {
        entry.putInt(at, take(entry.getInt(at)));
    }

    private void moveName(ByteBuffer entry, int at) {
        String name = whole.text(entry.getInt(at));
        entry.putInt(at, name.isEmpty() ? 0 : names.size());
        if (!name.isEmpty()) {
            names.writeBytes(name.getBytes(StandardCharsets.UTF_8));
            names.write(0);
        }
    }
}
