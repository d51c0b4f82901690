package dev.dowse.output.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.UUID;

/**
 * One stream's file, and the packets that are being filled for it. A packet ends with its page, so that the file is
 * readable wherever a write stops. Only a large event takes a packet across a page's end.
 */
final class StreamWriter {
    /** An event that would leave more of a page unused runs on into the next. */
    private static final int MOST_PADDING = Layout.PAGE / 8;

    final AppendedFile file;
    private final UUID uuid;
    private ByteBuffer packets = Layout.allocate(Layout.PAGE);
    private int size;
    private int packetAt;
    private int pageEnd;
    private boolean crossesPages;
    private int linkAt;
    private long firstEvent;
    private long firstTime;
    private long time;
    private long lost;

    StreamWriter(AppendedFile file, UUID uuid, long time) {
        this.file = file;
        this.uuid = uuid;
        this.time = time;
    }

    /** The stream's time. No event that it takes can be earlier. */
    long time() {
        return time;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void countLost(long count) {
        lost += count;
    }

    /** Begins a packet, before the event with this number. */
    void begin(long number, long nanos) {
        firstEvent = number;
        firstTime = time = nanos;
        packetAt = size;
        reachPageOf(size);
        size += Layout.PACKET_HEADER;
    }

    private void reachPageOf(int at) {
        pageEnd = at + Layout.restOfPage(file.size() + at);
        if (pageEnd > packets.capacity()) {
            packets = Layout.allocate(2 * pageEnd).put(0, packets, 0, size);
        }
    }

    /** Adds an event. The event before it must have been linked. Gives how many bytes the file will grow by. */
    int add(long number, int classId, long nanos, byte[] body, int length) {
        int before = size;
        if (isEmpty()) {
            begin(number, nanos);
        }
        if (size + Layout.LONG_HEADER + length > pageEnd) {
            makeRoom(number, nanos, Layout.LONG_HEADER + length);
        }
        if (classId < Layout.LONG_FORM && (nanos - time) >>> Integer.SIZE == 0) {
            packets.putChar(size, (char) classId).putInt(size + Layout.AFTER_CLASS, (int) nanos);
            size += Layout.SHORT_HEADER;
        } else {
            packets.putChar(size, (char) Layout.LONG_FORM)
                    .putInt(size + Layout.AFTER_CLASS, classId)
                    .putLong(size + Layout.LONG_TIME_AT, nanos);
            size += Layout.LONG_HEADER;
        }
        linkAt = size - 1;
        System.arraycopy(body, 0, packets.array(), size, length);
        size += length;
        time = nanos;
        return size - before;
    }

    private void makeRoom(long number, long nanos, int bytes) {
        if (pageEnd - size <= MOST_PADDING) {
            seal(pageEnd, Ending.NONE, 0);
            begin(number, nanos);
        }
        if (size + bytes > pageEnd) {
            crossesPages = true;
            reachPageOf(size + bytes);
        }
    }

    /** Says where the event after this stream's last one is. */
    void link(int stream) {
        packets.array()[linkAt] = (byte) stream;
    }

    /**
     * Writes the packets. {@code ended} is 0 unless there is an ending. Gives how many bytes of padding that has added.
     */
    int write(Ending ending, long ended) throws IOException {
        // Readers look for an ending in the file's last bytes, and nothing follows it.
        int padding = ending == Ending.NONE ? paddingAt(file.size() + size) : 0;
        seal(size + padding, ending, ended);
        if (crossesPages) {
            file.appendWhole(packets.slice(0, size));
        } else {
            file.append(packets.slice(0, size));
        }
        size = 0;
        crossesPages = false;
        return padding;
    }

    /** On each side of the file's end, its page must have room for a header, or none at all. */
    private static int paddingAt(long end) {
        int rest = Layout.restOfPage(end);
        int used = Layout.PAGE - rest;
        if (rest < Layout.PACKET_HEADER) {
            return rest;
        }
        return used > 0 && used < Layout.PACKET_HEADER ? Layout.PACKET_HEADER - used : 0;
    }

    /** Pads the open packet up to a place in the buffer, and fills in its header. */
    private void seal(int end, Ending ending, long ended) {
        Arrays.fill(packets.array(), size, end, (byte) 0);
        Arrays.fill(packets.array(), packetAt, packetAt + Layout.PACKET_HEADER, (byte) 0);
        ByteBuffer packet = packets.slice(packetAt, end - packetAt).order(ByteOrder.LITTLE_ENDIAN);
        packet.putInt(Layout.MAGIC)
                .putLong(Long.reverseBytes(uuid.getMostSignificantBits()))
                .putLong(Long.reverseBytes(uuid.getLeastSignificantBits()))
                .position(Layout.ENDING_AT)
                .putInt(ending.code)
                .putLong(firstEvent)
                .putLong(ended)
                .position(Layout.BEGIN_AT)
                .putLong(firstTime)
                .putLong(time)
                .putInt((size - packetAt) * Byte.SIZE)
                .putInt((end - packetAt) * Byte.SIZE)
                .putLong(lost)
                .putInt(Layout.CHECKSUM_AT, Layout.checksum(packet, end - packetAt));
        size = end;
    }
}
