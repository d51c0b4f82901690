package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The rules by which the kernel side walks stacks, as {@code struct lessons} lays them out. Any thread may stop it while
 * one teaches.
 */
public final class UnwindRuleCache {
    static final long NONE = 0;
    static final long LAST = Abi.LESSON_LAST;

    private static final int MOST_WORDS = 255;

    private @Nullable ByteBuffer table;
    private int evictions;

    /** A {@code struct lesson}; {@link #NONE} if the numbers do not fit. */
    static long of(boolean fromFramePointer, long frame, long savedBp) {
        if (frame <= 0 || frame > Integer.MAX_VALUE || savedBp < 0 || savedBp > MOST_WORDS) {
            return NONE;
        }
        return (fromFramePointer ? Abi.LESSON_FROM_BP : Abi.LESSON_FROM_SP)
                | savedBp << (Abi.Lesson.SAVED_BP * Byte.SIZE)
                | frame << (Abi.Lesson.FRAME * Byte.SIZE);
    }

    /** As the kernel side's. */
    static long mix(long value) {
        long product = value * 0x9e3779b97f4a7c15L;
        return product ^ product >>> Integer.SIZE;
    }

    public synchronized void writeTo(ByteBuffer mapped) {
        table = mapped;
    }

    /** Before the table is unmapped. */
    public synchronized void stop() {
        table = null;
    }

    synchronized void teach(long salt, long address, boolean afterCall, long rule) {
        if (table == null || rule == NONE) {
            return;
        }
        long key = (afterCall ? address : ~address) ^ salt;
        int bucket = ((int) (key ^ key >>> Abi.LESSON_SPREAD) & (Abi.LESSON_BUCKETS - 1)) * Abi.Lessons.BYTES;
        int chosen = -1;
        for (int at = bucket; at < bucket + Abi.LESSON_WAYS * Long.BYTES && chosen < 0; at += Long.BYTES) {
            long present = table.getLong(at + Abi.Lessons.RULES);
            if (present == NONE || (table.getLong(at + Abi.Lessons.CHECKS) ^ mix(present)) == key) {
                if (present == rule) {
                    return;
                }
                chosen = at;
            }
        }
        if (chosen < 0) {
            chosen = bucket + ((int) mix(++evictions) & (Abi.LESSON_WAYS - 1)) * Long.BYTES;
        }
        table.putLong(chosen + Abi.Lessons.RULES, rule);
        table.putLong(chosen + Abi.Lessons.CHECKS, key ^ mix(rule));
        VarHandle.releaseFence();
    }
}
