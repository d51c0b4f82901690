package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** An open file descriptor. Closing it twice is harmless. */
public final class Descriptor implements AutoCloseable {
    private final int number;
    private final AtomicBoolean closed = new AtomicBoolean();

    public Descriptor(int number) {
        this.number = number;
    }

    public int number() {
        if (closed.get()) {
            throw new IllegalStateException("descriptor " + number + " is closed");
        }
        return number;
    }

    /** A short path to the same file, however long its own is and whatever has become of it. */
    public Path path() {
        return Path.of("/proc/self/fd/" + number());
    }

    public boolean isReadableWithin(int millis) {
        ByteBuffer readable = Memory.allocate(8).putInt(0, number()).putShort(4, (short) 1);
        return Libc.C.check("wait for descriptor " + number, "poll", readable, 1, millis) > 0;
    }

    /** Reads once, into the start of a direct buffer; returns the count. */
    public int read(ByteBuffer into) {
        return Libc.C.check("read descriptor " + number, "read", number(), into, into.capacity());
    }

    /** Reads a few bytes from anywhere in a file; those past its end are zero. */
    public ByteBuffer readAt(long offset, int size) {
        ByteBuffer bytes = Memory.allocate(size);
        Libc.C.call("pread", number(), bytes, size, offset);
        return bytes;
    }

    /** Sends one message on a socket. */
    public void send(byte[] message) {
        int noSigpipe = 0x4000;
        Libc.C.check("write to a socket", "send", number(), Memory.copyOf(message), message.length, noSigpipe);
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true) && (int) Libc.C.call("close", number) < 0) {
            throw new SystemException("cannot close descriptor " + number, NativeLibrary.errno());
        }
    }
}
