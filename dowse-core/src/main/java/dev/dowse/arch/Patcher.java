package dev.dowse.arch;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** All that patching a process needs to know of the processor. */
public interface Patcher {
    /** Finds detours in one file. It belongs to the thread that made it. */
    interface Search {
        /** Gives detours for as many of the sites as can have one. No detour holds one of the {@code breakpoints}. */
        Cover cover(Collection<Long> sites, Set<Long> breakpoints);
    }

    record Cover(List<Detour> detours, Set<Long> uncovered) {}

    /** Bytes to write over a process's code. They lie in one page, so a write of them is never cut short. */
    record Write(long address, ByteString original, ByteString patched, boolean isIsland) {}

    /**
     * The code that a file's detours lead to.
     *
     * @param writes in an order in which each leaves valid code, as does undoing them from the last to the first
     * @param resumptions where a thread has to go on that is in the middle of a detour. Even an instruction that is still
     *     whole can jump to one that is not.
     */
    record Stubs(ByteString code, List<Write> writes, Map<Long, Long> resumptions) {}

    /** Where a thread is, or was when a signal interrupted it. */
    record Position(long instruction, long stack) {}

    /** Prepares a search, for which no site but these will be asked. */
    Search search(MachineCode code, Collection<Long> sites);

    /**
     * Assembles stubs. Their size does not depend on {@code start} or {@code agent}.
     *
     * @param sites the number that the agent is given at each address of the file
     * @param bias what the process adds to the file's addresses
     * @throws ArithmeticException if {@code start} is too far from the file
     */
    Stubs assemble(List<Detour> detours, Map<Long, Integer> sites, long bias, long start, long agent);

    /** How far a jump can be trusted to reach, in bytes. */
    long reach();

    /** A thread's registers, from the bytes that ptrace gives. */
    ThreadRegisters registers(ByteBuffer set);

    /** The code that {@link ThreadRegisters#borrow} runs. */
    ByteString syscallStub();

    /** The positions in whatever looks like a signal's frame, on a piece of a stack. */
    List<Position> interruptedIn(ByteBuffer stack);

    /** Where the C libraries keep a thread's id, counted from its thread pointer. */
    List<Integer> threadIdOffsets();
}
