package dev.dowse.arch;

import java.util.List;
import java.util.Set;

/** The instructions of one function, by their addresses. */
public interface FunctionBody {
    long start();

    /** Whether one of its instructions starts at an address. */
    boolean has(long address);

    /** The instructions of this function that can run directly after one. */
    List<Long> successorsOf(long address);

    /** Where the code starts that no direct jump leads to: the cases of a switch, and the handlers of exceptions. */
    List<Long> orphans();

    /** Its jumps to the addresses from {@code first} to {@code last}. */
    List<Long> jumpsInto(long first, long last);

    /** What it calls or jumps to directly, outside itself. */
    Set<Long> callees();

    Flow flow();
}
