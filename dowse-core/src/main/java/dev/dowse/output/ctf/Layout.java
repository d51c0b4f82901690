package dev.dowse.output.ctf;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/**
 * The fixed parts of the format, which {@link Tsdl} declares. All is little-endian. Bytes 24 to 63 of a packet are
 * padding to other readers, since babeltrace2 warns of a header field that it does not know.
 *
 * <pre>
 * packet   0 magic, 4 uuid, 20 stream class, 24 CRC-32C of the rest, 28 ending, 32 number of its first event,
 *          40 when an ending came, 64 first time, 72 last time, 80 bits without its padding, 84 bits with it,
 *          88 events lost so far, 96 events, then padding
 * event    0 class, 2 low half of the time, 6 stream of the next event, 7 body
 *    or    0 0xffff, 2 class, 6 time, 14 stream of the next event, 15 body
 * body     0 pid, 4 tid, 8 CPU, 10 thread's name, then the class's context and its fields
 * </pre>
 */
final class Layout {
    static final int VERSION = 2;

    static final String METADATA = "metadata";
    static final String METADATA_DRAFT = "." + METADATA;
    static final String STREAM = "stream_";

    static final int MAGIC = 0xc1fc1fc1;
    static final int UUID_AT = 4;
    static final int STREAM_CLASS_AT = 20;
    static final int CHECKSUM_AT = 24;
    static final int ENDING_AT = 28;
    static final int FIRST_EVENT_AT = 32;
    static final int ENDED_AT = 40;
    static final int BEGIN_AT = 64;
    static final int END_AT = 72;
    static final int CONTENT_BITS_AT = 80;
    static final int BITS_AT = 84;
    static final int PACKET_HEADER = 96;

    /**
     * Stands in place of a packet's first event's number: the packet only holds the place of others, which are yet to
     * be written.
     */
    static final long UNWRITTEN = -1;

    /** The smallest page size that Linux has. */
    static final int PAGE = 4096;

    static final int AFTER_CLASS = 2;
    static final int LONG_TIME_AT = 6;
    static final int SHORT_HEADER = 7;
    static final int LONG_HEADER = 15;
    static final int LONG_FORM = 0xffff;

    /** Stands in place of a stream's number: the next event begins a packet, which has its number. */
    static final int NEXT_BY_NUMBER = 0xff;

    static final int TID_AT = 4;
    static final int CPU_AT = 8;
    static final int COMM_AT = 10;

    /** The most streams in a piece. Other readers keep a file open for each. */
    static final int MOST_STREAMS = 128;

    static final int LARGEST_PACKET = 32 << 20;
    static final long LARGEST_METADATA = 256 << 20;

    /** A reader's memory for stacks and frames, by {@link #weight}. A writer starts afresh at a quarter of it. */
    static final long HEAVIEST_STACKS = 64 << 20;

    private Layout() {}

    static long weight(int definitionBytes) {
        return definitionBytes + 64L;
    }

    /** The number of bytes from a place in a file to the end of its page: at least 1. */
    static int restOfPage(long place) {
        return PAGE - (int) (place % PAGE);
    }

    static ByteBuffer allocate(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    static int checksum(ByteBuffer packet, int size) {
        CRC32C crc = new CRC32C();
        crc.update(packet.array(), packet.arrayOffset() + ENDING_AT, size - ENDING_AT);
        return (int) crc.getValue();
    }
}
