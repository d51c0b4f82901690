package dev.dowse.decode.runtime;

import dev.dowse.decode.wire.Chunks;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** A fuzzer's input as the whole memory of a process, from address 0. */
public final class MemoryImage implements TargetMemory, ProcessFiles {
    private final byte[] bytes;

    public MemoryImage(byte[] bytes) {
        this.bytes = bytes;
    }

    public static ByteBuffer blank() {
        return ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public Optional<byte[]> tryToRead(long address, int size) {
        return address >= 0 && address <= bytes.length - size
                ? Optional.of(Arrays.copyOfRange(bytes, (int) address, (int) address + size))
                : Optional.empty();
    }

    @Override
    public Optional<byte[]> loadedAt(long address, int size) {
        return Optional.empty();
    }

    @Override
    public byte[] startOf(String path, int size) {
        return new byte[0];
    }

    /** Whether a build can name the code at an address, and has a line for one of its first positions. */
    public boolean hasLinesOf(RuntimeBuild build, int kind, long subject) {
        try {
            RuntimeCode code = build.read(
                    new CodeRecord(kind, subject, Chunks.NO_DATA, new Chunks(), this, this, _ -> RuntimeCode.UNNAMED));
            return IntStream.concat(IntStream.range(-2, 40), IntStream.of(Integer.MIN_VALUE, Integer.MAX_VALUE))
                            .mapToObj(code::at)
                            .flatMap(List::stream)
                            .filter(call -> call.frame().line().isPresent())
                            .count()
                    > 0;
        } catch (Unreadable e) {
            return false;
        }
    }
}
