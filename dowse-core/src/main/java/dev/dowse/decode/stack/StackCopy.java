package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.linux.sys.Libc;
import java.nio.ByteBuffer;

/** A {@code struct stack} and what follows it, read in place. */
final class StackCopy {
    private ByteBuffer data = Chunks.NO_DATA;
    private int at;
    private int walkedAt;
    private int pendingAt;
    private long probePage;
    private final long[] starts = new long[2];
    private final int[] positions = new int[2];

    /** How many words start in each piece. */
    private final long[] limits = new long[2];

    void point(ByteBuffer buffer, int record) {
        data = buffer;
        at = record;
        probePage = field(Abi.Stack.TRAMPOLINE);
        walkedAt = at + Abi.Stack.BYTES + kernelDepth() * Long.BYTES;
        pendingAt = walkedAt + walkedFrames() * Abi.WalkedFrame.BYTES;
        int position = pendingAt + data.get(at + Abi.Stack.PENDING_RETURNS) * Abi.PendingReturn.BYTES;
        for (int piece = 0; piece < starts.length; piece++) {
            int size = data.getInt(at + Abi.Stack.SIZE + piece * Integer.BYTES);
            starts[piece] = data.getLong(at + Abi.Stack.START + piece * Long.BYTES);
            positions[piece] = position;
            limits[piece] = size - Long.BYTES + 1L;
            position += size;
        }
    }

    long field(int offset) {
        return data.getLong(at + offset);
    }

    /** The number of addresses in a stack that the BPF programs walked. Like {@link #address}, it is only for those. */
    int addressCount() {
        return data.getInt(at + Abi.Stack.SIZE) / Long.BYTES;
    }

    long address(int index) {
        return data.getLong(positions[0] + index * Long.BYTES);
    }

    /** The layout by which a runtime's frames were walked; 0 if none were. */
    int layout() {
        return data.getChar(at + Abi.Stack.LAYOUT);
    }

    /** The number of {@code struct walked_frame}, whose fields the next four methods give. */
    int walkedFrames() {
        return data.getChar(at + Abi.Stack.WALKED_FRAMES);
    }

    int kindOf(int frame) {
        return data.getInt(walkedAt + frame * Abi.WalkedFrame.BYTES + Abi.WalkedFrame.KIND);
    }

    long codeOf(int frame) {
        return data.getLong(walkedAt + frame * Abi.WalkedFrame.BYTES + Abi.WalkedFrame.CODE);
    }

    long placeOf(int frame) {
        return data.getLong(walkedAt + frame * Abi.WalkedFrame.BYTES + Abi.WalkedFrame.PLACE);
    }

    int detailOf(int frame) {
        return data.getInt(walkedAt + frame * Abi.WalkedFrame.BYTES + Abi.WalkedFrame.POSITION);
    }

    boolean has(int flag) {
        return (data.getChar(at + Abi.Stack.FLAGS) & flag) != 0;
    }

    /** The index of the probe that took the stack; negative if no probe did. */
    int probe() {
        return data.getInt(at + Abi.Stack.PROBE) - 1;
    }

    int kernelDepth() {
        return data.get(at + Abi.Stack.KERNEL_DEPTH);
    }

    long kernelFrame(int index) {
        return field(Abi.Stack.BYTES + index * Long.BYTES);
    }

    /** The position in the record of the word at an address; negative if the word was not copied. */
    int positionOf(long address) {
        for (int piece = 0; piece < starts.length; piece++) {
            long inside = address - starts[piece];
            if (inside >= 0 && inside < limits[piece]) {
                return positions[piece] + (int) inside;
            }
        }
        return -1;
    }

    /** Where the thread has left a goroutine's stack for its own; 0 if it has not. */
    long leftGoroutineAt() {
        return has(Abi.STACK_GOROUTINE) ? starts[1] + Abi.RED_ZONE : 0;
    }

    boolean isOnLeftGoroutine(long address) {
        return has(Abi.STACK_GOROUTINE) && address >= starts[1] && address <= starts[1] + limits[1] + Long.BYTES;
    }

    /** The word at an address; 0 if it was not copied. */
    long word(long address) {
        int position = positionOf(address);
        return position < 0 ? 0 : wordAt(position);
    }

    long wordAt(int position) {
        return data.getLong(position);
    }

    /** Whether an address is on the page that the kernel adds for uprobes. */
    boolean isOnProbePage(long address) {
        return probePage != 0 && (address & -Libc.PAGE_SIZE) == probePage;
    }

    /**
     * The return address that a uretprobe has replaced in a slot; 0 if none has. After a longjmp the list still has the
     * calls that were left, so only the latest for a slot counts, and only if the slot holds the trampoline.
     */
    long replacedAt(long slot) {
        for (int entry = pendingAt; entry < positions[0]; entry += Abi.PendingReturn.BYTES) {
            if (data.getLong(entry + Abi.PendingReturn.SLOT) == slot) {
                return data.getLong(entry + Abi.PendingReturn.ADDRESS);
            }
        }
        return 0;
    }

    /** The identity of a stack that was walked: the id that stack/identity.h has given it, with its kernel frames. */
    long id() {
        return withKernelFrames(field(Abi.Stack.ID));
    }

    long withKernelFrames(long hash) {
        long mixed = hash;
        for (int i = 0; i < kernelDepth(); i++) {
            mixed = UnwindRuleCache.mix(mixed ^ kernelFrame(i));
        }
        return mixed;
    }
}
