package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.ExecutedProgram;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.Stack;
import dev.dowse.event.stream.Label;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What earlier records have said of one thread. */
final class ThreadState {
    final int tid;

    private final WholeNames names;
    private long commStart;
    private long commEnd;
    private Label comm = new Label("");

    /** The mirror of the BPF programs' fingerprints: what each slot was last said to be. */
    private final int[] numbers = new int[Abi.DESCRIPTOR_SLOTS];

    private final @Nullable Label[] descriptions = new Label[Abi.DESCRIPTOR_SLOTS];

    /** The last spill record, whole. */
    ByteBuffer spill = Chunks.NO_DATA;

    /**
     * The program that the thread has executed, from the exec record until the record of the syscall that caused it.
     */
    @Nullable
    ExecutedProgram executed;

    /** The last stack, for the event that names it by this key. */
    @Nullable
    Stack stack;

    long stackKey;

    /** The mirror of the stacks that the BPF programs refer to by number. */
    final @Nullable Stack[] rememberedStacks = new Stack[Abi.STACK_MEMORIES + 1];

    ThreadState(int tid, WholeNames names) {
        this.tid = tid;
        this.names = names;
    }

    Label comm(ByteBuffer data, int record) {
        int at = record + Abi.Header.COMM;
        if (data.getLong(at) != commStart || data.getLong(at + Long.BYTES) != commEnd) {
            commStart = data.getLong(at);
            commEnd = data.getLong(at + Long.BYTES);
            comm = names.of(data, record);
        }
        return comm;
    }

    /** Has the thread's name looked up again, although the kernel's part of it may be the same. */
    void forgetName() {
        commStart = commEnd = 0;
        comm = new Label("");
    }

    @Nullable
    Label descriptor(int number) {
        int slot = number & (Abi.DESCRIPTOR_SLOTS - 1);
        return numbers[slot] == number ? descriptions[slot] : null;
    }

    /**
     * Remembers the descriptors that a record names. Call it only once the record has been shown, since that may itself
     * rely on what a slot held before.
     */
    void learnDescriptors(Chunks chunks) {
        for (int i = 0; i < chunks.count(); i++) {
            chunks.select(i);
            if (chunks.kind() == Abi.CHUNK_DESCRIPTOR || chunks.kind() == Abi.CHUNK_NEW_DESCRIPTOR) {
                int slot = (int) chunks.address() & (Abi.DESCRIPTOR_SLOTS - 1);
                numbers[slot] = (int) chunks.address();
                descriptions[slot] = Descriptions.name(chunks);
            }
        }
    }
}
