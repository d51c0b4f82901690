package dev.dowse.linux.sys;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Opens paths that a target controls. One below {@code /proc/PID/root} is resolved as that process would resolve it, so
 * neither a link nor ".." leads out of its root. A file is first only located, which opens no device and waits for no
 * FIFO, and is then opened through that descriptor, so it cannot be exchanged in between.
 */
public final class TargetFiles {
    private static final Pattern IN_ROOT = Pattern.compile("(/proc/\\d+/root)(/.*)", Pattern.DOTALL);
    private static final int SYS_OPENAT2 = 437;
    private static final int RESOLVE_NO_MAGICLINKS = 2;
    private static final int RESOLVE_IN_ROOT = 0x10;
    private static final int TRIES = 16;

    private TargetFiles() {}

    /**
     * Opens a file for reading. Empty unless it is a plain file; throws {@link SystemException} if it cannot be
     * reached.
     */
    public static Optional<Descriptor> open(Path path) {
        try (Descriptor found = locate(path, 0)) {
            return FileStatus.of(found).isPlain() ? Optional.of(Libc.openForReading(found.path())) : Optional.empty();
        }
    }

    /** Like {@link #open}, but empty whatever the trouble. */
    public static Optional<Descriptor> tryToOpen(Path path) {
        try {
            return open(path);
        } catch (SystemException e) {
            return Optional.empty();
        }
    }

    /** The first bytes of a file; none unless it is a plain file that can be read. */
    public static byte[] startOf(Path path, int size) {
        try (Descriptor file = tryToOpen(path).orElse(null);
                InputStream in = file == null ? InputStream.nullInputStream() : Files.newInputStream(file.path())) {
            return in.readNBytes(size);
        } catch (IOException e) {
            return new byte[0];
        }
    }

    /**
     * The start of any regular file, also one of the kernel's, which is not waited for. Empty if it is of another
     * kind; throws {@link SystemException} if it cannot be read.
     */
    public static Optional<byte[]> startOfRegular(Path path, int size) {
        try (Descriptor found = locate(path, 0);
                Descriptor file = FileStatus.of(found).isRegular() ? Libc.openForReading(found.path()) : null) {
            if (file == null) {
                return Optional.empty();
            }
            ByteBuffer room = Memory.allocate(size);
            for (int count; room.hasRemaining() && (count = file.read(room.slice())) > 0; ) {
                room.position(room.position() + count);
            }
            byte[] bytes = new byte[room.position()];
            room.get(0, bytes);
            return Optional.of(bytes);
        }
    }

    /** The names in a folder; none unless it is a folder that can be read. */
    public static List<String> namesIn(Path path) {
        try (Descriptor folder = find(path, FileStatus::isFolder).orElse(null)) {
            String[] names = folder == null ? null : folder.path().toFile().list();
            return names == null ? List.of() : List.of(names);
        }
    }

    /** A descriptor that only names the file, if there is one of the wanted kind. */
    public static Optional<Descriptor> find(Path path, Predicate<FileStatus> isWanted) {
        return find(path, 0, isWanted);
    }

    /** Like {@link #find(Path, Predicate)}, for a name in a folder. The name is not followed if it is a link. */
    public static Optional<Descriptor> find(Descriptor folder, String name, Predicate<FileStatus> isWanted) {
        return find(folder.path().resolve(name), HostAbi.O_NOFOLLOW, isWanted);
    }

    private static Optional<Descriptor> find(Path path, int flags, Predicate<FileStatus> isWanted) {
        Descriptor found = null;
        try {
            found = locate(path, flags);
            if (isWanted.test(FileStatus.of(found))) {
                return Optional.of(found);
            }
        } catch (SystemException e) {
            // The file is not there, as far as this process can tell.
        }
        Optional.ofNullable(found).ifPresent(Descriptor::close);
        return Optional.empty();
    }

    public static boolean is(Path path, Predicate<FileStatus> isWanted) {
        Optional<Descriptor> found = find(path, isWanted);
        found.ifPresent(Descriptor::close);
        return found.isPresent();
    }

    public static boolean exists(Path path) {
        return is(path, _ -> true);
    }

    /** Whether two paths lead to one file or folder. False if either leads to none. */
    public static boolean isSame(Path one, String other) {
        try {
            return Files.exists(one) && Files.isSameFile(one, Path.of(other));
        } catch (IOException | InvalidPathException e) {
            return false;
        }
    }

    /** A path with its links resolved, as {@code /proc/PID/maps} would have it. */
    public static Path realPath(Path path) {
        try (Descriptor found = locate(path, 0)) {
            return Files.readSymbolicLink(found.path());
        } catch (SystemException | IOException e) {
            return path.toAbsolutePath().normalize();
        }
    }

    static Descriptor locate(Path path, int flags) {
        Matcher parts = IN_ROOT.matcher(path.toString());
        if (!parts.matches()) {
            return Libc.openAt(null, PathBytes.of(path), Libc.O_PATH | flags);
        }
        ByteBuffer how = Memory.allocate(24)
                .putLong(0, Libc.O_PATH | Libc.CLOEXEC | flags)
                .putLong(16, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
        try (Descriptor root = Libc.openAt(null, parts.group(1), Libc.O_PATH)) {
            for (int tried = 1; ; tried++) {
                long number = Libc.C.call("syscall", SYS_OPENAT2, root.number(), parts.group(2), how, how.capacity());
                if (number >= 0) {
                    return new Descriptor((int) number);
                }
                // A rename or a mount anywhere on the machine makes the kernel unsure of "..".
                if (NativeLibrary.errno() != Errno.EAGAIN || tried == TRIES) {
                    throw new SystemException("cannot open " + path, NativeLibrary.errno());
                }
            }
        }
    }
}
