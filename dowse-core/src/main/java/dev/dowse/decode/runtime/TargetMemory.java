package dev.dowse.decode.runtime;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The memory of a process, or what has been copied of it. The target chooses all that is in it. */
@FunctionalInterface
public interface TargetMemory {
    /** No read is larger than this. */
    int MOST_BYTES = 1 << 20;

    /** Thrown when memory is not there, or does not hold what it should. */
    final class Unreadable extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Unreadable(String what) {
            super(what, null, false, false);
        }
    }

    /** The bytes at an address; empty unless all of them can be read. */
    Optional<byte[]> tryToRead(long address, int size);

    default byte[] bytes(long address, long size) {
        if (size < 0 || size > MOST_BYTES) {
            throw new Unreadable("a size of " + size);
        }
        return size == 0
                ? new byte[0]
                : tryToRead(address, (int) size)
                        .orElseThrow(() -> new Unreadable("the memory at 0x" + Long.toHexString(address)));
    }

    default ByteBuffer buffer(long address, long size) {
        return ByteBuffer.wrap(bytes(address, size)).order(ByteOrder.LITTLE_ENDIAN);
    }

    default long word(long address) {
        return buffer(address, Long.BYTES).getLong();
    }

    default int int32(long address) {
        return buffer(address, Integer.BYTES).getInt();
    }

    default int uint16(long address) {
        return buffer(address, Short.BYTES).getChar();
    }

    /** This memory, and for what it lacks another. */
    default TargetMemory or(TargetMemory other) {
        return (address, size) -> tryToRead(address, size).or(() -> other.tryToRead(address, size));
    }
}
