package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Native memory, seen as byte buffers in the machine's byte order. */
@SuppressWarnings("restricted")
public final class Memory {
    private static final MemorySegment EVERYTHING = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);
    private static final int USUAL_STRING = 64;

    private Memory() {}

    /** Allocates memory that is zeroed, and is freed by the garbage collector. */
    public static ByteBuffer allocate(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }

    public static ByteBuffer ofInt(int value) {
        return allocate(Integer.BYTES).putInt(0, value);
    }

    static ByteBuffer copyOf(byte[] bytes) {
        return allocate(bytes.length).put(0, bytes);
    }

    static ByteBuffer cString(String text) {
        return copyOf((text + '\0').getBytes(UTF_8));
    }

    public static long addressOf(ByteBuffer buffer) {
        return MemorySegment.ofBuffer(buffer).address();
    }

    static ByteBuffer view(long address, long size, Arena lifetime) {
        return MemorySegment.ofAddress(address)
                .reinterpret(size, lifetime, null)
                .asByteBuffer()
                .order(ByteOrder.nativeOrder());
    }

    static String stringAt(long address) {
        return EVERYTHING.getString(address);
    }

    /** The text from an offset to the next NUL, or to the buffer's end. */
    public static String stringIn(ByteBuffer buffer, int offset) {
        return stringIn(buffer, offset, Integer.MAX_VALUE);
    }

    /** The text from an offset to the next NUL, cut at a number of bytes. */
    public static String stringIn(ByteBuffer buffer, int offset, int most) {
        if (offset < 0 || offset >= buffer.limit()) {
            return "";
        }
        // Code that the JVM has not compiled yet searches an array many times faster than a buffer.
        int left = Math.min(most, buffer.limit() - offset);
        for (long size = USUAL_STRING; ; size *= 4) {
            byte[] bytes = new byte[(int) Math.min(size, left)];
            buffer.get(offset, bytes);
            int end = 0;
            while (end < bytes.length && bytes[end] != 0) {
                end++;
            }
            if (end < bytes.length || end == left) {
                return new String(bytes, 0, end, UTF_8);
            }
        }
    }
}
