package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.Atomics;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** {@code struct shared}, or other state that the programs read and write at the same time. Any thread may use it. */
public final class Shared {
    private final ByteBuffer memory;

    public Shared(ByteBuffer memory) {
        this.memory = memory;
    }

    /** Sets a field of 32 bits, by its offset. */
    public void set(int field, int value) {
        memory.putInt(field, value);
        VarHandle.fullFence();
    }

    public void setLong(int field, long value) {
        memory.putLong(field, value);
        VarHandle.fullFence();
    }

    public int getInt(int field) {
        VarHandle.fullFence();
        return memory.getInt(field);
    }

    public long getLong(int field) {
        VarHandle.fullFence();
        return memory.getLong(field);
    }

    /** Adds to a field of 64 bits, atomically. */
    public void add(int field, long amount) {
        Atomics.add(memory, field, amount);
    }

    /** Counts lost events as the BPF programs do. */
    public void countLosses(int reason, long count) {
        add(Abi.Shared.LOST + reason * Long.BYTES, count);
        add(Abi.Shared.LOST_TOTAL, count);
    }

    /** The counts of lost events, indexed by reason. */
    long[] losses() {
        long[] counts = new long[Abi.LOSS_REASONS];
        for (int reason = 0; reason < counts.length; reason++) {
            counts[reason] = getLong(Abi.Shared.LOST + reason * Long.BYTES);
        }
        return counts;
    }

    /** Waits for the probes' programs that began in an epoch. A program that sleeps on a page fault is given up on. */
    public void awaitProbes(int epoch) {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(1);
        for (int lane = 0; lane < Abi.LANES; lane++) {
            int at = Abi.Shared.RUNNING + (lane * Abi.LANE_WORDS + epoch) * Long.BYTES;
            while (getLong(at) != 0 && System.nanoTime() - deadline < 0) {
                LockSupport.parkNanos(TimeUnit.MICROSECONDS.toNanos(100));
            }
        }
    }
}
