package dev.dowse.capture.sources.patch;

import com.google.protobuf.ByteString;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The memory of the program that a process runs now. After an exec, nothing more can be read or written through it. */
final class RemoteMemory implements AutoCloseable {
    private final RandomAccessFile file;

    RemoteMemory(Task thread) {
        try {
            file = new RandomAccessFile(thread.file("mem").toFile(), "rw");
        } catch (IOException e) {
            throw new SystemException("cannot open " + e.getMessage(), e);
        }
    }

    static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }

    Optional<ByteBuffer> read(long address, int size) {
        try {
            byte[] bytes = new byte[size];
            file.seek(address);
            file.readFully(bytes);
            return Optional.of(wrap(bytes));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    boolean holds(long address, ByteString expected) {
        return read(address, expected.size())
                .filter(expected.asReadOnlyByteBuffer()::equals)
                .isPresent();
    }

    /** Writes even to read-only memory. Some kernels allow that only to the thread that is the process's ptracer. */
    void write(long address, ByteBuffer bytes) {
        try {
            // Once the program is gone, each write succeeds with no bytes, and a stream would try for ever.
            if (address < 0 || file.getChannel().write(bytes.slice(0, bytes.limit()), address) != bytes.limit()) {
                throw new SystemException("its memory at 0x" + Long.toHexString(address) + " is gone");
            }
        } catch (IOException e) {
            throw new SystemException("cannot write to its memory: " + e.getMessage(), e);
        }
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            // Each write has reached the memory at once.
        }
    }
}
