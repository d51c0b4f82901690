package dev.dowse.linux.proc;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.Optional;

/** Reads another process's memory. */
public final class ProcessMemory {
    private ProcessMemory() {}

    /** The bytes at an address; empty if the thread has ended, has nothing there, or may not be read. */
    public static Optional<byte[]> read(Task thread, long address, int size) {
        try (RandomAccessFile memory = new RandomAccessFile(thread.file("mem").toFile(), "r")) {
            byte[] bytes = new byte[size];
            memory.seek(address);
            memory.readFully(bytes);
            return Optional.of(bytes);
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
