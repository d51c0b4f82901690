package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.binary.ElfFile;
import dev.dowse.process.Task;
import dev.dowse.sys.Ptrace;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;

/**
 * A copy of code that a thread is about to run in place of its file's pages; see moves.h.
 *
 * @param destination where the original is, or was
 */
record MovedCode(Task thread, long source, long destination, long size, boolean isTraced) {
    private static final byte BREAKPOINT = (byte) 0xcc;

    /** How much of the code from a breakpoint on has to be the file's, before the copy is taken to be of that file. */
    private static final int COMPARED = 32;

    private static final int MOST_WAITS = 1000;
    private static final long WAIT_NANOS = 200_000;

    /** From a {@code struct move}. */
    static MovedCode of(int tid, ByteBuffer data, int at) {
        return new MovedCode(
                new Task(tid),
                data.getLong(at + Abi.Move.SOURCE),
                data.getLong(at + Abi.Move.DESTINATION),
                data.getLong(at + Abi.Move.SIZE),
                data.getLong(at + Abi.Move.IS_TRACED) != 0);
    }

    /** Puts the file's own bytes back where the copy has breakpoints at these offsets. False if it has none. */
    boolean mend(ElfFile file, List<Long> offsets) throws IOException {
        // The file's code may be unmapped already, but its data still says where it was loaded.
        long[] biases = thread.mappings().stream()
                .filter(mapping -> mapping.path().startsWith("/"))
                .flatMapToLong(mapping -> file.biases(mapping.start(), mapping.offset()))
                .distinct()
                .toArray();
        boolean found = false;
        try (RandomAccessFile memory = new RandomAccessFile(thread.file("mem").toFile(), "rw")) {
            for (long offset : offsets) {
                long address = file.codeAddress(offset).orElseThrow();
                for (long bias : biases) {
                    long at = address + bias - destination;
                    if (at >= 0 && at < size) {
                        found |= mend(memory, source + at, file.loaded(address, Math.min(COMPARED, size - at)));
                    }
                }
            }
        }
        return found;
    }

    private boolean mend(RandomAccessFile memory, long address, ByteBuffer original) throws IOException {
        byte[] copy = new byte[original.limit()];
        memory.seek(address);
        memory.readFully(copy);
        boolean isCopied = copy.length > 0 && copy[0] == BREAKPOINT;
        for (int i = 1; i < copy.length; i++) {
            isCopied &= copy[i] == original.get(i) || copy[i] == BREAKPOINT;
        }
        if (isCopied) {
            write(memory, address, original.get(0));
        }
        return isCopied;
    }

    /**
     * The copy may be read-only by now, and Debian's 7.2 lets only a thread's ptracer write to such memory. The thread is being
     * held, so it notices nothing of one that comes and goes.
     */
    private void write(RandomAccessFile memory, long address, byte original) throws IOException {
        memory.seek(address);
        try {
            memory.write(original);
        } catch (IOException refusal) {
            FutureTask<Boolean> writing = new FutureTask<>(() -> {
                Ptrace.seize(thread.id());
                memory.write(original);
                return true;
            });
            Threads.join(Threads.start("seize", writing));
            if (writing.state() != Future.State.SUCCESS) {
                throw new IOException(refusal.getMessage(), writing.exceptionNow());
            }
            // Java's thread has ended a moment before the kernel's.
            for (int i = 0;
                    i < MOST_WAITS
                            && !thread.field("status", "TracerPid").orElse("0").equals("0");
                    i++) {
                LockSupport.parkNanos(WAIT_NANOS);
            }
        }
    }
}
