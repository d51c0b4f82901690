package dev.dowse.output.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** An open file on disk. A part that cannot be written whole is taken off again. */
final class DiskFile {
    interface Growth {
        void run() throws IOException;
    }

    final FileChannel channel;
    private long size;

    DiskFile(FileChannel channel) {
        this.channel = channel;
    }

    long size() {
        return size;
    }

    void append(ByteBuffer part) throws IOException {
        grow(part.remaining(), () -> write(part, 0));
    }

    /** Runs the writes that add so many bytes. */
    void grow(long bytes, Growth writes) throws IOException {
        try {
            writes.run();
        } catch (IOException e) {
            try {
                channel.truncate(size);
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
        size += bytes;
    }

    /** Writes bytes at an offset within what {@link #grow} is adding. */
    void write(ByteBuffer bytes, int offset) throws IOException {
        for (long at = size + offset; bytes.hasRemaining(); ) {
            at += channel.write(bytes, at);
        }
    }
}
