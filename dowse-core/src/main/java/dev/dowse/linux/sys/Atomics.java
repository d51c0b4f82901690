package dev.dowse.linux.sys;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Atomic changes to aligned 64-bit words of memory that something else writes at the same time. */
public final class Atomics {
    private static final VarHandle WORDS = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());

    private Atomics() {}

    public static void add(ByteBuffer memory, int at, long amount) {
        long _ = (long) WORDS.getAndAdd(memory, at, amount);
    }

    /** Gives a word, and leaves zero. */
    public static long take(ByteBuffer memory, int at) {
        return memory.getLong(at) == 0 ? 0 : (long) WORDS.getAndSet(memory, at, 0L);
    }

    /** Leaves zero if the word is as expected, and says whether it was. */
    public static boolean clearIf(ByteBuffer memory, int at, long expected) {
        return (boolean) WORDS.compareAndSet(memory, at, expected, 0L);
    }
}
