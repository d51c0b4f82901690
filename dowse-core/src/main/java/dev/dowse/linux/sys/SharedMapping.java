package dev.dowse.linux.sys;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Another process's shared anonymous memory. That process has no descriptor for it, and needs CAP_SYS_ADMIN or
 * CAP_CHECKPOINT_RESTORE to get one, so it cannot make the memory smaller.
 */
public final class SharedMapping implements AutoCloseable {
    /** What /proc calls such memory. */
    public static final String NAME = "/dev/zero";

    private static final int O_RDWR = 2;
    private static final int EXCLUSIVE_AT_ONCE = 6;

    private final Descriptor file;
    private final Libc.Mappings mappings = new Libc.Mappings();

    /** Opens a link in {@code map_files}, and throws unless that is such memory, of this size. */
    public SharedMapping(Path link, long size) {
        try (Descriptor found = Libc.openAt(null, PathBytes.of(link), Libc.O_PATH);
                Descriptor own = new Descriptor(Libc.C.check("make a file in memory", "memfd_create", "dowse", 1))) {
            // Only the kernel names the files on this device.
            if (!Files.getAttribute(found.path(), "unix:dev").equals(Files.getAttribute(own.path(), "unix:dev"))
                    || !Files.readSymbolicLink(found.path()).toString().equals(NAME + " (deleted)")
                    || Files.size(found.path()) != size) {
                throw new SystemException(link + " is not the shared memory that was made there");
            }
            file = Libc.openAt(null, PathBytes.of(found.path()), O_RDWR);
        } catch (IOException e) {
            throw new SystemException("cannot examine " + link, e);
        }
    }

    /** Takes a lock that lasts until this is closed, or this process dies. False if another has it. */
    public boolean tryToLock() {
        return (int) Libc.C.call("flock", file.number(), EXCLUSIVE_AT_ONCE) == 0;
    }

    public ByteBuffer map(int size) {
        return mappings.map(file.number(), 0, size, true);
    }

    @Override
    public void close() {
        try (file) {
            mappings.close();
        }
    }
}
