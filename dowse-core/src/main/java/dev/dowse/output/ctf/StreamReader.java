package dev.dowse.output.ctf;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;

/** One stream's file, a packet at a time. It reads no further than the file went when it was opened. */
final class StreamReader implements Closeable {
    private static final int USUAL_PACKET = 1 << 19;

    final Path path;
    private final FileChannel file;
    private final long size;
    private final ByteBuffer header = Layout.allocate(Layout.PACKET_HEADER);
    private long position;
    private long headerPosition = -1;

    private ByteBuffer packet = Layout.allocate(0);
    private ByteBuffer former = Layout.allocate(0);
    private int at;
    private int end;
    private long time;

    StreamReader(Path path) throws IOException {
        this.path = path;
        this.file = FileChannel.open(path);
        this.size = file.size();
    }

    /** Whether the reader has given all the events of its packet. */
    boolean isUsedUp() {
        return at == end;
    }

    int memory() {
        return packet.capacity() + former.capacity();
    }

    /** Whether there is a header at this place. */
    private boolean readHeader(long place) throws IOException {
        if (headerPosition != place && place >= 0 && place + Layout.PACKET_HEADER <= size) {
            fill(header.clear(), place);
            headerPosition = place;
        }
        return headerPosition == place && place >= 0;
    }

    private void fill(ByteBuffer buffer, long place) throws IOException {
        while (buffer.hasRemaining()) {
            if (file.read(buffer, place + buffer.position()) < 0) {
                throw damage("has shrunk while it was read");
            }
        }
    }

    /** Whether the stream's next packet begins at the event with this number. */
    boolean goesOnAt(long number) throws IOException {
        return isUsedUp() && readHeader(position) && header.getLong(Layout.FIRST_EVENT_AT) == number;
    }

    /** When the stream's piece ended, if the file ends as the first stream of a finished piece does. */
    OptionalLong endNanos() throws IOException {
        boolean hasEnding = readHeader(size - Layout.PACKET_HEADER)
                && header.getInt(Layout.CHECKSUM_AT) == Layout.checksum(header, Layout.PACKET_HEADER)
                && header.getInt(Layout.ENDING_AT) != Ending.NONE.code;
        return hasEnding
                ? OptionalLong.of(Math.clamp(header.getLong(Layout.ENDED_AT), 0, Description.END_OF_TIME))
                : OptionalLong.empty();
    }

    /** The size of the file's whole packets, if the file ends within another. */
    OptionalLong sizeBeforeTear() throws IOException {
        long whole = position;
        while (readHeader(whole) && length() >= Layout.PACKET_HEADER && whole + length() <= size) {
            whole += length();
        }
        return whole < size ? OptionalLong.of(whole) : OptionalLong.empty();
    }

    /** The length of the packet whose header was read last. */
    private int length() {
        return header.getInt(Layout.BITS_AT) / Byte.SIZE;
    }

    /** Throws if what comes next in the file is not a packet. */
    void checkNext(UUID uuid) throws IOException {
        if (!readHeader(position)) {
            return;
        }
        UUID found = new UUID(
                Long.reverseBytes(header.getLong(Layout.UUID_AT)),
                Long.reverseBytes(header.getLong(Layout.UUID_AT + Long.BYTES)));
        int length = length();
        if (header.getInt(0) != Layout.MAGIC
                || header.getInt(Layout.STREAM_CLASS_AT) != 0
                || length < Layout.PACKET_HEADER
                || length > Layout.LARGEST_PACKET) {
            throw damage("has no packet at byte " + position);
        }
        if (!found.equals(uuid)) {
            throw damage("has a packet of another recording at byte " + position);
        }
    }

    /**
     * Takes the next packet, which has to begin at the event with this number. False if it has not been written whole.
     * The last event that was read stays valid, since it can be an entry whose exit is in this packet.
     */
    boolean load(long number, UUID uuid) throws IOException {
        checkNext(uuid);
        int length = length();
        if (!readHeader(position)
                || position + length > size
                || header.getLong(Layout.FIRST_EVENT_AT) == Layout.UNWRITTEN) {
            return false;
        }
        if (end > Layout.PACKET_HEADER) {
            ByteBuffer free = former;
            former = packet;
            packet = free;
        }
        read(length);
        if (packet.getInt(Layout.CHECKSUM_AT) != Layout.checksum(packet, length)) {
            throw damage("has a packet with a wrong checksum at byte " + position);
        }
        if (packet.getLong(Layout.FIRST_EVENT_AT) != number) {
            throw damage("lacks a packet before byte " + position);
        }
        int content = packet.getInt(Layout.CONTENT_BITS_AT) / Byte.SIZE;
        if (content < Layout.PACKET_HEADER || content > length) {
            throw damage("has a packet with an impossible size at byte " + position);
        }
        time = checked(packet.getLong(Layout.BEGIN_AT));
        at = Layout.PACKET_HEADER;
        end = content;
        position += length;
        return true;
    }

    /** Reads a packet together with the next packet's header, which halves the calls for small packets. */
    private void read(int length) throws IOException {
        boolean hasNext = position + length + Layout.PACKET_HEADER <= size;
        int wanted = length + (hasNext ? Layout.PACKET_HEADER : 0);
        if (wanted > packet.capacity() || packet.capacity() > USUAL_PACKET) {
            packet = Layout.allocate(Math.max(wanted, Math.min(2 * wanted, USUAL_PACKET)));
        }
        fill(packet.clear().limit(wanted), position);
        if (hasNext) {
            header.clear().put(0, packet, length, Layout.PACKET_HEADER);
            headerPosition = position + length;
        }
    }

    private long checked(long nanos) throws Damage {
        if (nanos < 0 || nanos >= Description.END_OF_TIME) {
            throw damage("has an impossible time");
        }
        return nanos;
    }

    Ending ending() {
        return Ending.of(packet.getInt(Layout.ENDING_AT));
    }

    long time() {
        return time;
    }

    long position() {
        return position;
    }

    /** Reads the packet's next event, and gives the stream of the one after it. */
    int next(List<StoredClass> classes, StoredEvent into) throws Damage {
        boolean isShort = end - at >= Layout.SHORT_HEADER && packet.getChar(at) != Layout.LONG_FORM;
        if (!isShort && end - at < Layout.LONG_HEADER) {
            throw damage("has a packet that ends within an event");
        }
        int id = isShort ? packet.getChar(at) : packet.getInt(at + Layout.AFTER_CLASS);
        if (id < 0 || id >= classes.size()) {
            throw new Damage("its metadata lacks event class " + Integer.toUnsignedString(id));
        }
        time = checked(
                isShort
                        ? time + Integer.toUnsignedLong(packet.getInt(at + Layout.AFTER_CLASS) - (int) time)
                        : packet.getLong(at + Layout.LONG_TIME_AT));
        int body = at + (isShort ? Layout.SHORT_HEADER : Layout.LONG_HEADER);
        at = into.point(classes.get(id), time, packet, body, end);
        return packet.get(body - 1) & 0xff;
    }

    private Damage damage(String what) {
        return new Damage(path.getFileName() + " " + what);
    }

    @Override
    public void close() throws IOException {
        file.close();
    }
}
