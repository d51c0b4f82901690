package dev.dowse.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** A file of a piece that is kept in memory. */
final class MemoryFile implements AppendedFile {
    private final List<byte[]> parts = new ArrayList<>();
    private long size;

    @Override
    public long size() {
        return size;
    }

    @Override
    public void append(ByteBuffer part) {
        byte[] copy = new byte[part.remaining()];
        part.get(copy);
        parts.add(copy);
        size += copy.length;
    }

    /** {@code change} gets the first part, and gives what to write for it. */
    void copyTo(AppendedFile other, UnaryOperator<byte[]> change) throws IOException {
        for (int i = 0; i < parts.size(); i++) {
            other.append(ByteBuffer.wrap(i == 0 ? change.apply(parts.get(i)) : parts.get(i)));
        }
    }

    @Override
    public void close() {}
}
