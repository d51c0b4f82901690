package dev.dowse.linux.sys;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Writes to a descriptor. Unlike the JDK's streams, it says by which errno a write has failed. */
public final class DescriptorStream extends OutputStream {
    private static final int MOST_AT_ONCE = 1 << 17;
    private static final int O_WRONLY = 1;
    private static final int O_APPEND = 0x400;

    private final Descriptor descriptor;
    private @Nullable ByteBuffer buffer;
    private volatile @Nullable WriteBehind behind;
    private long written;

    /** A write has failed. The message is that of the errno. */
    public static final class WriteFailure extends IOException {
        private static final long serialVersionUID = 1;

        private final int errno;

        WriteFailure(SystemException cause) {
            super(Errno.describe(cause.errno()), cause);
            this.errno = cause.errno();
        }

        public int errno() {
            return errno;
        }
    }

    /** Closing the stream closes the descriptor. */
    public DescriptorStream(Descriptor descriptor) {
        this.descriptor = descriptor;
    }

    /** Opens a file that exists. It waits until a FIFO has a reader. */
    public static DescriptorStream appendingTo(Path file) throws IOException {
        try {
            return new DescriptorStream(Libc.openAt(null, PathBytes.of(file), O_WRONLY | O_APPEND));
        } catch (SystemException e) {
            throw new WriteFailure(e);
        }
    }

    /** Empties a plain file, which from then on is this stream's alone, and is {@linkplain WriteBehind written behind}. */
    public synchronized void truncate() throws IOException {
        try {
            Libc.C.check("empty a file", "ftruncate", descriptor.number(), 0);
            if (behind == null) {
                behind = new WriteBehind(descriptor.path());
            }
        } catch (SystemException e) {
            throw new WriteFailure(e);
        }
    }

    @Override
    public void write(int octet) throws IOException {
        write(new byte[] {(byte) octet}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        if (buffer == null) {
            buffer = Memory.allocate(MOST_AT_ONCE);
        }
        try {
            for (int done = 0; done < length; ) {
                int count = Math.min(length - done, MOST_AT_ONCE);
                done += Libc.C.check(
                        "write", "write", descriptor.number(), buffer.put(0, bytes, offset + done, count), count);
            }
            written += length;
            if (behind != null) {
                behind.grewTo(written);
            }
        } catch (SystemException e) {
            throw new WriteFailure(e);
        } catch (IllegalStateException e) {
            throw new IOException("the stream is closed", e);
        }
    }

    @Override
    public void close() throws IOException {
        try (descriptor) {
            if (behind != null) {
                behind.close();
            }
        } catch (SystemException e) {
            throw new WriteFailure(e);
        }
    }
}
