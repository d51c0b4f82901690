package dev.dowse.stage.leaks;

import dev.dowse.event.Stack;

/**
 * A mapping or a descriptor that a syscall has given.
 *
 * @param time when that syscall ended
 * @param name what a descriptor refers to; empty if that is not known
 * @param losses how many losses there had been by then
 */
record Held(Stack stack, long time, long bytes, String name, int losses) {
    Held withBytes(long size) {
        return new Held(stack, time, size, name, losses);
    }

    Held named(String other) {
        return new Held(stack, time, bytes, other, losses);
    }

    /**
     * Whether a call that began at some time can have given this back. A call is seen as it ends, by when another thread
     * may have been given the same number or address.
     */
    boolean predates(long start) {
        return time <= start;
    }
}
