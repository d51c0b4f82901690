package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The rules by which the BPF programs walk stacks, as {@code struct unwind_bucket} lays them out. Any thread may stop it while
 * another puts rules.
 */
public final class UnwindRuleCache {
    static final long NONE = 0;
    static final long LAST = Abi.UNWIND_LAST;

    private static final int MOST_WORDS = 255;

    private @Nullable ByteBuffer table;
    private int evictions;

    /** A {@code struct unwind_rule}; {@link #NONE} if the numbers do not fit. */
    static long of(boolean fromFramePointer, long frame, long savedBp) {
        if (frame <= 0 || frame > Integer.MAX_VALUE || savedBp < 0 || savedBp > MOST_WORDS) {
            return NONE;
        }
        return (fromFramePointer ? Abi.UNWIND_FROM_BP : Abi.UNWIND_FROM_SP)
                | savedBp << (Abi.UnwindRule.SAVED_BP * Byte.SIZE)
                | frame << (Abi.UnwindRule.FRAME * Byte.SIZE);
    }

    /** Must equal mix() in state.h, given the xor of its two arguments, since both sides hash the same keys. */
    static long mix(long value) {
        long product = value * 0x9e3779b97f4a7c15L;
        return product ^ product >>> Integer.SIZE;
    }

    public synchronized void writeTo(ByteBuffer mapped) {
        table = mapped;
    }

    /** Stops all writes to the table. Call it before the table is unmapped. */
    public synchronized void stop() {
        table = null;
    }

    synchronized void put(long salt, long address, boolean afterCall, long rule) {
        if (table == null || rule == NONE) {
            return;
        }
        long key = (afterCall ? address : ~address) ^ salt;
        int bucket = ((int) (key ^ key >>> Abi.UNWIND_SPREAD) & (Abi.UNWIND_BUCKETS - 1)) * Abi.UnwindBucket.BYTES;
        int chosen = -1;
        for (int at = bucket; at < bucket + Abi.UNWIND_WAYS * Long.BYTES && chosen < 0; at += Long.BYTES) {
            long present = table.getLong(at + Abi.UnwindBucket.RULES);
            if (present == NONE || (table.getLong(at + Abi.UnwindBucket.CHECKS) ^ mix(present)) == key) {
                if (present == rule) {
                    return;
                }
                chosen = at;
            }
        }
        if (chosen < 0) {
            chosen = bucket + ((int) mix(++evictions) & (Abi.UNWIND_WAYS - 1)) * Long.BYTES;
        }
        table.putLong(chosen + Abi.UnwindBucket.RULES, rule);
        table.putLong(chosen + Abi.UnwindBucket.CHECKS, key ^ mix(rule));
        VarHandle.releaseFence();
    }
}
