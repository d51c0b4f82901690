package dev.dowse.stack;

import dev.dowse.event.Stack;

/**
 * A whole stack that followed from its first two registers and its return addresses alone. A copy that has the same
 * has that stack, and need not be unwound.
 */
final class Shortcut {
    private final long ip;
    private final long sp;
    private final int probe;

    /** Each return address's place, then its value. */
    private final long[] words;

    final Stack stack;

    Shortcut(StackCopy copy, long[] words, Stack stack) {
        this.ip = copy.instructionPointer();
        this.sp = copy.stackPointer();
        this.probe = copy.probe();
        this.words = words;
        this.stack = stack;
    }

    static long keyOf(StackCopy copy) {
        return copy.instructionPointer() * 31 + copy.stackPointer();
    }

    boolean matches(StackCopy copy) {
        boolean same = ip == copy.instructionPointer() && sp == copy.stackPointer() && probe == copy.probe();
        for (int i = 0; i < words.length && same; i += 2) {
            int at = copy.positionOf(words[i]);
            same = at >= 0 && copy.wordAt(at) == words[i + 1];
        }
        return same;
    }
}
