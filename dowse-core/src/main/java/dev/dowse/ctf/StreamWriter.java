package dev.dowse.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.UUID;

/** One stream's file, and the packet that is being filled for it. */
final class StreamWriter {
    final AppendedFile file;
    private final UUID uuid;
    private ByteBuffer packet = Layout.allocate(1 << 12);
    private int size = Layout.PACKET_HEADER;
    private int linkAt;
    private long firstEvent;
    private long firstTime;
    private long time;

    StreamWriter(AppendedFile file, UUID uuid, long time) {
        this.file = file;
        this.uuid = uuid;
        this.time = time;
    }

    /** No event that it takes can be earlier. */
    long time() {
        return time;
    }

    boolean isEmpty() {
        return size == Layout.PACKET_HEADER;
    }

    /** Begins a packet, before the event with this number. */
    void begin(long number, long nanos) {
        firstEvent = number;
        firstTime = time = nanos;
    }

    /** Gives how many bytes the file will grow by. */
    int add(long number, int classId, long nanos, byte[] body, int length) {
        int before = size;
        if (isEmpty()) {
            begin(number, nanos);
            before = 0;
        }
        if (size + Layout.LONG_HEADER + length > packet.capacity()) {
            packet = Layout.allocate(2 * (size + Layout.LONG_HEADER + length)).put(0, packet, 0, size);
        }
        if (classId < Layout.LONG_FORM && (nanos - time) >>> Integer.SIZE == 0) {
            packet.putChar(size, (char) classId).putInt(size + Layout.AFTER_CLASS, (int) nanos);
            size += Layout.SHORT_HEADER;
        } else {
            packet.putChar(size, (char) Layout.LONG_FORM)
                    .putInt(size + Layout.AFTER_CLASS, classId)
                    .putLong(size + Layout.LONG_TIME_AT, nanos);
            size += Layout.LONG_HEADER;
        }
        linkAt = size - 1;
        System.arraycopy(body, 0, packet.array(), size, length);
        size += length;
        time = nanos;
        return size - before;
    }

    /** Says where the event after its last one is. */
    void link(int stream) {
        packet.array()[linkAt] = (byte) stream;
    }

    /** {@code ended} is 0 unless there is an ending. */
    void write(Ending ending, long ended, long lost) throws IOException {
        packet.clear()
                .putInt(Layout.MAGIC)
                .order(ByteOrder.BIG_ENDIAN)
                .putLong(uuid.getMostSignificantBits())
                .putLong(uuid.getLeastSignificantBits())
                .order(ByteOrder.LITTLE_ENDIAN)
                .position(Layout.ENDING_AT)
                .putInt(ending.code)
                .putLong(firstEvent)
                .putLong(ended)
                .position(Layout.BEGIN_AT)
                .putLong(firstTime)
                .putLong(time)
                .putInt(size * Byte.SIZE)
                .putInt(size * Byte.SIZE)
                .putLong(lost)
                .putInt(Layout.CHECKSUM_AT, Layout.checksum(packet, size));
        file.append(packet.slice(0, size));
        size = Layout.PACKET_HEADER;
    }
}
