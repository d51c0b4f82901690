package dev.dowse.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A part that cannot be written whole is taken off again. */
final class DiskFile implements AppendedFile {
    private final FileChannel channel;
    private long size;

    DiskFile(FileChannel channel) {
        this.channel = channel;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public void append(ByteBuffer part) throws IOException {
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
