package dev.dowse.decode.runtime;

import java.util.OptionalInt;

/** Reads who holds a runtime's locks, from a process that goes on running. */
public interface RuntimeLocks {
    /**
     * The thread that holds what another waits for; empty if that is not known. Both ids are those of the process's own
     * pid namespace. It throws {@link TargetMemory.Unreadable} if it cannot read the process.
     *
     * @param address that of the wait
     */
    OptionalInt ownerOf(int waiter, long address);
}
