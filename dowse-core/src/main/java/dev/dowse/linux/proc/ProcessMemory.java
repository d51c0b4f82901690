package dev.dowse.linux.proc;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.StandardOpenOption;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Another process's memory. Once that is open and the process calls exec, nothing more can be read or written. */
public final class ProcessMemory implements AutoCloseable {
    private final Task process;
    private @Nullable RandomAccessFile file;
    private @Nullable FileChannel writer;

    /** This only reads, and opens nothing before the first read. */
    public ProcessMemory(Task process) {
        this.process = process;
    }

    /** Opens the memory at once, which takes the same rights as tracing the thread. */
    public static ProcessMemory forWriting(Task thread) {
        ProcessMemory memory = new ProcessMemory(thread);
        try {
            memory.file = new RandomAccessFile(thread.file("mem").toFile(), "r");
            // The mode "rw" would ask for the file to be created, and dowse creates none.
            memory.writer = FileChannel.open(thread.file("mem"), StandardOpenOption.WRITE);
        } catch (IOException e) {
            memory.close();
            throw new SystemException("cannot open " + e.getMessage(), e);
        }
        return memory;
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

    /** Writes even to read-only memory. Some kernels allow that only to the thread that is the process's ptracer. */
    public void write(long address, ByteBuffer bytes) {
        try {
            // Once the program is gone, each write succeeds with no bytes, and a stream would try for ever.
            if (address < 0 || requireNonNull(writer).write(bytes.slice(0, bytes.limit()), address) != bytes.limit()) {
                throw new SystemException("its memory at 0x" + Long.toHexString(address) + " is gone");
            }
        } catch (IOException e) {
            throw new SystemException("cannot write to its memory: " + e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        try {
            if (file != null) {
                file.close();
            }
            if (writer != null) {
                writer.close();
            }
        } catch (IOException e) {
            // Each write has reached the memory at once.
        }
    }
}
