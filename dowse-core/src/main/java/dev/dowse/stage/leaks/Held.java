package dev.dowse.stage.leaks;

import dev.dowse.event.Stack;

/**
 * A block, a mapping or a descriptor that has not been given back.
 *
 * @param time when it was taken
 * @param name what a descriptor refers to; empty if that is not known
 * @param isDoubted whether a loss since then may have hidden its release
 */
public record Held(Stack stack, long time, long bytes, String name, boolean isDoubted) {
    public Held named(String other) {
        return new Held(stack, time, bytes, other, isDoubted);
    }
}
