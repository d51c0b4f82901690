package dev.dowse.stage.locks;

import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.AwaitedLock;
import java.util.Optional;

/**
 * One wait for a lock.
 *
 * @param nanos how long it took: from its start to its end, less any moments between timed waits
 * @param release that which ended it
 */
record Blocked(
        AwaitedLock lock,
        Actor waiter,
        Stack stack,
        long start,
        long end,
        long nanos,
        boolean mayBeForReaders,
        Optional<Wake> release) {

    /** A thread, or a goroutine whatever its thread. */
    record Actor(int id, long goroutine) {
        static Actor of(int pid, int tid, long goroutine) {
            return new Actor(goroutine == 0 ? tid : pid, goroutine);
        }

        static Actor of(Origin origin) {
            return of(origin.pid(), origin.tid(), origin.goroutine().orElse(0));
        }
    }

    /** A holder's release of the lock, which woke a waiter. {@code name} is as {@code comm/tid}. */
    record Wake(long time, Actor holder, String name, Optional<Stack> stack) {}

    /** This wait, as the continuation of one that had only timed out. */
    Blocked after(Blocked earlier) {
        return new Blocked(lock, waiter, stack, earlier.start, end, earlier.nanos + nanos, mayBeForReaders, release);
    }
}
