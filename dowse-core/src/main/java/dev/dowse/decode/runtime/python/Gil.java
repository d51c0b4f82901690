package dev.dowse.decode.runtime.python;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.RuntimeLocks;
import dev.dowse.decode.runtime.TargetMemory;
import java.util.OptionalInt;

/**
 * Reads who holds the GIL. Where that is depends on the version and the interpreter, but a waiter's futex is inside it,
 * so it is found by its shape.
 */
record Gil(PythonLayout layout, TargetMemory process) implements RuntimeLocks {
    private static final int LAST_HOLDER = 8;
    private static final int LOCKED = 16;

    /** The condition variable comes after the count of switches. */
    private static final int CONDITION = 32;

    private static final int CONDITION_SIZE = 48;

    /** Where glibc keeps a thread's id in its own block, which starts with its address. */
    private static final int GLIBC_TID = 0x2d0;

    @Override
    public OptionalInt ownerOf(int waiter, long address) {
        for (long gil = (address & -Long.BYTES) - CONDITION;
                gil > address - CONDITION - CONDITION_SIZE;
                gil -= Long.BYTES) {
            try {
                long thread = process.word(process.word(gil + LAST_HOLDER) + layout.get(Abi.PythonLayout.THREAD_ID));
                if (process.int32(gil + LOCKED) == 1 && process.word(thread) == thread) {
                    return OptionalInt.of(process.int32(thread + GLIBC_TID));
                }
            } catch (TargetMemory.Unreadable e) {
                // What was taken for a pointer is some other field.
            }
        }
        return OptionalInt.empty();
    }
}
