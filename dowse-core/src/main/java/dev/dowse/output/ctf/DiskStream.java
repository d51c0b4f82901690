package dev.dowse.output.ctf;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.TrustedLinks;
import dev.dowse.linux.sys.WriteBehind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;

/** A stream's file on disk. */
final class DiskStream implements AppendedFile {
    private final DiskFile file;
    private final Descriptor place;
    private final WriteBehind behind;
    private ByteBuffer empties = Layout.allocate(0);

    DiskStream(Folder folder, Path path) throws IOException {
        this.file = new DiskFile(folder.create(path));
        try {
            this.place = TrustedLinks.reach(path);
        } catch (IOException e) {
            file.channel.close();
            throw e;
        }
        this.behind = new WriteBehind(place.path());
    }

    @Override
    public long size() {
        return file.size();
    }

    @Override
    public void append(ByteBuffer packets) throws IOException {
        file.append(packets);
        behind.grewTo(size());
    }

    /**
     * The file first grows by an empty packet in each page. The first of those then takes the others in as its padding,
     * the real packets are written into that padding, and last their first header replaces its own. Each step that
     * readers can see is within one page. The packets must leave room for a header in their first and last page.
     */
    @Override
    public void appendWhole(ByteBuffer packets) throws IOException {
        int length = packets.remaining();
        if (length > empties.capacity()) {
            empties = Layout.allocate(length + length / 4);
        }
        for (int at = 0, size; at < length; at += size) {
            size = Math.min(length - at, Layout.restOfPage(size() + at));
            empties.put(at, packets, 0, Layout.PACKET_HEADER)
                    .putLong(at + Layout.FIRST_EVENT_AT, Layout.UNWRITTEN)
                    .putLong(at + Layout.END_AT, empties.getLong(at + Layout.BEGIN_AT))
                    .putInt(at + Layout.CONTENT_BITS_AT, Layout.PACKET_HEADER * Byte.SIZE)
                    .putInt(at + Layout.BITS_AT, size * Byte.SIZE);
        }
        file.grow(length, () -> {
            file.write(empties.slice(0, length), 0);
            file.write(Layout.allocate(Integer.BYTES).putInt(0, length * Byte.SIZE), Layout.BITS_AT);
            file.write(packets.slice(Layout.PACKET_HEADER, length - Layout.PACKET_HEADER), Layout.PACKET_HEADER);
            file.write(packets.slice(0, Layout.PACKET_HEADER), 0);
        });
        behind.grewTo(size());
    }

    @Override
    public void close() throws IOException {
        try (place;
                behind) {
            file.channel.close();
        }
    }
}
