package dev.dowse.stack;

import dev.dowse.process.Task;
import dev.dowse.sys.Descriptor;
import dev.dowse.sys.FileStatus;
import dev.dowse.sys.TargetFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The names that one process has written for its compiled code, in /tmp/perf-PID.map. */
final class JitNames {
    private static final long RELOAD_NANOS = 200_000_000;
    private static final int MOST_BYTES = 256 << 20;

    /** A file's time can lag the clock by a tick, and a process's start is known to a second. */
    private static final long SLACK_MILLIS = 2000;

    private final MappedFiles files;
    private final List<Integer> lineage;
    private final int innerPid;
    private final long born;
    private PerfMap map = new PerfMap();
    private final Addresses<CodePoint> known = new Addresses<>();
    private @Nullable FileTime version;
    private OptionalInt user = OptionalInt.empty();
    private long lastReload;
    private boolean isUsed;

    JitNames(MappedFiles files, List<Integer> lineage, int innerPid, long born) {
        this.files = files;
        this.lineage = lineage;
        this.innerPid = innerPid;
        this.born = born;
    }

    /** Said with each change to its code, since a server often gives up root, and may have ended when its map is read. */
    void runsAs(OptionalInt present) {
        user = present;
    }

    int innerPid() {
        return innerPid;
    }

    @Nullable
    CodePoint known(long address) {
        return known.get(address);
    }

    CodePoint remember(long address, CodePoint point) {
        isUsed = true;
        known.put(address, point);
        return point;
    }

    boolean isDue(long now) {
        boolean due = isUsed && now - lastReload >= RELOAD_NANOS;
        lastReload = due ? now : lastReload;
        return due;
    }

    /** Looks at the file again if it has no name for the address. */
    Optional<PerfMap.Symbol> at(long address) {
        return map.find(address).or(() -> {
            reload();
            return map.find(address);
        });
    }

    /** The next reading starts from the top, as it must when the file is written anew. */
    void forget() {
        map = new PerfMap();
        version = null;
    }

    void reload() {
        try (Descriptor folder = files.temporaryFolder(lineage).orElse(null);
                Descriptor found = folder == null
                        ? null
                        : TargetFiles.find(folder, "perf-" + innerPid + ".map", this::isItsOwn)
                                .orElse(null);
                Descriptor held = found == null
                        ? null
                        : TargetFiles.tryToOpen(found.path()).orElse(null)) {
            if (held != null) {
                read(held.path());
            }
        }
    }

    /** Any user can put a file of that name in /tmp, or a second name for someone else's. */
    private boolean isItsOwn(FileStatus file) {
        return file.isPlain()
                && file.links() == 1
                && (file.isOurs()
                        || user.equals(OptionalInt.of(file.owner()))
                        || new Task(lineage.getFirst()).user().equals(OptionalInt.of(file.owner())));
    }

    private void read(Path path) {
        try {
            FileTime modified = Files.getLastModifiedTime(path);
            long size = Math.min(Files.size(path), MOST_BYTES);
            // An older file was left by another process with this id.
            if (modified.toMillis() < born - SLACK_MILLIS || (modified.equals(version) && size == map.bytesRead())) {
                return;
            }
            if (size <= map.bytesRead()) {
                forget();
            }
            try (InputStream in = Files.newInputStream(path)) {
                in.skipNBytes(map.bytesRead());
                map.read(in, size);
            }
            version = modified;
            known.clear();
        } catch (IOException e) {
            // The frames stay without names.
        }
    }
}
