package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.Libc;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * One BPF ring buffer, read in place by one thread.
 *
 * <pre>
 * page 0    the reader's position
 * page 1    the writers' position
 * then      the data, and then its start again, so that no batch of records wraps
 * a record  4 bytes of length and flags, 4 unused, the payload, padding to 8
 * </pre>
 */
public final class Ring extends RecordRing {
    private static final int BUSY = 1 << 31;
    private static final int CACHE_LINE = 64;

    private final int descriptor;
    private final ByteBuffer reader;
    private final ByteBuffer writers;
    private final int mask;
    private long position;

    /** This keeps the compiler from dropping the loads. */
    @SuppressWarnings("UnusedVariable")
    private int fetched;

    public Ring(BpfMap map, int size, Libc.Mappings mappings) {
        this.descriptor = map.descriptor();
        this.reader = mappings.map(descriptor, 0, Libc.PAGE_SIZE, true);
        this.writers = mappings.map(
                descriptor, Libc.PAGE_SIZE, (long) Libc.PAGE_SIZE + size + Math.min(size, Batch.CAPACITY), false);
        this.mask = size - 1;
    }

    public int descriptor() {
        return descriptor;
    }

    @Override
    long position() {
        return position;
    }

    @Override
    long end() {
        long end = writers.getLong(0);
        VarHandle.acquireFence();
        return end;
    }

    @Override
    boolean isBusy(long at) {
        int header = writers.getInt(offset(at));
        VarHandle.acquireFence();
        return (header & BUSY) != 0;
    }

    /**
     * Loads each cache line of a stretch. Another CPU has written them, and a walk from record to record would wait for
     * each in turn, while these loads all wait at once.
     */
    @Override
    void fetch(long from, long until) {
        int sum = 0;
        for (int at = offset(from), end = at + (int) (until - from); at < end; at += CACHE_LINE) {
            sum += writers.get(at);
        }
        fetched = sum;
    }

    @Override
    long timeAt(long at) {
        return writers.getLong(offset(at) + Batch.FRAME + Abi.Header.TIME);
    }

    @Override
    int sizeAt(long at) {
        return Batch.framedSize(writers.getInt(offset(at)));
    }

    @Override
    void moveTo(Batch batch, long until) {
        batch.append(writers, offset(position), (int) (until - position));
        freeUpTo(until);
    }

    private void freeUpTo(long until) {
        position = until;
        VarHandle.releaseFence();
        reader.putLong(0, until);
    }

    int typeAt(long at) {
        return writers.get(offset(at) + Batch.FRAME + Abi.Header.TYPE) & ~Abi.WITH_CONTEXT;
    }

    int pidAt(long at) {
        return writers.getInt(offset(at) + Batch.FRAME + Abi.Header.PID);
    }

    /** Takes the next record out of a ring whose records are few; empty if none is complete. */
    public Optional<ByteBuffer> next() {
        if (position == end() || isBusy(position)) {
            return Optional.empty();
        }
        byte[] record = new byte[writers.getInt(offset(position))];
        writers.get(offset(position) + Batch.FRAME, record);
        freeUpTo(position + sizeAt(position));
        return Optional.of(ByteBuffer.wrap(record).order(writers.order()));
    }

    private int offset(long at) {
        return Libc.PAGE_SIZE + (int) (at & mask);
    }
}
