package dev.dowse.linux.sys;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;

/**
 * Opens a target's file through a private clone of its mount, so that the target's umount does not find that busy. This
 * takes CAP_SYS_ADMIN, without which the file is opened as it is.
 */
public final class PrivateMounts {
    private static final int SYS_OPEN_TREE = 428;
    private static final int OPEN_TREE_CLONE = 1;
    private static final int AT_EMPTY_PATH = 0x1000;
    private static final int STATX_MNT_ID = 0x1000;
    private static final int CLONE_FS = 0x200;
    private static final int CLONE_NEWNS = 0x20000;

    private static final long OWN_ROOT = mountOf(Libc.AT_FDCWD, "/");

    /** A file, and its path as {@link TargetFiles#realPath} gives it. */
    public record Opened(Descriptor file, String realPath) {}

    private PrivateMounts() {}

    /**
     * Opens a file as {@link TargetFiles#tryToOpen} does. {@code process} is the folder in /proc of a process that sees
     * the file.
     */
    public static Optional<Opened> tryToOpen(Path path, Path process) {
        // Nobody unmounts a root, and giving up a clone takes the kernel a while.
        long root = mountOf(Libc.AT_FDCWD, process + "/root");
        try {
            return open(path, mount -> mount != root && mount != OWN_ROOT);
        } catch (SystemException e) {
            return e.errno() != Errno.ENOENT
                    ? openInNamespace(path, process).or(() -> tryToOpen(path, _ -> false))
                    : Optional.empty();
        }
    }

    private static long mountOf(int descriptor, String name) {
        ByteBuffer status = Memory.allocate(256);
        long result = Libc.C.call("syscall", HostAbi.SYS_STATX, descriptor, name, AT_EMPTY_PATH, STATX_MNT_ID, status);
        return result < 0 ? -1 : status.getLong(144);
    }

    private static Optional<Opened> tryToOpen(Path path, LongPredicate isToBeCloned) {
        try {
            return open(path, isToBeCloned);
        } catch (SystemException e) {
            return Optional.empty();
        }
    }

    private static Optional<Opened> open(Path path, LongPredicate isToBeCloned) {
        // The mount is busy until it has been cloned, so nothing is to come in between.
        Optional<Opened> located = RealTime.during(() -> locate(path, isToBeCloned));
        try (Descriptor place = located.map(Opened::file).orElse(null)) {
            return place == null
                    ? Optional.empty()
                    : TargetFiles.open(place.path())
                            .map(file -> new Opened(file, located.orElseThrow().realPath()));
        }
    }

    private static Optional<Opened> locate(Path path, LongPredicate isToBeCloned) {
        try (Descriptor found = TargetFiles.locate(path, 0)) {
            String real = Files.readSymbolicLink(found.path()).toString();
            Descriptor place = isToBeCloned.test(mountOf(found.number(), ""))
                    ? new Descriptor(Libc.C.check(
                            "clone a mount",
                            "syscall",
                            SYS_OPEN_TREE,
                            found.number(),
                            "",
                            OPEN_TREE_CLONE | AT_EMPTY_PATH | Libc.CLOEXEC))
                    : TargetFiles.locate(found.path(), 0);
            return Optional.of(new Opened(place, real));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /**
     * The kernel clones only the mounts of the caller's namespace. A thread is spent on that, since it cannot come
     * back.
     */
    private static Optional<Opened> openInNamespace(Path path, Path process) {
        return CompletableFuture.supplyAsync(
                        () -> enter(process) ? tryToOpen(path, _ -> true) : Optional.<Opened>empty(),
                        work -> Thread.ofPlatform()
                                .name("dowse-mounts")
                                .daemon()
                                .start(work))
                .join();
    }

    /** Enters a process's mount namespace. The thread keeps its root, so that paths mean what they did. */
    private static boolean enter(Path process) {
        try (Descriptor root = Libc.openAt(null, "/", Libc.O_PATH);
                Descriptor namespace = Libc.openForReading(process.resolve("ns/mnt"))) {
            return (int) Libc.C.call("unshare", CLONE_FS) == 0
                    && (int) Libc.C.call("setns", namespace.number(), CLONE_NEWNS) == 0
                    && (int) Libc.C.call("fchdir", root.number()) == 0
                    && (int) Libc.C.call("chroot", ".") == 0;
        } catch (SystemException e) {
            return false;
        }
    }
}
