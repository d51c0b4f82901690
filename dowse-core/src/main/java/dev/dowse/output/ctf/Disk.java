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

    /** The folder, as a descriptor, which follows it if it is renamed, as the open files in it do. */
    private final Descriptor folder;

    private final long size;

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
