package dev.dowse.plan;

import dev.dowse.binary.elf.FileId;
import dev.dowse.linux.proc.Overlay;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds a way to a process's file that outlasts the process. In a container that is the file in its image's layer, where
 * the kernel puts the breakpoints anyway. Holding it open through the overlay would keep that from being unmounted.
 */
public final class LastingPaths {
    private LastingPaths() {}

    /** The same file, with the best path that is known to it. */
    static ObjectFinder.Found of(ObjectFinder.Found file, Task process) {
        Optional<FileId> id = idOf(file.path());
        return pathIf(file.name(), id)
                .or(() -> Overlay.seenBy(process).stream()
                        .filter(overlay -> overlay.mountPoint().equals("/"))
                        .flatMap(overlay -> overlay.layers().stream())
                        .flatMap(layer -> pathIfBeneath(layer + file.name(), id).stream())
                        .findFirst())
                .map(path -> new ObjectFinder.Found(path, file.name(), file.inUse()))
                .orElse(file);
    }

    private static Optional<Path> pathIf(String name, Optional<FileId> wanted) {
        return plainFile(name).filter(path -> wanted.isPresent() && idOf(path).equals(wanted));
    }

    /** An overlay shows a layer's file with a device of its own, and can put the layer's number above its inode's. */
    private static Optional<Path> pathIfBeneath(String name, Optional<FileId> wanted) {
        return plainFile(name)
                .filter(path -> wanted.isPresent()
                        && idOf(path)
                                .map(LastingPaths::withoutOverlay)
                                .equals(wanted.map(LastingPaths::withoutOverlay)));
    }

    private static FileId withoutOverlay(FileId id) {
        // No device is negative, so only such files are the same, and only if all that is known of them is.
        return new FileId(
                -1L - Integer.toUnsignedLong(Objects.hash(id.size(), id.modified())),
                (int) id.inode(),
                id.size(),
                id.modified());
    }

    /** What tells a file from others, also where each container of an image has it through an overlay of its own. */
    public static Optional<FileId> identity(Path path) {
        return idOf(path).map(id -> TargetFiles.is(path, FileStatus::isInOverlay) ? withoutOverlay(id) : id);
    }

    private static Optional<Path> plainFile(String name) {
        try {
            return Stream.of(Path.of(name))
                    .filter(path -> TargetFiles.is(path, FileStatus::isPlain))
                    .findFirst();
        } catch (InvalidPathException e) {
            return Optional.empty();
        }
    }

    private static Optional<FileId> idOf(Path path) {
        try (Descriptor file = TargetFiles.find(path, FileStatus::isPlain).orElse(null)) {
            return file == null ? Optional.empty() : Optional.of(FileId.of(file.path()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
