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

    private ByteBuffer[] buffers = new ByteBuffer[16];
    private int[] positions = new int[16];
    private int count;

    private ByteBuffer data = NO_DATA;
    private int position;

    public void clear() {
        count = 0;
    }

    /** Adds the chunks in a range, up to any that does not fit in it. */
    public void add(ByteBuffer buffer, int from, int to) {
        for (int at = from; at + Abi.Chunk.BYTES <= to; ) {
            int next = at + Abi.Chunk.BYTES + buffer.getChar(at + Abi.Chunk.SIZE);
            if (next > to) {
                return;
            }
            if (count == positions.length) {
                positions = Arrays.copyOf(positions, 2 * count);
                buffers = Arrays.copyOf(buffers, 2 * count);
            }
            buffers[count] = buffer;
            positions[count++] = at;
            at = next;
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
        int best = -1;
        int bestSize = -1;
        for (int i = 0; i < count; i++) {
            ByteBuffer buffer = buffers[i];
            int at = positions[i];
            if (buffer.get(at + Abi.Chunk.KIND) == kind
                    && buffer.getLong(at + Abi.Chunk.ADDRESS) == address
                    && buffer.getChar(at + Abi.Chunk.SIZE) > bestSize) {
                best = i;
                bestSize = buffer.getChar(at + Abi.Chunk.SIZE);
            }
        }
        if (best >= 0) {
            select(best);
        }
        return best >= 0;
    }

    public int count() {
        return count;
    }

    public void select(int index) {
        data = buffers[index];
        position = positions[index];
    }

    public ByteBuffer data() {
        return data;
    }

    public int offset() {
        return position + Abi.Chunk.BYTES;
    }

    public int size() {
        return data.getChar(position + Abi.Chunk.SIZE);
    }

    public long address() {
        return data.getLong(position + Abi.Chunk.ADDRESS);
    }

    public int kind() {
        return data.get(position + Abi.Chunk.KIND);
    }

    public boolean isReadable() {
        return data.get(position + Abi.Chunk.UNREADABLE) == 0;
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
