package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Extent;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.event.Activity;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.WaitKind;
import dev.dowse.event.profile.WaitKinds;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Reads the goroutines that are on no thread, from a process that goes on running. Go's list of them is found by its
 * shape, so a stripped program has them too. The fields of a g are as goroutine_ids.h has them.
 */
public final class Goroutines {
    private static final int MOST = 1 << 20;

    private static final int STACK_TOP = 8;
    private static final int SAVED_SP = 56;
    private static final int SAVED_PC = 64;
    private static final int SAVED_SELF = 72;

    /** The saved frame pointer is here, and from Go 1.25 on in the word before. */
    private static final int SAVED_FP = 104;

    private static final int FIRST_POINTER = 128;
    private static final int FIRST_FRAME = 32;
    private static final int STATUS_AFTER = 16;
    private static final int ID_AFTER = 24;
    private static final int SIZE = FIRST_POINTER + Long.BYTES + ID_AFTER + Long.BYTES;

    private static final int BEING_SCANNED = 0x1000;
    private static final int RUNNABLE = 1;
    private static final int WAITING = 4;
    private static final int PREEMPTED = 9;

    private static final Stack MOVED = new Stack(List.of(), Optional.of("it ran while it was being read"), List.of());

    /** The start of a runtime.g. */
    private record G(long address, ByteBuffer fields) {
        long top() {
            return fields.getLong(STACK_TOP);
        }

        private int firstPointer() {
            return fields.getLong(FIRST_POINTER) == top() - FIRST_FRAME ? FIRST_POINTER : FIRST_POINTER + Long.BYTES;
        }

        boolean isGoroutine() {
            return fields.getLong(SAVED_SELF) == address && fields.getLong(firstPointer()) == top() - FIRST_FRAME;
        }

        int status() {
            return fields.getInt(firstPointer() + STATUS_AFTER) & ~BEING_SCANNED;
        }

        long id() {
            return fields.getLong(firstPointer() + ID_AFTER);
        }
    }

    private final int pid;
    private final TargetMemory memory;
    private final Stacks stacks;
    private final WaitKinds kinds = new WaitKinds();

    private Goroutines(int pid, TargetMemory memory, Stacks stacks) {
        this.pid = pid;
        this.memory = memory;
        this.stacks = stacks;
    }

    /** {@code variables} is where the process has those of Go's that start as zero and hold pointers. */
    public static List<ThreadDump.Goroutine> of(int pid, Extent variables, Stacks stacks) {
        try (ProcessMemory memory = new ProcessMemory(new Task(pid))) {
            Goroutines reader = new Goroutines(pid, memory::read, stacks);
            return reader.listIn(variables)
                    .mapToObj(reader::describe)
                    .flatMap(Optional::stream)
                    .toList();
        }
    }

    /** The list is the slice that starts with goroutine 1. */
    private LongStream listIn(Extent variables) {
        LongBuffer words = words(variables.start(), Math.min((variables.end() - variables.start()) / Long.BYTES, MOST));
        for (int i = 0; i + 2 < words.limit(); i++) {
            long length = words.get(i + 1);
            boolean isSlice =
                    words.get(i) > MOST && length > 1 && length <= words.get(i + 2) && words.get(i + 2) < 1L << 31;
            LongBuffer first = words(words.get(i), isSlice ? 1 : 0);
            if (first.hasRemaining()
                    && read(first.get()).filter(g -> g.id() == 1).isPresent()) {
                LongBuffer all = words(words.get(i), Math.min(length, MOST));
                return IntStream.range(0, all.limit()).mapToLong(all::get);
            }
        }
        return LongStream.empty();
    }

    private LongBuffer words(long address, long count) {
        return bytes(address, count * Long.BYTES).asLongBuffer();
    }

    /** Empty if the memory cannot be read. */
    private ByteBuffer bytes(long address, long size) {
        byte[] bytes =
                size <= 0 ? new byte[0] : memory.tryToRead(address, (int) size).orElse(new byte[0]);
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private Optional<G> read(long address) {
        return Optional.of(new G(address, bytes(address, SIZE)))
                .filter(g -> g.fields().hasRemaining() && g.isGoroutine());
    }

    private Optional<ThreadDump.Goroutine> describe(long address) {
        return read(address)
                .filter(g -> g.status() == WAITING || g.status() == RUNNABLE || g.status() == PREEMPTED)
                .map(g -> {
                    Activity state = g.status() == WAITING ? Activity.SLEEPING : Activity.RUNNABLE;
                    Stack stack = stackOf(g);
                    Wait cause = new Wait(state, Optional.empty(), Optional.empty(), Optional.empty());
                    return new ThreadDump.Goroutine(
                            pid, g.id(), state, kinds.of(cause, stack).kind().map(WaitKind::label), stack);
                });
    }

    /** Unwinds a copy of the stack, as if the BPF programs had sent it. */
    private Stack stackOf(G g) {
        long pointer = g.fields().getLong(SAVED_SP);
        ByteBuffer copy = bytes(pointer, Math.min(g.top() - pointer, Abi.STACK_DATA));
        if (!copy.hasRemaining() || !read(g.address()).equals(Optional.of(g))) {
            return MOVED;
        }
        long frame = g.fields().getLong(SAVED_FP);
        ByteBuffer record = ByteBuffer.allocate(Abi.Stack.BYTES + copy.limit())
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Abi.Header.PID, pid)
                .putChar(Abi.Stack.FLAGS, (char) (g.top() - pointer > Abi.STACK_DATA ? Abi.STACK_CUT : 0))
                .putLong(
                        Abi.Stack.REGISTERS + Unwinder.IP * Long.BYTES,
                        g.fields().getLong(SAVED_PC))
                .putLong(Abi.Stack.REGISTERS + Unwinder.SP * Long.BYTES, pointer)
                .putLong(
                        Abi.Stack.REGISTERS + Unwinder.FP * Long.BYTES,
                        frame >= pointer && frame < g.top() ? frame : g.fields().getLong(SAVED_FP - Long.BYTES))
                .putLong(Abi.Stack.START, pointer)
                .putInt(Abi.Stack.SIZE, copy.limit())
                .put(Abi.Stack.BYTES, copy.array());
        return stacks.read(record, 0);
    }
}
