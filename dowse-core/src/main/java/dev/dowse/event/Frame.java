package dev.dowse.event;

import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * One function in a stack.
 *
 * @param address in the process: where the thread is, or where a call will return to; 0 in a {@linkplain #runtime
 *     runtime}'s frame
 * @param function empty unless a symbol or the debug information covers the address
 * @param object the file's path, {@code [vdso]}, {@code [jit]}, {@code [kernel]}, or a runtime's name in brackets; empty
 *     if it is not known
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
    private static final Map<String, String> RUNTIMES =
            Map.of("[java]", "java", "[python]", "python", "[node]", "node");

    /** Stands for frames that are missing from the middle of a stack. Its function is {@code <gap: REASON>}. */
    public static Frame gap(String reason) {
        return named("<gap: " + reason + ">");
    }

    /** The frame that has this {@link #runtimeWork}. */
    public static Frame ofRuntimeWork(String work) {
        return named("[" + work + "]");
    }

    private static Frame named(String name) {
        return new Frame(0, Optional.of(name), Optional.empty(), 0, 0, Optional.empty(), OptionalInt.empty(), false);
    }

    /** {@code java}, {@code python} or {@code node} for a function that such a runtime runs; empty for native code. */
    public Optional<String> runtime() {
        return object.map(RUNTIMES::get);
    }

    /**
     * What a runtime was doing for the next frame, if this one stands for its hidden frames: {@code monitor}, {@code GIL}
     * or {@code GC}, for example. The frame's function is that word in brackets.
     */
    public Optional<String> runtimeWork() {
        return function.filter(name -> object.isEmpty() && name.startsWith("[") && name.endsWith("]"))
                .map(name -> name.substring(1, name.length() - 1));
    }

    /** Where the function is, in short: its runtime, or the last part of its object's path. */
    public Optional<String> module() {
        return runtime().or(() -> object.map(path -> path.substring(path.lastIndexOf('/') + 1)));
    }

    /** The last part of the source file's path, with the line if that is known, as in {@code ae.c:428}. */
    public Optional<String> source() {
        String ending = line.isPresent() ? ":" + line.getAsInt() : "";
        return file.map(path -> path.substring(path.lastIndexOf('/') + 1) + ending);
    }

    /** The frame's function, or else {@code object+0xoffset}. */
    public String label() {
        return function.orElseGet(() -> module().map(name -> name + "+").orElse("") + "0x" + Long.toHexString(offset));
    }

    /**
     * This frame without its address, so that it equals the same line in any process; without a line, any frame of its
     * function.
     */
    public Frame generalised() {
        return new Frame(0, function, object, functionOffset, functionOffset, file, line, inlined);
    }
}
