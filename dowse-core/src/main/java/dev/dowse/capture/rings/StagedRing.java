package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Records that the pump makes itself, from something other than a BPF ring, and merges with the rest. */
public final class StagedRing extends RecordRing {
    /** What the records are made from. Only the pump calls it. It has to bound {@link #count}. */
    public interface Supply {
        /** Adds the records of all that has happened so far. */
        void refill();

        /** Adds whatever has to come before a record of a process's exec or exit. */
        void beforeEnd(int type, int pid, long time);
    }

    private final Supply supply;
    private ByteBuffer data = ByteBuffer.allocate(Batch.CAPACITY).order(ByteOrder.LITTLE_ENDIAN);

    /** The position of the buffer's first byte. */
    private long base;

    private long position;
    private long end;
    private int count;

    public StagedRing(Supply supply) {
        this.supply = supply;
    }

    /** How many records wait here. */
    public int count() {
        return count;
    }

    /** Adds a record of zeros, and gives the buffer with its position at that record, to be filled in at once. */
    public ByteBuffer add(int length) {
        int size = Batch.framedSize(length);
        if (offset(end) + size > data.capacity()) {
            int used = (int) (end - position);
            ByteBuffer next = used + size > data.capacity() / 2
                    ? ByteBuffer.allocate(2 * data.capacity()).order(data.order())
                    : data;
            System.arraycopy(data.array(), offset(position), next.array(), 0, used);
            data = next;
            base = position;
        }
        int at = offset(end);
        Arrays.fill(data.array(), at, at + size, (byte) 0);
        end += size;
        count++;
        return data.putInt(at, length).position(at + Batch.FRAME);
    }

    /** Whether records were added that have to come before this one of a process's end. */
    boolean precedes(int type, int pid, long time) {
        long before = end;
        supply.beforeEnd(type, pid, time);
        return end != before;
    }

    @Override
    long position() {
        return position;
    }

    @Override
    long end() {
        supply.refill();
        return end;
    }

    @Override
    boolean isBusy(long at) {
        return false;
    }

    @Override
    long timeAt(long at) {
        return data.getLong(offset(at) + Batch.FRAME + Abi.Header.TIME);
    }

    @Override
    int sizeAt(long at) {
        return Batch.framedSize(data.getInt(offset(at)));
    }

    @Override
    void moveTo(Batch batch, long until) {
        batch.append(data, offset(position), (int) (until - position));
        for (; position < until; count--) {
            position += sizeAt(position);
        }
    }

    private int offset(long at) {
        return (int) (at - base);
    }
}
