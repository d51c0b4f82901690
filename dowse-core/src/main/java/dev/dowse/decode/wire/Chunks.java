package dev.dowse.decode.wire;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * An index of one event's chunks, reused for the next. A successful search leaves its find in {@link #data},
 * {@link #offset} and {@link #size} until the next search. All buffers are little-endian and on the heap.
 */
public final class Chunks {
    public static final ByteBuffer NO_DATA = ByteBuffer.allocate(0);

    /** Where a chunk is, with its header, which is searched more often than it is read. */
    private static final class Entry {
        ByteBuffer data = NO_DATA;
        int position;
        long address;
        int kind;
        int size;
    }

    private Entry[] entries = {};
    private int count;
    private Entry selected = new Entry();

    public void clear() {
        count = 0;
    }

    /** Adds the chunks in a range, up to any that does not fit in it. */
    public void add(ByteBuffer buffer, int from, int to) {
        for (int at = from; at + Abi.Chunk.BYTES <= to; ) {
            int size = buffer.getChar(at + Abi.Chunk.SIZE);
            if (at + Abi.Chunk.BYTES + size > to) {
                return;
            }
            if (count == entries.length) {
                entries = Arrays.copyOf(entries, 2 * count + 1);
                Arrays.setAll(entries, i -> i < count ? entries[i] : new Entry());
            }
            Entry entry = entries[count++];
            entry.data = buffer;
            entry.position = at;
            entry.address = buffer.getLong(at + Abi.Chunk.ADDRESS);
            entry.kind = buffer.get(at + Abi.Chunk.KIND);
            entry.size = size;
            at += Abi.Chunk.BYTES + size;
        }
    }

    /** Adds memory that was read by other means. */
    public void add(long address, int kind, byte[] bytes, int length) {
        ByteBuffer chunk = ByteBuffer.allocate(Abi.Chunk.BYTES + length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(Abi.Chunk.ADDRESS, address)
                .putChar(Abi.Chunk.SIZE, (char) length)
                .put(Abi.Chunk.KIND, (byte) kind)
                .put(Abi.Chunk.BYTES, bytes, 0, length);
        add(chunk, 0, chunk.limit());
    }

    /** Finds the largest chunk of a kind that starts at an address. It may be one that could not be read. */
    public boolean find(long address, int kind) {
        int bestSize = -1;
        for (int i = 0; i < count; i++) {
            Entry entry = entries[i];
            if (entry.kind == kind && entry.address == address && entry.size > bestSize) {
                selected = entry;
                bestSize = entry.size;
            }
        }
        return bestSize >= 0;
    }

    public int count() {
        return count;
    }

    public void select(int index) {
        selected = entries[index];
    }

    public ByteBuffer data() {
        return selected.data;
    }

    public int offset() {
        return selected.position + Abi.Chunk.BYTES;
    }

    public int size() {
        return selected.size;
    }

    public long address() {
        return selected.address;
    }

    public int kind() {
        return selected.kind;
    }

    public boolean isReadable() {
        return selected.data.get(selected.position + Abi.Chunk.UNREADABLE) == 0;
    }

    /** The text that comes before the first NUL. */
    public static Label label(ByteBuffer data, int offset, int limit) {
        return Label.ofBytes(data.array(), offset, stringLength(data, offset, limit));
    }

    /** How many bytes come before the first NUL, or {@code limit} if there is none. */
    public static int stringLength(ByteBuffer data, int offset, int limit) {
        byte[] bytes = data.array();
        int length = 0;
        while (length < limit && bytes[offset + length] != 0) {
            length++;
        }
        return length;
    }
}
