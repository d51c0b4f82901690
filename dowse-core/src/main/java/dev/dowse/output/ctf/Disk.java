package dev.dowse.output.ctf;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.TrustedLinks;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The file system that holds a folder. Recordings leave some of it free, since the target and others write there too.
 */
final class Disk implements Closeable {
    private static final long MOST_LEFT_FREE = 256 << 20;

    /** This many recordings can share the last of a disk, though none knows what the others are about to write. */
    private static final int SHARES = 16;

    /** While its share is far from used up, a busy recording looks at the disk only this often. */
    private static final long LOOK_NANOS = 20_000_000;

    /** What the last look found: a file of {@code size} could then grow by {@code share}. */
    private record Look(long nanos, long size, long share) {}

    /** The folder, as a descriptor, which follows it if it is renamed, as the open files in it do. */
    private final Descriptor folder;

    private final long size;
    private Look last = new Look(0, 0, 0);

    Disk(Path folder) throws IOException {
        this.folder = TrustedLinks.reach(folder);
        // A FileStore would need its mount to be listed, which in a chroot it may not be.
        this.size = this.folder.path().toFile().getTotalSpace();
    }

    /** How many more bytes recordings may take. It is negative if they have taken too many. */
    long room() {
        // Some file systems, such as ramfs, give no size.
        return size == 0 ? Long.MAX_VALUE : folder.path().toFile().getUsableSpace() - leftFree();
    }

    /** How many bytes, up to {@code most}, a file of this size may grow by next. It is 0 if the disk is nearly full. */
    long share(long fileSize, long most) {
        long now = System.nanoTime();
        long grown = fileSize - last.size();
        if (grown > 0 && grown + most < last.share() && now - last.nanos() < LOOK_NANOS) {
            return most;
        }
        long room = room();
        last = new Look(now, fileSize, room / SHARES);
        return room < Layout.PAGE ? 0 : Math.clamp(last.share(), Layout.PAGE, most);
    }

    private long leftFree() {
        return Math.min(size / 10, MOST_LEFT_FREE);
    }

    /** Throws unless there is room for so many bytes. */
    void require(long bytes) throws IOException {
        if (room() < bytes) {
            throw nearlyFull();
        }
    }

    IOException nearlyFull() {
        long kilobytes = leftFree() >> 10;
        return new IOException("the disk is nearly full, and dowse leaves its last "
                + (kilobytes < 10 << 10 ? kilobytes + "K" : (kilobytes >> 10) + "M")
                + " to others; free some space, or use another disk");
    }

    @Override
    public void close() {
        folder.close();
    }
}
