package dev.dowse.linux.proc;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads another process's memory. It opens nothing before the first read. */
public final class ProcessMemory implements AutoCloseable {
    private final Task process;
    private @Nullable RandomAccessFile file;

    public ProcessMemory(Task process) {
        this.process = process;
    }

    /** Reads one piece of a process's memory. */
    public static Optional<byte[]> read(Task process, long address, int size) {
        try (ProcessMemory memory = new ProcessMemory(process)) {
            return memory.read(address, size);
        }
    }

    /** The bytes at an address; empty if the process has ended, has nothing there, or may not be read. */
    public Optional<byte[]> read(long address, int size) {
        try {
            if (file == null) {
                // A main thread that has ended has no memory, though its process goes on.
                Task thread = process.isAlive() ? process : process.liveThread().orElse(process);
                file = new RandomAccessFile(thread.file("mem").toFile(), "r");
            }
            byte[] bytes = new byte[size];
            file.seek(address);
            file.readFully(bytes);
            return Optional.of(bytes);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            // Nothing was written, so nothing is lost.
        }
    }
}
