package dev.dowse.decode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.SequencedMap;

/** The names of Java's threads, of which the kernel keeps only the first 15 bytes. */
final class WholeNames {
    /** A thread's last records come after its end, so the oldest names go when there are this many. */
    private static final int MOST_THREADS = 1 << 15;

    private final SequencedMap<Integer, Label> byThread = new LinkedHashMap<>();

    /** Takes a {@code struct thread_name}. */
    void learn(ByteBuffer data, int at) {
        int length = (int) data.getLong(at + Abi.ThreadName.LENGTH);
        byThread.putLast(
                data.getInt(at + Abi.Header.TID),
                new Label(new String(data.array(), at + Abi.ThreadName.TEXT, length, ISO_8859_1)));
        if (byThread.size() > MOST_THREADS) {
            byThread.pollFirstEntry();
        }
    }

    /** The name of the thread of a record. */
    Label of(ByteBuffer data, int record) {
        return of(data.getInt(record + Abi.Header.TID), data, record + Abi.Header.COMM);
    }

    /** The name of a thread whose name in the kernel is at an offset. */
    Label of(int tid, ByteBuffer data, int at) {
        Label comm = Chunks.label(data, at, Abi.COMM_SIZE);
        Label whole = comm.bytes().length == Abi.COMM_SIZE - 1 ? byThread.get(tid) : null;
        return whole != null && whole.text().startsWith(comm.text()) ? whole : comm;
    }
}
