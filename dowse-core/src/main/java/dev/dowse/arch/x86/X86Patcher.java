package dev.dowse.arch.x86;

import com.google.protobuf.ByteString;
import dev.dowse.arch.Detour;
import dev.dowse.arch.MachineCode;
import dev.dowse.arch.Patcher;
import dev.dowse.arch.ThreadRegisters;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/** Patches with jumps of five bytes, which reach 2 GB. */
final class X86Patcher implements Patcher {
    /** A signal's frame has the stack pointer, the instruction pointer, the flags, and then these selectors. */
    private static final long USER_SELECTORS = 0x2b_0000_0000_0033L;

    @Override
    public Search search(MachineCode code, Collection<Long> sites) {
        Entrances entrances = new Entrances((Disassembly) code, sites);
        return (wanted, breakpoints) -> new DetourSearch((Disassembly) code, entrances, breakpoints).cover(wanted);
    }

    @Override
    public Stubs assemble(List<Detour> detours, Map<Long, Integer> sites, long bias, long start, long agent) {
        return new StubAssembler(sites, bias, start, agent).assemble(detours);
    }

    @Override
    public long reach() {
        return 3L << 29;
    }

    @Override
    public ThreadRegisters registers(ByteBuffer set) {
        return new UserRegisters(set);
    }

    @Override
    public ByteString syscallStub() {
        return UserRegisters.STUB;
    }

    @Override
    public List<Position> interruptedIn(ByteBuffer stack) {
        List<Position> found = new ArrayList<>();
        for (int at = 3 * Long.BYTES; at + Long.BYTES <= stack.limit(); at += Long.BYTES) {
            if (stack.getLong(at) == USER_SELECTORS) {
                found.add(new Position(stack.getLong(at - 2 * Long.BYTES), stack.getLong(at - 3 * Long.BYTES)));
            }
        }
        return found;
    }

    /** Those of glibc and of musl. */
    @Override
    public List<Integer> threadIdOffsets() {
        return List.of(0x2d0, 0x30);
    }
}
