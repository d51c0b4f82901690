package dev.dowse.ctf;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A file that grows by whole parts. Other readers refuse a trace if any packet or declaration in it is torn. */
final class AppendedFile implements Closeable {
    private final FileChannel channel;
    private long size;

    AppendedFile(FileChannel channel) {
        this.channel = channel;
    }

    long size() {
        return size;
    }

    void append(ByteBuffer part) throws IOException {
        try {
            while (part.hasRemaining()) {
                channel.write(part);
            }
        } catch (IOException e) {
            try {
                channel.truncate(size);
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
        size += part.limit();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
