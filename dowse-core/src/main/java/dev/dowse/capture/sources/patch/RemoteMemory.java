package dev.dowse.capture.sources.patch;

import com.google.protobuf.ByteString;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The memory of the program that a process runs now, as buffers in its byte order. */
final class RemoteMemory implements AutoCloseable {
    private final ProcessMemory memory;

    RemoteMemory(Task thread) {
        memory = ProcessMemory.forWriting(thread);
    }

    static ByteBuffer wrap(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder());
    }

    Optional<ByteBuffer> read(long address, int size) {
        return memory.read(address, size).map(RemoteMemory::wrap);
    }

    boolean holds(long address, ByteString expected) {
        return read(address, expected.size())
                .filter(expected.asReadOnlyByteBuffer()::equals)
                .isPresent();
    }

    void write(long address, ByteBuffer bytes) {
        memory.write(address, bytes);
    }

    @Override
    public void close() {
        memory.close();
    }
}
