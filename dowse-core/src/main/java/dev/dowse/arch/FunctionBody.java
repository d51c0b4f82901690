package dev.dowse.arch;

import java.util.List;
import java.util.Set;

/** The instructions of one function, by their addresses. */
public interface FunctionBody {
    long start();

    /** Whether one of its instructions starts at an address. */
    boolean has(long address);

    /** The instructions of this function that can run directly after the one at an address. */
    List<Long> successorsOf(long address);

    /** Where the code starts that no direct jump leads to: the cases of a switch, and the handlers of exceptions. */
    List<Long> orphans();

    /** The function's jumps to the addresses from {@code first} to {@code last}. */
    List<Long> jumpsInto(long first, long last);

    /** The addresses outside the function that it calls or jumps to directly. */
    Set<Long> callees();

    Flow flow();
}
