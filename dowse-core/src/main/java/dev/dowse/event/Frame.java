package dev.dowse.event;

import java.util.Optional;
import java.util.OptionalInt;

/**
 * One function in a stack.
 *
 * @param address in the process: where the thread is, or where a call will return to
 * @param function empty unless a symbol or the debug information covers the address
 * @param object the file's path, or {@code [vdso]}, {@code [jit]} or {@code [kernel]}; empty if it is not known
 * @param offset the address as the object's own tables have it
 * @param functionOffset where the function starts, by the unwind table if it has no name; otherwise {@code offset}
 * @param inlined whether it was inlined into the next frame, whose address it shares
 */
public record Frame(
        long address,
        Optional<String> function,
        Optional<String> object,
        long offset,
        long functionOffset,
        Optional<String> file,
        OptionalInt line,
        boolean inlined) {
    /** The frame's function, or else {@code object+0xoffset}. */
    public String label() {
        return function.orElseGet(() -> object.map(path -> path.substring(path.lastIndexOf('/') + 1) + "+")
                        .orElse("") + "0x" + Long.toHexString(offset));
    }

    /**
     * This frame without its address, so that it equals the same line in any process; without a line, any frame of its
     * function.
     */
    public Frame generalised() {
        return new Frame(0, function, object, functionOffset, functionOffset, file, line, inlined);
    }
}
