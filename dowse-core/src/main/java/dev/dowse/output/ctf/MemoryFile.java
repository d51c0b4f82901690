package dev.dowse.output.ctf;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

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

    @Override
    public void appendWhole(ByteBuffer part) {
        append(part);
    }

    byte[] bytes() {
        ByteBuffer all = ByteBuffer.allocate(Math.toIntExact(size));
        parts.forEach(all::put);
        return all.array();
    }

    /** Copies a stream's file. If its last packet has an ending, the copy has the given one in its place. */
    void copyTo(AppendedFile other, Ending ending) throws IOException {
        for (int i = 0; i < parts.size(); i++) {
            byte[] part = parts.get(i);
            other.append(i == parts.size() - 1 ? with(ending, part) : ByteBuffer.wrap(part));
        }
    }

    private static ByteBuffer with(Ending ending, byte[] part) {
        ByteBuffer packet = Layout.allocate(part.length).put(0, part);
        if (packet.getInt(Layout.ENDING_AT) != Ending.NONE.code) {
            packet.putInt(Layout.ENDING_AT, ending.code)
                    .putInt(Layout.CHECKSUM_AT, Layout.checksum(packet, part.length));
        }
        return packet;
    }

    @Override
    public void close() {}
}
