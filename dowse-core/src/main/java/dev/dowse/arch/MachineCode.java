package dev.dowse.arch;

import dev.dowse.language.expr.Term;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;

/** What the instructions of one file do. Addresses are the file's own. It belongs to the thread that made it. */
public interface MachineCode {
    /** The function that holds an address, as far as it can be reached from there. */
    FunctionBody body(long start);

    /** Whether decoding from {@code start}, where an instruction is known to begin, arrives exactly at an address. */
    boolean startsInstruction(long start, long address);

    boolean isTestOrCall(long address);

    /** The direct calls and long jumps to a function, from other functions or itself. */
    List<Long> callsOf(long function);

    /** Whether two instructions do the same, though perhaps to other registers. */
    boolean areAlike(long first, long second);

    /** The breakpoint for an address; empty if the kernel cannot probe the instruction there. */
    Optional<Placement> placeExactly(long address);

    /**
     * The breakpoint at an address, or else soon after it; empty if the kernel can probe none of those instructions.
     */
    Optional<Placement> placeNear(long address);

    /** Whether the kernel has to single-step the instruction, at several times the cost of emulating it. */
    boolean isStepped(long address);

    /**
     * A Go function first checks that its stack has room, and if not starts again once it has been moved. This is the
     * instruction after the check, which each call reaches once.
     */
    long afterGoStackCheck(long entry);

    /**
     * A cheaper place for the breakpoint of a function's entry, if there is one. Pass it to
     * {@link #withoutSideEntrances}.
     */
    Optional<Shortcut> shortcutFrom(long entry);

    /** The given shortcuts that no other code jumps into. */
    List<Shortcut> withoutSideEntrances(Collection<Shortcut> shortcuts);

    Exits exitsOf(long entry);

    /** The returns that a call of a function can reach without coming through the entry of another. */
    Set<Long> returnsAvoiding(long entry, long avoided);

    /**
     * A condition to evaluate at a jump: whether a direct jump is taken, or whether an indirect one leaves its
     * function.
     */
    Term jumpCondition(long address);

    /** Whether a function runs no code but its own, and uses its return address only to return. */
    boolean isLeaf(long entry);

    /** Whether a function, or one that it jumps to, may look at its return address or let others find it. */
    boolean exposesReturnAddress(long entry);

    /** Whether a function, or one that it jumps to, links its frame into the chain of frame pointers. */
    boolean keepsFramePointer(long entry);

    /** Whether any code in the file may take a thread to another stack, as that of coroutines does. */
    boolean switchesStacks();

    /** Whether any code in the file may follow the chain of frame pointers to its callers' return addresses. */
    boolean walksFramePointers();

    /** The functions among which the resolver of an indirect function (IFUNC) chooses. */
    Set<Long> choicesOf(long resolver);

    /** Follows a function's instructions up to {@code end}, or to its first jump. */
    Prologue prologue(long entry, long end);

    /** What a function's declaration says of its result. */
    enum ResultUse {
        NONE,
        ALWAYS,
        /** The compiler has seen all of the function's calls, so it keeps the result only if one uses it. */
        IF_USED
    }

    /**
     * A compiler that sees all calls of a function may drop a result that none of them uses. This looks for a sign that
     * it has not: a value that is only there to be returned, or a caller that takes one.
     *
     * @param reloadsFromFrame whether a load from the stack can be such a value, as it is in unoptimised code
     * @param results tells how the function around an address uses its result
     */
    boolean keepsResult(long function, int register, boolean reloadsFromFrame, LongFunction<ResultUse> results);

    /**
     * Whether a function reads, or takes the address of, any of these bytes. They count from the stack pointer on
     * entry.
     */
    boolean usesStack(long function, long from, long size);

    /** Whether the unwind table says that the function has put something of its own on the stack by this address. */
    boolean hasFrameAt(long address);

    /** For a function that sets its frame pointer once: whether it has by this address, and has not yet restored it. */
    boolean hasFramePointerAt(long address);

    /** A rule for code that has no unwind table, from its instructions; empty if no return can be reached. */
    Optional<FrameRule> inferFrameRule(long address);

    /** Whether the bytes before an address can be a call. */
    boolean followsCall(long address);

    /** Whether the code that calls sigreturn starts at an address. */
    boolean startsSignalReturn(long address);

    /** Whether the code that calls sigreturn ends just before an address. */
    boolean followsSignalReturn(long address);
}
